import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { LoadOptions } from '../../contract/load-options.ts';
import { fileWith } from '../models/fixtures.ts';
import { randomAdapter } from '../support/adapter.ts';
import { EXACT, startEngine } from '../support/engine.ts';
import { temporaryHome } from '../support/home.ts';
import { quantizedModel } from '../support/quantized-model.ts';
import { randomModel } from '../support/random-model.ts';
import { roomyModel } from '../support/services.ts';

const base = await roomyModel();
const [one, another] = [await randomAdapter(base), await randomAdapter(base, { seed: 'another' })];
const LONG_PROMPT = 'Once upon a time. '.repeat(40);

const withAdapter = (path: string, scale = 1): LoadOptions => ({
  ...EXACT,
  contextLength: 2048,
  adapters: [{ path, scale }],
});

test('an adapter that is written over is loaded afresh, and meets no prompt that was read with the old one', async () => {
  const cacheFolder = temporaryHome();
  const path = join(temporaryHome(), 'style.gguf');
  copyFileSync(one, path);
  const first = startEngine(base, withAdapter(path, 0.5), { cacheFolder });
  const before = await first.ask(LONG_PROMPT);
  expect(first.activity.outcomes.value).toContainEqual(
    expect.objectContaining({
      kind: 'model.adapters',
      message: 'test-model runs with the adapter style.gguf at 0.5',
    }),
  );
  await first.engine.close();

  const { ask, engine } = startEngine(base, withAdapter(path, 0.5), { cacheFolder });
  const again = await ask(LONG_PROMPT);
  expect(again.text).toBe(before.text);
  expect(again.usage.cached_tokens).toBeGreaterThan(0);

  writeFileSync(path, readFileSync(another), { flag: 'r+' });
  const after = await ask(LONG_PROMPT);
  expect(after.usage.cached_tokens).toBe(0);
  expect(after.text).not.toBe(before.text);
  expect(engine.residency.value.swaps.map(({ kind }) => kind)).toEqual(['loaded', 'replaced', 'loaded']);
});

test('an adapter changes the reply, is counted in memory, and is not applied to the draft model', async () => {
  // It has one layer, so the adapter could not be applied to it.
  const draftModel = await randomModel('llama', { shallow: true });
  async function run(scale: number) {
    const { ask, engine } = startEngine(base, { ...withAdapter(one, scale), draftModel });
    return { text: (await ask('Hello')).text, ram: engine.residency.value.models[0].memory.ram };
  }
  const [plain, adapted] = [await run(0), await run(1)];
  expect(adapted.text).not.toBe(plain.text);
  expect(adapted.ram - plain.ram).toBeCloseTo(readFileSync(one).length, 0);
});

test("beside packed weights and Gesso's kernels, an adapter does what it does with llama.cpp's", async () => {
  const path = await quantizedModel('135M', 'Q4_K_M');
  const adapters = [{ path: await randomAdapter(path), scale: 0.05 }];
  async function firstToken(options: LoadOptions) {
    const { ask } = startEngine(path, { gpuLayers: 0, threads: 1, contextLength: 256, ...options });
    const { logprobs } = await ask('Name a fruit.', { max_tokens: 1, top_logprobs: 100 });
    return new Map(logprobs?.[0].model.top.map(({ token, logprob }) => [token, Math.exp(logprob)]));
  }
  const theirs = await firstToken({ adapters, cpuKernels: false });
  const distanceOf = (other: Map<number, number>) =>
    [...theirs].reduce((sum, [token, chance]) => sum + Math.abs(chance - (other.get(token) ?? 0)), 0);
  // The two round activations differently, which is little beside what the adapter does.
  expect(distanceOf(await firstToken({ adapters }))).toBeLessThan(distanceOf(await firstToken({})) / 3);
});

test('a damaged drafter beside the weights is reported, and the model loads without it', async () => {
  const { ask, activity, model } = startEngine(base);
  model.files = {
    ...model.files,
    drafter: [fileWith('mtp-tiny.gguf', readFileSync(base).subarray(0, -100))],
  };
  expect((await ask('Hello')).text).not.toBe('');
  expect(activity.outcomes.value).toContainEqual(
    expect.objectContaining({
      kind: 'model.drafter.unusable',
      level: 'warning',
      message: expect.stringContaining('mtp-tiny.gguf is cut short'),
    }),
  );
});
