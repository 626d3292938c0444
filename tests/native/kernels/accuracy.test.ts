import { expect, test } from 'vitest';
import { FULL } from '../../support/full.ts';
import { quantizedModel } from '../../support/quantized-model.ts';
import { loadAccuracyAddon } from './accuracy/addon.ts';
import { divergences, meanDivergence } from './accuracy/divergence.ts';
import { TIMEOUT } from './program.ts';

const offered = Object.keys((await loadAccuracyAddon()).offeredKernels());

test('the divergence is that of the distributions, whatever is added to a row of logits', () => {
  const exact = Float32Array.of(0, 0, 1, 2);
  const other = Float32Array.of(5, 5 + Math.log(3), 8, 9);
  expect(meanDivergence(exact, other, 2)).toBeCloseTo((Math.log(2) + Math.log(2 / 3)) / 4, 6);
});

test.runIf(offered.includes('Q4_K'))(
  "on real text, our logits are as near to an F32 run as ggml's",
  { timeout: TIMEOUT },
  async () => {
    const trial = { tokens: FULL ? 512 : 192, steps: [64, 1], threads: 1 };
    for (const { ours, ggml, work } of await divergences(await quantizedModel('135M', 'Q4_K_M'), trial)) {
      expect(work).toEqual({ ours: ['Q5_0', 'Q8_0', 'Q4_K', 'Q6_K', 'attention'], ggml: [] });
      expect(ggml).toBeLessThan(0.01);
      expect(ours).toBeLessThan(1.1 * ggml);
    }
  },
);
