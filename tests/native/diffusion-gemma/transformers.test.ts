import { describe, expect, test } from 'vitest';
import { typed } from '../../../main/models/convert/formats/gguf-writer.ts';
import { GOLDEN, GOLDEN_MODEL } from '../../support/diffusion-gemma.ts';
import { encodeAll } from './support/loop.ts';
import { openProbe } from './support/probe.ts';
import { generateWithGoldenNoise, logitErrors, TOLERANCE } from './support/replay.ts';
import { openChat } from './support/reply.ts';
import {
  type Edit,
  oneSetOfScalars,
  splitGateAndUp,
  tensorIn,
  unquantised,
  variant,
  variantInTwoParts,
  withKey,
} from './support/variants.ts';

const { open, logitsOf } = await openProbe({ useGpu: false });
const STEPS = GOLDEN.canvases.flat();

describe.each([
  { flashAttention: false, tolerance: TOLERANCE.plain },
  { flashAttention: true, tolerance: TOLERANCE.flash },
])('with flashAttention $flashAttention', ({ flashAttention, tolerance }) => {
  test.for([1, 7, 64, 512])(
    'logits match at every step of two canvases, read in batches of %i',
    async (chunk) => {
      const model = open(await variant(unquantised), { flashAttention, batchSize: chunk });
      const errors = logitErrors(model, { logitsOf, chunk });
      expect(model.flashAttention).toBe(flashAttention);
      expect(errors).toHaveLength(8);
      expect(Math.max(...errors)).toBeLessThan(tolerance);
    },
  );

  test('they match by the dense route alone too', async () => {
    const errors = logitErrors(open(await variant(unquantised), { flashAttention }), {
      logitsOf,
      reduces: false,
    });
    expect(Math.max(...errors)).toBeLessThan(tolerance);
  });

  test('the same noise leads through the same canvases to the same tokens', async () => {
    const model = open(await variant(unquantised), { flashAttention });
    expect(generateWithGoldenNoise(model)).toEqual({
      canvases: STEPS.map((step) => step.canvas),
      tokens: GOLDEN.tokens,
    });
  });

  test('quantised weights stay close', () => {
    const errors = logitErrors(open(GOLDEN_MODEL, { flashAttention }), { logitsOf });
    expect(Math.max(...errors)).toBeLessThan(TOLERANCE.quantised);
  });
});

test('the reduction gives the argmax, entropy and draws of transformers', async () => {
  const model = open(await variant(unquantised), { flashAttention: false });
  const [step] = STEPS;
  if (!step) throw new Error('The golden run has no steps.');
  encodeAll(model, GOLDEN.prompt);
  model.denoise(Int32Array.from(step.canvas), null);
  const found = model.reduce({
    temperature: step.temperature,
    uniforms: Float64Array.from(step.uniforms),
    backend: 'cpu',
  });
  expect(model.copyReason).toBeNull();
  expect([...found.argmax]).toEqual(step.argmax);
  expect([...found.drawn]).toEqual(step.drawn);
  expect([...found.entropy]).toEqual(step.entropy.map((entropy) => expect.closeTo(entropy, 2)));
});

test('the vocabulary loads, although llama.cpp does not know the architecture', () => {
  expect(openChat(GOLDEN_MODEL).prompt(GOLDEN.message)).toEqual(GOLDEN.prompt);
});

describe('other ways to store the same model', () => {
  const errorsOf = (path: string) => logitErrors(open(path, { flashAttention: false }), { logitsOf });

  test('gate and up as two tensors', async () => {
    expect(Math.max(...errorsOf(await variant(unquantised, splitGateAndUp)))).toBeLessThan(TOLERANCE.plain);
  });

  test('a file in two parts', async () => {
    expect(Math.max(...errorsOf(await variantInTwoParts(unquantised)))).toBeLessThan(TOLERANCE.plain);
  });

  test('an output head of its own is the one used', async () => {
    const head =
      (change: (bytes: Buffer) => Buffer): Edit =>
      (file) => {
        const embedding = tensorIn(file, 'token_embd.weight');
        file.tensors.set('output.weight', {
          ...embedding,
          pieces: [change(Buffer.concat([...embedding.pieces]))],
        });
      };
    const [copy, zeros] = [head((bytes) => bytes), head((bytes) => bytes.fill(0))];
    expect(Math.max(...errorsOf(await variant(unquantised, copy)))).toBeLessThan(TOLERANCE.plain);
    expect(Math.min(...errorsOf(await variant(unquantised, zeros)))).toBeGreaterThan(10);
  });
});

describe('the comparison fails on', () => {
  const window = (length: number) =>
    withKey('diffusion-gemma.attention.sliding_window', typed.uint32(length));
  const faults = {
    'a window one longer': { edits: [window(21)] },
    'a window one shorter': { edits: [window(19)] },
    'one set of scalars': { edits: [oneSetOfScalars] },
    'another base for global positions': {
      edits: [withKey('diffusion-gemma.rope.freq_base', typed.float32(1e4))],
    },
    'no self-conditioning': { conditioning: () => null },
    'self-conditioning at the wrong temperature': { conditioning: () => 1 },
    'a prompt that differs outside the window': { prompt: [...GOLDEN.prompt].fill(300, 100, 120) },
  };

  test.for(Object.entries(faults))('%s', async ([, fault]) => {
    const { edits, ...replay } = { edits: [], ...fault };
    const model = open(await variant(unquantised, ...edits), { flashAttention: false });
    expect(Math.max(...logitErrors(model, { logitsOf, ...replay }))).toBeGreaterThan(2 * TOLERANCE.flash);
  });
});
