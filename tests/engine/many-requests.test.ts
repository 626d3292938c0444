import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { resolveSettings } from '../../contract/settings.ts';
import { Activity } from '../../main/activity/activity.ts';
import { QUEUE_LENGTH } from '../../main/engine/process/jobs/queue.ts';
import { Engine } from '../../main/engine/supervisor/engine.ts';
import { filesAt } from '../../main/gguf/model-files.ts';
import { assistant, EXACT, startEngine, user } from '../support/engine.ts';
import { temporaryHome } from '../support/home.ts';
import { byKind } from '../support/parts.ts';
import { randomModel } from '../support/random-model.ts';
import { realModel } from '../support/real-model.ts';
import { roomyModel } from '../support/services.ts';

async function resultOf(events) {
  return byKind((await Array.fromAsync(events)).at(-1).result);
}

test('a full queue refuses the API as busy, and cancelling frees every slot', async () => {
  const { engine, model, ask } = startEngine(await roomyModel(), {
    ...EXACT,
    contextLength: 65_536,
    parallel: 2,
  });
  const canceller = new AbortController();
  const request = {
    messages: [user('Hello')],
    settings: resolveSettings({ temperature: 0 }),
    origin: 'api',
  };
  const replies = Array.from({ length: 2 + QUEUE_LENGTH + 1 }, () =>
    resultOf(engine.generate(model, request, canceller.signal)),
  );
  await expect(Promise.race(replies)).rejects.toMatchObject({ code: 'busy' });
  expect((await ask('The app goes first')).tokens).toHaveLength(16);
  canceller.abort();
  const settled = await Promise.allSettled(replies);
  expect(settled.filter(({ status }) => status === 'rejected')).toHaveLength(1);
  expect(await engine.slots()).toEqual([{ model: model.name, slots: 2, busy: 0, queued: 0 }]);
});

test('a long chat reopens after a restart without being read again', async () => {
  const cacheFolder = temporaryHome();
  const model = { name: 'test-model', files: filesAt(await randomModel('lfm2')), options: EXACT };
  async function session(...conversations) {
    const engine = new Engine({ activity: new Activity(), cacheFolder });
    onTestFinished(() => engine.close());
    const results = [];
    for (const [messages, patch] of conversations) {
      const settings = resolveSettings({ temperature: 0, max_tokens: 8, ...patch });
      results.push(await resultOf(engine.generate(model, { messages, settings })));
    }
    await engine.close();
    return results;
  }

  const opening = user('lorem '.repeat(100));
  const [first] = await session([[opening]]);
  expect(readdirSync(cacheFolder)).toHaveLength(1);
  const chat = [opening, assistant(first.text), user('Go on')];
  const [reopened, cold] = await session([chat], [chat, { reproducible: true }]);
  expect(reopened.usage.cached_tokens).toBe(first.usage.prompt_tokens + 7);
  expect(reopened.dispatch.map(({ kind }) => kind)).toContain('prompt.cache.restored');
  expect(reopened.tokens).toEqual(cold.tokens);
});

test('a draft model is consulted, and changes no token', async () => {
  const { ask } = startEngine(await randomModel('llama'), {
    ...EXACT,
    draftModel: await randomModel('llama', { shallow: true }),
  });
  const settings = { temperature: 1, seed: 3, max_tokens: 40 };
  const guessed = await ask('Hello', { ...settings, reproducible: false });
  expect(guessed.kinds).toContainEqual(expect.stringMatching(/^speculation\.draft\.(guessed|paused)$/));
  expect(guessed.tokens).toEqual((await ask('Hello', settings)).tokens);
});

test('a draft model of another family is refused', async () => {
  const { ask } = startEngine(await randomModel('llama'), {
    ...EXACT,
    contextLength: 256,
    draftModel: (await realModel()).path,
  });
  await expect(ask('Hello')).rejects.toThrow(
    /^The draft model cannot be used: .* its vocabulary has 49152 tokens, and the model’s has 259\.$/,
  );
});
