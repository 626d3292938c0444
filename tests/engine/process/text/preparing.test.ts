import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { resolveSettings } from '../../../../contract/settings.ts';
import { EXACT, startEngine, user } from '../../../support/engine.ts';
import { temporaryHome } from '../../../support/home.ts';
import { eventually, roomyModel } from '../../../support/services.ts';

/** An engine in which a message of "Hold" is prepared for as long as the gate is shut, and one of "Hoard" for ever. */
async function startGated() {
  const gate = join(temporaryHome(), 'gate');
  writeFileSync(gate, '');
  vi.stubEnv('GESSO_TEST_HOLD', gate);
  vi.stubEnv(
    'NODE_OPTIONS',
    `--require ${JSON.stringify(join(import.meta.dirname, '../../support/hold-preparing.cjs'))}`,
  );
  onTestFinished(() => void vi.unstubAllEnvs());
  const started = startEngine(await roomyModel(), { ...EXACT, contextLength: 65_536 });
  const logged = vi.spyOn(started.activity.log, 'warn');
  const holding = (count = 1) =>
    eventually(() => logged.mock.calls.filter(([line]) => line.includes('holding')).length >= count);
  return { ...started, holding, open: () => rmSync(gate) };
}

test('while one request is prepared, a reply streams on and a new one is answered', async () => {
  const { ask, holding, open } = await startGated();
  const stop = new AbortController();
  let deltas = 0;
  const endless = ask('Go on', { max_tokens: -1 }, { signal: stop.signal, onEvent: () => deltas++ });
  const held = ask('Hold');
  await holding();
  const before = deltas;
  await eventually(() => deltas > before + 20);
  expect((await ask('Hello')).tokens).toHaveLength(16);
  stop.abort();
  open();
  expect((await held).tokens).toHaveLength(16);
  expect((await endless).finishReason).toBe('cancelled');
});

test('requests that are cancelled while they are prepared end at once, and leave no thread at work', async () => {
  const { ask, engine, holding } = await startGated();
  const stop = new AbortController();
  // As many as there may be threads. Some are ended inside a call to the addon.
  const held = ['Hold', 'Hold', 'Spin', 'Spin'].map((text) => ask(text, {}, { signal: stop.signal }));
  await holding(4);
  const { pid } = engine;
  stop.abort();
  for (const reply of held) expect(await reply).toMatchObject({ finishReason: 'cancelled', tokens: [] });
  expect((await ask('Hello')).tokens).toHaveLength(16);
  expect(engine.pid).toBe(pid);
});

test('a request that takes too much memory to prepare is refused, and the engine lives', async () => {
  const { ask, engine } = await startGated();
  await ask('Hello');
  const { pid } = engine;
  await expect(ask('Hoard')).rejects.toMatchObject({
    code: 'invalid',
    message: expect.stringMatching(/over 768 MB/),
  });
  expect((await ask('Hello')).tokens).toHaveLength(16);
  expect(engine.pid).toBe(pid);
});

test.each(['app', 'api'])(
  '10 MB from the %s is refused without being tokenised to its end',
  async (origin) => {
    const { engine, model } = startEngine(await roomyModel(), { ...EXACT, contextLength: 2048 });
    const request = { messages: [user('word '.repeat(2e6))], settings: resolveSettings({}), origin };
    await expect(Array.fromAsync(engine.generate(model, request))).rejects.toMatchObject({
      code: 'context-overflow',
      message: expect.stringMatching(/more than 102,048 tokens/),
    });
  },
);
