import { describe, expect, test } from 'vitest';
import type { NativeDiffusionGemma } from '../../../main/engine/process/addon/diffusion-gemma.ts';
import { GOLDEN, GOLDEN_MODEL } from '../../support/diffusion-gemma.ts';
import { encodeAll } from './support/loop.ts';
import { openProbe } from './support/probe.ts';
import { largestDifference, TOLERANCE } from './support/replay.ts';
import { unquantised, variant } from './support/variants.ts';

const { open, logitsOf } = await openProbe({ useGpu: false });
const CANVAS = Int32Array.from(GOLDEN.tokens.slice(0, 12));
const REQUEST = { temperature: 1, uniforms: new Float64Array(12), backend: 'cpu' } as const;

function twoSteps(model: NativeDiffusionGemma, canvas = CANVAS) {
  model.denoise(canvas, null);
  model.denoise(canvas, 0.8);
  return logitsOf(model);
}

async function modelAfter(prefix: number[]) {
  const model = open(await variant(unquantised), { flashAttention: false });
  encodeAll(model, prefix);
  return model;
}

describe('truncate', () => {
  // The ring has 256 cells. The prompt of 300 and a canvas of 12 write over positions up to 55, and a pass
  // looks 19 back.
  test.for([300, 299, 256, 75, 0])('to %i gives what a fresh start would', async (length) => {
    const model = await modelAfter(GOLDEN.prompt);
    twoSteps(model);
    expect(model.truncate(length)).toBe(true);
    expect(model.length).toBe(length);
    encodeAll(model, GOLDEN.tokens.slice(0, 3));
    const fresh = await modelAfter([...GOLDEN.prompt.slice(0, length), ...GOLDEN.tokens.slice(0, 3)]);
    expect(largestDifference(twoSteps(model), twoSteps(fresh))).toBeLessThan(TOLERANCE.plain);
  });

  test.for([74, 1])('to %i is refused, since the ring has moved on, and changes nothing', async (length) => {
    const model = await modelAfter(GOLDEN.prompt);
    const before = twoSteps(model);
    expect(model.truncate(length)).toBe(false);
    expect(model.length).toBe(300);
    expect(twoSteps(model)).toEqual(before);
  });

  test('reaches any length again after a new start', async () => {
    const model = await modelAfter(GOLDEN.prompt);
    model.truncate(0);
    encodeAll(model, GOLDEN.prompt.slice(0, 100));
    expect(model.truncate(1)).toBe(true);
  });
});

test('a short canvas sees nothing of a longer one before it', async () => {
  const [used, fresh] = [await modelAfter(GOLDEN.prompt), await modelAfter(GOLDEN.prompt)];
  twoSteps(used);
  const logits = twoSteps(used, CANVAS.subarray(0, 5));
  expect(logits).toHaveLength(5 * used.vocabularySize);
  expect(logits).toEqual(twoSteps(fresh, CANVAS.subarray(0, 5)));
});

test('the context can be used to its last token, and no further', () => {
  const model = open(GOLDEN_MODEL, { contextLength: 312 });
  encodeAll(model, GOLDEN.prompt);
  expect(twoSteps(model).every(Number.isFinite)).toBe(true);
  model.encode(Int32Array.of(7));
  expect(() => twoSteps(model)).toThrow('A canvas of 12 tokens after 301 does not fit a context of 312.');
});

test.for<[string, (model: NativeDiffusionGemma) => unknown]>([
  ['A batch holds 1 to 64 tokens, and this has 65.', (model) => model.encode(new Int32Array(65))],
  ['A batch holds 1 to 64 tokens, and this has 0.', (model) => model.encode(new Int32Array(0))],
  ['A canvas holds 1 to 12 tokens, and this has 13.', (model) => model.denoise(new Int32Array(13), null)],
  ['The token -1 is not in the vocabulary.', (model) => model.encode(Int32Array.of(-1))],
  ['The token 384 is not in the vocabulary.', (model) => model.denoise(Int32Array.of(384), null)],
  ['The previous temperature must be above 0.', (model) => model.denoise(CANVAS, 0)],
  ['Cannot keep 4 tokens of 3.', (model) => model.truncate(4)],
  ['one uniform', (model) => model.reduce({ ...REQUEST, uniforms: new Float64Array(3) })],
])('a wrong call is refused and loses nothing: %s', ([message, call]) => {
  const model = open(GOLDEN_MODEL);
  model.encode(Int32Array.of(2, 4, 300));
  const before = twoSteps(model);
  expect(() => call(model)).toThrow(message);
  expect(model.length).toBe(3);
  expect(logitsOf(model)).toEqual(before);
});

test('logits do not outlive the prefix that they were made for', () => {
  const model = open(GOLDEN_MODEL);
  twoSteps(model);
  model.encode(CANVAS);
  expect(() => model.reduce(REQUEST)).toThrow('No canvas has been denoised');
  expect(() => model.denoise(CANVAS, 0.8)).toThrow('no previous step');
});

test('a closed model refuses every call', () => {
  const model = open(GOLDEN_MODEL);
  model.close();
  expect(() => twoSteps(model)).toThrow('The model has been closed.');
});

test('memory does not grow with steps, or as the graph changes', () => {
  const model = open(GOLDEN_MODEL);
  const round = (index: number) => {
    model.truncate(0);
    model.encode(CANVAS.subarray(index % 12));
    for (const temperature of [null, 0.8, 0.7]) model.denoise(CANVAS, temperature);
  };
  for (let index = 0; index < 20; index++) round(index);
  const before = process.memoryUsage.rss();
  for (let index = 0; index < 200; index++) round(index);
  // Keeping each graph would add some 100 MB.
  expect(process.memoryUsage.rss() - before).toBeLessThan(10e6);
});
