import { describe, expect, test } from 'vitest';
import { loadAddon } from '../../../main/engine/process/addon/addon.ts';
import {
  checkDiffusionGemmaOnGpu,
  runCheckModel,
} from '../../../main/engine/process/addon/diffusion-gemma-check.ts';
import { GOLDEN, GOLDEN_MODEL } from '../../support/diffusion-gemma.ts';
import { openProbe, OPTIONS } from './support/probe.ts';
import { generateWithGoldenNoise, logitErrors, TOLERANCE } from './support/replay.ts';
import { unquantised, variant } from './support/variants.ts';

const { open, logitsOf, backend } = await openProbe({ useGpu: true });
const addon = loadAddon();

// Mesa's software Vulkan driver will do: set VK_DRIVER_FILES to its manifest, and GGML_VK_VISIBLE_DEVICES=0.
describe.skipIf(!addon.diffusionGemmaGpu())('on the GPU (skipped where there is none)', () => {
  test.for([
    { gpuLayers: 4, flashAttention: undefined },
    { gpuLayers: 4, flashAttention: false },
    { gpuLayers: 2, flashAttention: undefined },
    { gpuLayers: 1, flashAttention: false },
  ])(
    'logits match transformers with $gpuLayers layers, flashAttention $flashAttention',
    async (layout, { annotate }) => {
      const errors = logitErrors(open(await variant(unquantised), layout), { logitsOf });
      await annotate(`Each step's largest error: ${errors.map((error) => error.toFixed(3)).join(', ')}`);
      expect(Math.max(...errors)).toBeLessThan(TOLERANCE.gpu);
    },
  );

  test('the same noise gives the same tokens', async () => {
    const model = open(await variant(unquantised), { gpuLayers: 4 });
    expect(generateWithGoldenNoise(model).tokens).toEqual(GOLDEN.tokens);
  });

  test.for([undefined, false])(
    'the check before first use passes, with flashAttention %s',
    (flashAttention) => {
      expect(checkDiffusionGemmaOnGpu(flashAttention)).toBeNull();
    },
  );

  test('the same input gives the same result each time', () => {
    const first = runCheckModel();
    for (let run = 0; run < 4; run++) expect(runCheckModel()).toEqual(first);
  });

  test('logits are copied on Vulkan alone, and it says so', () => {
    const { copyReason } = open(GOLDEN_MODEL, { gpuLayers: 1 });
    expect(copyReason).toEqual(backend === 'vulkan' ? expect.stringContaining('in GPU memory') : null);
  });

  test('each further layer moves memory to the GPU', () => {
    const estimate = (gpuLayers: number) =>
      addon.estimateDiffusionGemma(GOLDEN_MODEL, { ...OPTIONS, gpuLayers });
    const [none, some, all] = [estimate(0), estimate(2), estimate(4)];
    expect(none.vram).toBe(0);
    expect(all.vram).toBeGreaterThan(some.vram);
    expect(all.ram).toBeLessThan(some.ram);
  });
});
