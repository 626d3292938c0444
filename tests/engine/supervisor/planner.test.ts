import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import type { LoadOptions } from '../../../contract/load-options.ts';
import { resolveSettings } from '../../../contract/settings.ts';
import { Activity } from '../../../main/activity/activity.ts';
import { Engine } from '../../../main/engine/supervisor/engine.ts';
import { Planner } from '../../../main/engine/supervisor/planner.ts';
import { loadOptionsFromFlags } from '../../../main/frontends/cli/load-flags.ts';
import { readHeaderSync } from '../../../main/gguf/header.ts';
import { filesAt } from '../../../main/gguf/model-files.ts';
import { partsOf } from '../../../main/gguf/split.ts';
import { ROOT } from '../../../main/support/installation.ts';
import { EXACT, startEngine, user } from '../../support/engine.ts';
import { temporaryHome } from '../../support/home.ts';
import { randomModel } from '../../support/random-model.ts';
import { realModel } from '../../support/real-model.ts';

const planner = new Planner({ activity: new Activity() });
afterAll(() => planner.close());

const llama = await randomModel('llama');
const plan = (options: LoadOptions, path = llama) =>
  planner.plan({ name: 'tiny', files: filesAt(path), options: { gpuLayers: 0, ...options } });
const headersOf = (path: string) =>
  partsOf(path).map((part) => readFileSync(part).subarray(0, readHeaderSync(part).dataOffset));
const newestIn = (folder: string) =>
  readdirSync(folder)
    .map((name) => join(folder, name))
    .reduce((one, other) => (statSync(one).mtimeMs > statSync(other).mtimeMs ? one : other));
const both = (type: LoadOptions['cacheTypeK']) => ({ cacheTypeK: type, cacheTypeV: type });

describe('a plan', () => {
  test('holds what a load then chooses and takes', async () => {
    const { engine, model } = startEngine(llama, { gpuLayers: 0 });
    const { logits, ...placement } = (await engine.load(model)) ?? {};
    expect(logits).toBeDefined();
    const memory = engine.residency.value.models[0]?.memory;
    expect(await plan({})).toMatchObject({ ...placement, memory, trainedContextLength: 4096, problem: null });
  });

  test.each([
    ['q8_0', 34 / 32],
    ['q4_0', 18 / 32],
  ] as const)('counts a %s cache by its bytes', async (type, bytesEach) => {
    const contextLength = 65_536;
    const usual = await plan({ contextLength });
    const chosen = await plan({ contextLength, ...both(type) });
    // Two layers, each with 32 keys and 32 values a token.
    expect((chosen.context - usual.context) / (contextLength * 2 * 64)).toBeCloseTo(bytesEach - 2, 1);
  });

  test('counts one cache for all requests, and a recurrent state for each', async () => {
    const growth = async (path: string) =>
      (await plan({ contextLength: 512, parallel: 32 }, path)).context -
      (await plan({ contextLength: 512, parallel: 1 }, path)).context;
    expect(await growth(llama)).toBe(0);
    // Two layers of 128 channels, each with 16 states and 3 earlier inputs, as 32-bit floats.
    expect(await growth(await randomModel('mamba'))).toBeGreaterThanOrEqual(31 * 2 * 128 * 19 * 4);
  });

  test('says why a model would not fit, with the figures', async () => {
    const options = { contextLength: 4_194_304, gpuLayers: 0, parallel: 1, flashAttention: false };
    const { problem, memory, available } = await plan(
      { ...options, ...both('f32') },
      (await realModel()).path,
    );
    expect(memory.ram).toBeGreaterThan(190e9);
    if (available.ram > memory.ram) expect(problem).toBeNull();
    else expect(problem).toMatch(/^tiny would not load: with a context of 4,194,304 tokens it needs \d+ GB/);
  });

  test('is made for a diffusion model from its header too', async () => {
    const path = join(ROOT, 'resources', 'diffusion-gemma-check.gguf');
    const remote = await planner.planHeaders({
      name: 'tiny',
      headers: headersOf(path),
      options: { gpuLayers: 0 },
    });
    expect(remote).toEqual(await plan({}, path));
  });

  test.each([1, 3])('is the same from the headers alone of %i parts', async (parts) => {
    const path = await randomModel('gemma3', { parts });
    const options = { contextLength: 8192, gpuLayers: 0 };
    const remote = await planner.planHeaders({ name: 'tiny', headers: headersOf(path), options });
    expect(remote).toEqual(await plan(options, path));
  });

  test('refuses a cut header and an unknown architecture, and goes on', async () => {
    const ask = (headers: Uint8Array[]) => planner.planHeaders({ name: 'far', headers, options: EXACT });
    await expect(ask([readFileSync(llama).subarray(0, 200)])).rejects.toThrow(/^far is cut short/);
    const unknown = await randomModel('llama', { metadata: { 'general.architecture': 'novel' } });
    await expect(ask(headersOf(unknown))).rejects.toThrow('"novel", is unknown to llama.cpp');
    expect((await ask(headersOf(llama))).weights).toBeGreaterThan(0);
  });
});

