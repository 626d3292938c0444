import { expect, test } from 'vitest';
import { type CudaProducts, cudaOutcomes } from '../../../main/engine/process/addon/cuda-products.ts';

const PRODUCTS: CudaProducts = {
  obstacle: null,
  denseSpeedup: 0.84,
  expertSpeedup: 2.5,
  work: [
    { experts: false, type: 'q4_K', verdict: 'slower' },
    { experts: true, type: 'q5_0', verdict: 'gesso' },
    { experts: true, type: 'q4_K', verdict: 'gesso' },
    { experts: true, type: 'q5_K', verdict: 'no-kernel' },
  ],
};

test("each kind of product is said to be Gesso's, or llama.cpp's for a reason", () => {
  expect(Object.fromEntries(cudaOutcomes(PRODUCTS).map(({ kind, message }) => [kind, message]))).toEqual({
    'kernels.cuda.trial': expect.stringMatching(
      /2\.5 times .* on experts, and 0\.8 times on other/,
    ) as string,
    'kernels.cuda.gesso': "Gesso's CUDA kernels multiply q5_0 experts and q4_K experts",
    'kernels.cuda.ggml.slower': expect.stringMatching(/q4_K matrices, because .* faster/) as string,
    'kernels.cuda.ggml.no-kernel': expect.stringMatching(/q5_K experts, because Gesso has none/) as string,
  });
});

test('an obstacle is one warning, and another back end has nothing to say', () => {
  const outcomes = cudaOutcomes({ ...PRODUCTS, obstacle: 'the card is older than Ampere' });
  expect(outcomes).toMatchObject([{ kind: 'kernels.cuda.off', level: 'warning' }]);
  expect(outcomes[0]?.message).toContain('because the card is older than Ampere.');
  expect(cudaOutcomes(null)).toEqual([]);
});
