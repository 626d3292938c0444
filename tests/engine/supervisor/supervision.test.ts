import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { describeExit } from '../../../main/engine/supervisor/engine-process.ts';
import { NODE_PATH, ROOT } from '../../../main/support/installation.ts';
import { killAndAwaitFamily } from '../../faults/support/processes.ts';
import { EXACT, startEngine } from '../../support/engine.ts';
import { randomModel } from '../../support/random-model.ts';
import { realModel } from '../../support/real-model.ts';

async function scratchFile(name: string) {
  const folder = await mkdtemp(join(tmpdir(), 'gesso-engine-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return join(folder, name);
}

function isRunning(pid: number | undefined) {
  try {
    return process.kill(pid ?? NaN, 0);
  } catch {
    return false;
  }
}

describe('cancelling', () => {
  test('in a reply keeps the text so far, and in a long prompt stops the reading', async () => {
    const hold = await scratchFile('hold');
    const hook = join(import.meta.dirname, '../support/hold-reading.cjs');
    vi.stubEnv('GESSO_TEST_HOLD', hold).stubEnv('NODE_OPTIONS', `--require ${JSON.stringify(hook)}`);
    onTestFinished(() => void vi.unstubAllEnvs());
    const { ask } = startEngine((await realModel()).path, { gpuLayers: 0 });
    const cancelAt = (type: string, prompt: string) => {
      const controller = new AbortController();
      const onEvent = (event: { type: string }) => {
        if (event.type === type) controller.abort();
      };
      return ask(prompt, { max_tokens: 4000, ignore_eos: true }, { signal: controller.signal, onEvent });
    };

    const reply = await cancelAt('parts', 'Tell me a story.');
    expect(reply.finishReason).toBe('cancelled');
    expect(reply.text).not.toBe('');
    expect(reply.text).toBe(reply.deltas.map((delta) => delta.text).join(''));

    const long = 'one two three four '.repeat(1200);
    await writeFile(hold, '');
    expect(await cancelAt('reading', long)).toMatchObject({ finishReason: 'cancelled', tokens: [] });
    await rm(hold);
    // What the second attempt finds in the cache is how far the first one got: the system prompt, and one chunk.
    const { usage } = await cancelAt('reading', long);
    expect(usage.prompt_tokens).toBeGreaterThan(4800);
    expect(usage.cached_tokens).toBeGreaterThanOrEqual(128);
    expect(usage.cached_tokens).toBeLessThan(2 * 128);
  });

  test('while the model loads ends the request, and the load goes on', async () => {
    const { ask, engine, model } = startEngine(await randomModel('llama'));
    const controller = new AbortController();
    const reply = ask('Hello', {}, { signal: controller.signal });
    controller.abort();
    expect((await reply).finishReason).toBe('cancelled');
    expect(engine.status.value.state).toBe('loading');
    expect(await engine.load(model)).toMatchObject({ backend: 'cpu', logits: 'in-place' });
  });

  test('a load ends its process', async () => {
    const { engine, model } = startEngine(await randomModel('llama'));
    const refused = expect(engine.load(model)).rejects.toThrow('The model was unloaded.');
    const { pid } = engine;
    expect(isRunning(pid)).toBe(true);
    await engine.unload();
    await refused;
    expect(isRunning(pid)).toBe(false);
    expect(engine.status.value).toEqual({ state: 'idle' });
  });
});

test('when the engine dies the request is told why, and the next one works', async () => {
  const { ask, engine } = startEngine((await realModel()).path, { gpuLayers: 0 });
  let killed: number | undefined;
  const onEvent = (event: { type: string }) => {
    if (event.type === 'parts' && killed === undefined) process.kill((killed = engine.pid ?? NaN), 'SIGKILL');
  };
  await expect(ask('Tell me a story.', { max_tokens: 2000, ignore_eos: true }, { onEvent })).rejects.toThrow(
    /The engine stopped/,
  );
  expect((await ask('What is the capital of France?')).text).toContain('Paris');
  expect(engine.pid).not.toBe(killed);
});

test.skipIf(process.platform === 'win32')(
  'the engine leaves with main, however busy it is (POSIX signals)',
  async () => {
    const script = `
    const { Activity } = await import('./main/activity/activity.ts');
    const { Engine } = await import('./main/engine/supervisor/engine.ts');
    await new Engine({ activity: new Activity({ echo: ({ text }) => console.log(text) }) }).diagnose();`;
    const main = spawn(NODE_PATH, ['--input-type=module', '--eval', script], {
      cwd: ROOT,
      env: { ...process.env, NODE_OPTIONS: '--require ./tests/engine/support/spin.cjs' },
    });
    expect(String(await once(main.stdout, 'data'))).toContain('spinning');
    expect(await killAndAwaitFamily(main.pid)).toBe(1);
  },
);

test('a death is explained from the signal or the last words', () => {
  const abort = ['/src/ggml.c:1720: GGML_ASSERT(obj_new) failed', '#0 0x7f in abort ()'];
  expect(describeExit(null, 'SIGABRT', abort)).toBe(
    'The engine stopped (SIGABRT): GGML_ASSERT(obj_new) failed.',
  );
  expect(describeExit(1, null, ['RangeError: too long', '    at x (y.js:1:1)'])).toBe(
    'The engine stopped (exit code 1): too long.',
  );
  expect(describeExit(0xc0000005, null, [])).toMatch(/invalid memory access/);
  expect(describeExit(null, 'SIGKILL', abort)).toMatch(/memory runs out/);
});

test('a row with no finite logit fails the request, and the engine lives', async () => {
  const { ask, engine, model } = startEngine(await randomModel('llama', { nanLogits: true }));
  await engine.load(model);
  const { pid } = engine;
  await expect(ask('Hello')).rejects.toThrow(/every logit is NaN/);
  expect(engine.status.value.state).toBe('ready');
  expect(isRunning(pid)).toBe(true);
});

describe('a model that cannot load names the cause', () => {
  async function refusal(path: string, options = EXACT) {
    const { ask, engine } = startEngine(path, options);
    const error = await ask('Hello').then(
      () => 'It loaded.',
      (thrown: unknown) => (thrown as Error).message,
    );
    expect(engine.status.value).toEqual({ state: 'failed', model: 'test-model', error });
    return error;
  }

  test('an unknown architecture', async () => {
    const path = await randomModel('llama', { metadata: { 'general.architecture': 'novel' } });
    expect(await refusal(path)).toMatch(/architecture, "novel", is unknown to llama.cpp/);
  });

  test('tensors that do not match the header', async () => {
    const path = await randomModel('llama', { metadata: { 'llama.block_count': 9 } });
    expect(await refusal(path)).toMatch(/Cannot load test-model: .*tensor 'blk\.\d/);
  });

  test('too large for memory', async () => {
    const error = await refusal((await realModel()).path, { gpuLayers: 0, contextLength: 4_194_304 });
    expect(error).toMatch(/needs \d+ GB of memory, and this computer has/);
  });

  test('a file that was cut, until it is mended', async () => {
    const whole = await randomModel('llama');
    const path = await scratchFile('modèle.gguf');
    await writeFile(path, (await readFile(whole)).subarray(0, -1000));
    const { ask } = startEngine(path);
    await expect(ask('Hello')).rejects.toThrow(/cut/);
    await copyFile(whole, path);
    expect((await ask('Hello')).tokens).toHaveLength(16);
  });
});

test('GPU layers that cannot be had, and a context beyond training, are reported', async () => {
  const { ask } = startEngine(await randomModel('llama'), { gpuLayers: 5, threads: 1, contextLength: 5000 });
  const { kinds } = await ask('Hello');
  expect(kinds).toContain('model.context.beyond-training');
  expect(kinds.includes('model.layers-on-cpu')).toBe(kinds.includes('model.placement.cpu'));
});
