import { expect, onTestFinished, test } from 'vitest';
import type { LoadOptions } from '../../../contract/load-options.ts';
import { resolveSettings } from '../../../contract/settings.ts';
import { Activity } from '../../../main/activity/activity.ts';
import { Engine } from '../../../main/engine/supervisor/engine.ts';
import { filesAt } from '../../../main/gguf/model-files.ts';
import type { ModelChoice } from '../../../main/inference/generation.ts';
import { EXACT, user } from '../../support/engine.ts';
import { eventually, roomyModel } from '../../support/services.ts';

const path = await roomyModel();
const named = (name: string, options: LoadOptions = {}) => ({
  name,
  files: filesAt(path),
  options: { ...EXACT, ...options },
});
const request = (max_tokens: number) => ({
  messages: [user('Hello')],
  settings: resolveSettings({ temperature: 0, max_tokens }),
});

function start(sharedBytes: number) {
  const engine = new Engine({ activity: new Activity(), sharedBytes });
  onTestFinished(() => engine.close());
  const reply = async (model: ModelChoice, tokens = 3, signal?: AbortSignal) => {
    const last = (await Array.fromAsync(engine.generate(model, request(tokens), signal))).at(-1);
    if (last?.type !== 'done') throw new Error('The reply did not end with `done`.');
    return last.result;
  };
  return {
    engine,
    reply,
    names: () => engine.residency.value.models.map(({ name }) => name),
    swaps: () => engine.residency.value.swaps.map(({ kind, model }) => `${kind} ${model}`),
  };
}

test('models that fit stay loaded side by side, and each goes by itself', async () => {
  const { engine, reply, names, swaps } = start(Infinity);
  const [a, b] = [named('a'), named('b', { draftModel: path })];
  await reply(a);
  const { pid } = engine;
  await reply(b);
  expect(engine.status.value).toMatchObject({ state: 'ready', model: 'b' });
  const { usage } = await reply(named('a', { parallel: undefined, idleMinutes: 0 }));
  expect(engine.pid).toBe(pid);
  expect(await engine.countTokens(a, request(1))).toBe(usage.prompt_tokens);
  expect(await engine.slots()).toEqual(['a', 'b'].map((model) => ({ model, slots: 8, busy: 0, queued: 0 })));
  const [alone, withDraft] = engine.residency.value.models.map(({ memory }) => memory.ram);
  expect(alone).toBeGreaterThan(1e6);
  // The process itself, which is most of a tiny model's memory, is counted once.
  expect(withDraft - alone).toBeGreaterThan(1e6);
  expect(withDraft).toBeLessThan(2 * alone);

  await expect(engine.load(named('absent', { draftModel: 'nowhere.gguf' }))).rejects.toThrow(
    'The draft model cannot be used: nowhere.gguf does not exist',
  );
  expect(names()).toEqual(['a', 'b']);

  await reply(named('b', { draftModel: path, idleMinutes: 0.001 }));
  await eventually(() => names().length === 1);
  expect(swaps()).toEqual(['loaded a', 'loaded b', 'failed absent', 'idle b']);
  expect(engine.status.value).toMatchObject({ state: 'ready', model: 'a' });

  await engine.unload('b');
  expect(names()).toEqual(['a']);
  await engine.unload('a');
  expect(() => process.kill(pid ?? NaN, 0)).toThrow('ESRCH');
});

test.skipIf(process.platform === 'win32')(
  'a model that needs the room waits for the reply under way, and is not starved by the next (needs SIGSTOP)',
  async () => {
    const { engine, reply, names, swaps } = start(0);
    const [a, b] = [named('a', { idleMinutes: 0.0001 }), named('b')];
    const endless = new AbortController();
    const first = reply(a, -1, endless.signal);
    await eventually(() => swaps().includes('loaded a'));
    // Stopped, it stays in the middle of its reply for as long as the test needs.
    const pid = engine.pid ?? NaN;
    process.kill(pid, 'SIGSTOP');

    const impatient = new AbortController();
    const abandoned = reply(named('c'), 3, impatient.signal);
    await eventually(() => swaps().includes('waiting c'));
    impatient.abort();
    expect((await abandoned).finishReason).toBe('cancelled');
    await eventually(() => !names().includes('c'));

    const second = reply(b);
    await eventually(() => swaps().includes('waiting b'));
    expect(engine.residency.value.models).toMatchObject([
      { name: 'a', state: 'ready', requests: 1, unloadsAt: null },
      { name: 'b', state: 'loading', waitingFor: ['a'] },
    ]);
    const third = reply(named('a'));
    process.kill(pid, 'SIGCONT');
    endless.abort();

    expect((await first).finishReason).toBe('cancelled');
    expect((await second).tokens).toHaveLength(3);
    expect((await third).tokens).toHaveLength(3);
    expect(swaps().filter((swap) => swap !== 'waiting a')).toEqual([
      ...['loaded a', 'waiting c', 'unloaded c', 'waiting b'],
      ...['evicted a', 'loaded b', 'evicted b', 'loaded a'],
    ]);
  },
);

test('other options replace a model, which a reader who dawdles does not hold up', async () => {
  const { engine, swaps } = start(Infinity);
  const slow = engine.generate(named('a'), request(20));
  await slow.next();
  await engine.load(named('a', { contextLength: 256 }));
  expect(engine.residency.value.models).toMatchObject([{ placement: { contextLength: 256 } }]);
  // At once, while the call that loaded it is still winding up.
  await engine.unload();
  expect(swaps().slice(-3)).toEqual(['replaced a', 'loaded a', 'unloaded a']);
  expect((await Array.fromAsync(slow)).at(-1)).toMatchObject({
    result: { usage: { completion_tokens: 20 } },
  });
});
