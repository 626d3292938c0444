import { describe, expect, test } from 'vitest';
import { loadAddon } from '../../../main/engine/process/addon/addon.ts';
import { GOLDEN } from '../../support/diffusion-gemma.ts';
import { conditioningErrors, largeVocabulary, VOCABULARY, WIDTH } from './support/conditioning.ts';
import { openProbe, OPTIONS } from './support/probe.ts';
import { type Edit, unquantised, variant } from './support/variants.ts';

const { open, logitsOf, expectedEmbeddingsOf } = await openProbe({ useGpu: true });
const addon = loadAddon();
const gpuLayers = addon.diffusionGemmaGpu() ? 4 : 0;
const CANVAS = Int32Array.from(GOLDEN.tokens.slice(0, 12));
/** Twice the mass that a nucleus may leave out. */
const BOUND = 2 / 256;

/** A first step on a new model. It is reduced at `temperature`, with the first rows' best tokens banned. */
async function afterFirstStep(edits: Edit[], temperature: number, cpuTensors?: string) {
  const model = open(await variant(largeVocabulary, ...edits), { gpuLayers, cpuTensors });
  expect(model.denoise(CANVAS, null)).toEqual({ peakedRows: 0, tokens: 0, flatRows: 0 });
  const request = { temperature, uniforms: new Float64Array(12), backend: 'auto', check: true } as const;
  const banned = [...model.reduce(request).argmax.subarray(0, 6), VOCABULARY + 5];
  expect(model.reduce({ ...request, banned: Int32Array.from(banned) }).mismatches).toBe(0);
  const logits = logitsOf(model);
  /** The largest error in what the next step was conditioned on. */
  const errorAt = (at: number, { bans = banned, rows = 12 } = {}) =>
    Math.max(
      ...conditioningErrors(expectedEmbeddingsOf(model), logits.subarray(0, rows * VOCABULARY), at, bans),
    );
  return { model, errorAt };
}

describe.each([
  { type: 'F32', edits: [unquantised] },
  { type: 'Q8_0', edits: [] },
])('with an embedding in $type', ({ edits }) => {
  test.for([
    { rows: 'peaked', temperature: 0.02, fewest: 0, most: 0 },
    { rows: 'mixed', temperature: 0.5, fewest: 1, most: 11 },
    { rows: 'flat', temperature: 0.9, fewest: 12, most: 12 },
  ])(
    '$rows rows are within the bound, and banned tokens count for nothing',
    async ({ temperature, fewest, most }) => {
      const { model, errorAt } = await afterFirstStep(edits, temperature);
      const { peakedRows, flatRows } = model.denoise(CANVAS, temperature);
      expect(peakedRows + flatRows).toBe(12);
      expect(flatRows).toBeGreaterThanOrEqual(fewest);
      expect(flatRows).toBeLessThanOrEqual(most);
      expect(errorAt(temperature)).toBeLessThan(BOUND);
      expect(errorAt(temperature, { bans: [] })).toBeGreaterThan(2 * BOUND);
    },
  );
});

test('at another temperature than its reduction, a step sums the whole vocabulary', async () => {
  const { model, errorAt } = await afterFirstStep([unquantised], 0.02);
  expect(model.denoise(CANVAS, 0.1)).toEqual({ peakedRows: 0, tokens: 0, flatRows: 12 });
  expect(errorAt(0.1)).toBeLessThan(BOUND / 4);
});

test.skipIf(gpuLayers === 0)(
  'the transposed embedding follows the experts off a GPU (needs one)',
  async () => {
    const { model, errorAt } = await afterFirstStep([], 0.5, '_exps');
    expect(model.denoise(CANVAS, 0.5).flatRows).toBeGreaterThan(0);
    expect(errorAt(0.5)).toBeLessThan(BOUND);
  },
);

test('a canvas may shrink, and the rows that it gains again are not conditioned', async () => {
  const { model, errorAt } = await afterFirstStep([], 0.02);
  expect(model.denoise(CANVAS.subarray(0, 5), 0.02)).toMatchObject({ peakedRows: 5, flatRows: 0 });
  expect(errorAt(0.02, { rows: 5 })).toBeLessThan(BOUND);

  for (const length of [12, 12, 5]) model.denoise(CANVAS.subarray(0, length), 0.1);
  expect(model.denoise(CANVAS, 0.1)).toMatchObject({ peakedRows: 0, flatRows: 5 });
  expect(expectedEmbeddingsOf(model).findLastIndex((value) => value !== 0)).toBe(5 * WIDTH - 1);
});

test('the estimate counts the transposed embedding', async () => {
  const ramOf = async (...edits: Edit[]) =>
    addon.estimateDiffusionGemma(await variant(largeVocabulary, ...edits), OPTIONS).ram;
  const asFloats: Edit = (file) => {
    const tensors = new Map([...file.tensors].filter(([name]) => name === 'token_embd.weight'));
    unquantised({ ...file, tensors });
    for (const [name, tensor] of tensors) file.tensors.set(name, tensor);
  };
  const growthOfOneCopy = VOCABULARY * WIDTH * (4 - 34 / 32);
  expect(((await ramOf(asFloats)) - (await ramOf())) / growthOfOneCopy).toBeCloseTo(2, 1);
});