describe('a cache type', () => {
  test('is refused where llama.cpp could not use it', async () => {
    await expect(plan({ cacheTypeV: 'q8_0', flashAttention: false })).rejects.toThrow(
      'a q8_0 value cache needs flash attention',
    );
    const narrow = await randomModel('llama', { metadata: { 'llama.attention.key_length': 48 } });
    await expect(plan({ cacheTypeK: 'q4_0' }, narrow)).rejects.toThrow(
      'blocks of 32 values, and its attention heads have 48',
    );
  });

  test('reaches llama.cpp, and is never given a prompt that another type saved', async () => {
    const cacheFolder = temporaryHome();
    const replyWith = async (options: LoadOptions) => {
      const engine = new Engine({ activity: new Activity(), cacheFolder });
      onTestFinished(() => engine.close());
      const settings = resolveSettings({ temperature: 0, max_tokens: 4, top_logprobs: 1 });
      const request = { messages: [user('lorem ipsum '.repeat(100))], settings };
      const model = { name: 'tiny', files: filesAt(llama), options: { gpuLayers: 0, ...options } };
      const { result } = (await Array.fromAsync(engine.generate(model, request))).at(-1);
      await engine.close();
      return { ...result, bytes: statSync(newestIn(cacheFolder)).size };
    };
    const half = await replyWith({});
    const quantised = await replyWith(both('q8_0'));
    expect(quantised.usage.cached_tokens).toBe(0);
    expect(quantised.dispatch.filter(({ level }) => level === 'warning')).toEqual([]);
    expect(quantised.bytes / half.bytes).toBeLessThan(0.65);
    expect((await replyWith(both('q8_0'))).usage.cached_tokens).toBeGreaterThan(1000);
  });

  test('is set for keys and values by one flag, which a narrower one beats', () => {
    expect(loadOptionsFromFlags({ cacheType: 'q8_0', cacheTypeV: 'f16' })).toEqual({
      cacheTypeK: 'q8_0',
      cacheTypeV: 'f16',
    });
  });
});

describe('a chosen chat template', () => {
  test('takes the place of the file’s', async () => {
    const chatTemplate = '{% for message in messages %}[{{ message.content }}]{% endfor %}';
    const { ask, activity } = startEngine(llama, { ...EXACT, chatTemplate });
    expect((await ask('Hello')).usage.prompt_tokens).toBe('[Hello]'.length);
    expect(activity.outcomes.value.map(({ kind }) => kind)).toContain('model.template.override');
  });

  test('that does not work fails the load, though llama.cpp has a format like it', async () => {
    const { engine, model } = startEngine(llama, { ...EXACT, chatTemplate: '<|im_start|>{% for %}' });
    await expect(engine.load(model)).rejects.toThrow('the chosen chat template does not work');
  });
});
