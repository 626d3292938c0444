import { beforeAll, describe, expect, test } from 'vitest';
import { resolveSettings } from '../../contract/settings.ts';
import { createSampler, loadAddon } from '../../main/engine/process/addon/addon.ts';
import type { ContextOptions, NativeContext, Run } from '../../main/engine/process/addon/llama.ts';
import { Vocabulary } from '../../main/engine/process/formats/vocabulary.ts';
import { openLibrary } from '../../main/engine/process/load/library.ts';
import { prepareSampler } from '../../main/sampler/sampler.ts';
import { randomModel } from '../support/random-model.ts';

beforeAll(() => openLibrary({ useGpu: false }));

async function open(architecture: Parameters<typeof randomModel>[0], options: Partial<ContextOptions> = {}) {
  const path = await randomModel(architecture);
  const addon = loadAddon();
  const context = new addon.Context(addon.loadModel(path, { gpuLayers: 0 }), {
    length: 512,
    batchSize: 64,
    sequences: 4,
    outputsPerSequence: 8,
    threads: 1,
    flashAttention: false,
    ...options,
  });
  const { config } = prepareSampler(
    resolveSettings({ temperature: 0, top_logprobs: 3 }),
    new Vocabulary(path),
  );
  /** One step, and the model's likeliest tokens in each row. */
  const step = (runs: Run[]) => {
    context.decode(runs);
    const samplers = runs.flatMap(({ outputs }) =>
      Array.from({ length: outputs }, () => createSampler(config, new Int32Array())),
    );
    return context.sample(samplers).map((draw) => draw.logprobs?.model.top ?? []);
  };
  return { context, step };
}

const run = (sequence: number, text: string, outputs = 1, position = 0): Run => ({
  sequence,
  position,
  tokens: Int32Array.from(Buffer.from(text)),
  outputs,
});

describe.each(['llama', 'gemma3', 'lfm2', 'mamba'] as const)('%s', (architecture) => {
  const runs = [run(1, 'a first run', 3), run(2, 'another one', 1), run(3, 'and a third', 8)];

  test('many rows of many sequences, read in place, equal the copied ones to the bit', async () => {
    const tapped = await open(architecture);
    const copied = await open(architecture, { copyLogits: true });
    expect(tapped.context.copyReason).toBeNull();
    expect(copied.context.copyReason).toMatch(/asked for/);
    const rows = tapped.step(runs);
    expect(rows.map((row) => row.length)).toEqual(Array(12).fill(3));
    expect(rows).toEqual(copied.step(runs));
  });

  test('rows come in the order of their runs', async () => {
    const best = (rows: { token: number }[][]) => rows.map((row) => row[0]?.token);
    const alone = await open(architecture);
    expect(best((await open(architecture)).step(runs))).toEqual(
      best(runs.flatMap((one) => alone.step([one]))),
    );
  });
});

test('runs of different lengths share a step, unless the model has recurrent state', async () => {
  const runs = [run(0, 'x'), run(2, 'a longer prompt', 0), run(3, 'yz')];
  expect((await open('llama')).step(runs)).toHaveLength(2);
  expect((await open('gemma3')).step(runs)).toHaveLength(2);
  const hybrid = await open('lfm2');
  expect(() => hybrid.step(runs)).toThrow(/equally long runs/);
  expect(hybrid.step([run(0, 'x')])).toHaveLength(1);
});

test.each<[string, (context: NativeContext) => unknown, RegExp]>([
  ['no runs', (context) => context.decode([]), /at least one run/],
  ['an empty run', (context) => context.decode([run(0, '', 0)]), /at least one token/],
  ['too many tokens', (context) => context.decode([run(0, 'x'.repeat(65))]), /batch size/],
  ['too many rows', (context) => context.decode([run(0, 'x'.repeat(20), 9)]), /more rows/],
  ['a sequence twice', (context) => context.decode([run(0, 'a'), run(0, 'b', 1, 1)]), /rising order/],
  ['an unknown sequence', (context) => context.truncate(4, 0), /no such sequence/],
  [
    'an unknown token',
    (context) => context.decode([{ ...run(0, 'a'), tokens: Int32Array.of(9999) }]),
    /invalid token/,
  ],
  [
    'tokens of another type',
    (context) => context.decode([{ ...run(0, 'a'), tokens: [1] as never }]),
    /typed array/,
  ],
])('%s is an error, not an abort', async (_, misuse, message) => {
  const { context, step } = await open('llama');
  expect(() => misuse(context)).toThrow(message);
  expect(step([run(0, 'still works')])).toHaveLength(1);
});

test('a recurrent state rolls back once, and only straight after its own pass', async () => {
  const { context, step } = await open('qwen35', { rollback: 3 });
  const at = (sequence: number, position: number, ...tokens: number[]) => ({
    sequence,
    position,
    tokens: Int32Array.from(tokens),
    outputs: 1,
  });
  expect(context.rollback).toBe(3);
  step([at(0, 0, 1, 2)]);
  const [expected] = step([at(0, 2, 9)]);

  step([at(1, 0, 1, 2, 3, 4)]);
  expect(context.truncate(1, 2)).toBe(true);
  expect(context.truncate(1, 1)).toBe(false);
  step([at(2, 0, 7, 7, 7, 7)]);
  expect(step([at(1, 2, 9)])).toEqual([
    expected.map(({ token, logprob }) => ({ token, logprob: expect.closeTo(logprob, 4) })),
  ]);
  expect(context.truncate(2, 3)).toBe(false);

  step([at(3, 0, 1, 2, 3, 4, 5)]);
  expect(context.truncate(3, 4)).toBe(false);
});
