import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { resolveSettings } from '../../contract/settings.ts';
import { Activity } from '../../main/activity/activity.ts';
import { Engine } from '../../main/engine/supervisor/engine.ts';
import { filesAt } from '../../main/gguf/model-files.ts';
import { serveApi } from '../frontends/api/support.ts';
import { EXACT, user } from '../support/engine.ts';
import { temporaryHome } from '../support/home.ts';
import { randomModel } from '../support/random-model.ts';
import { finishedReply, SHORT } from '../support/services.ts';
import { openModel, startBatcher } from './support/batcher.ts';

const SECRET = 'My PIN is 4821. ';
const LONG_SECRET = SECRET.repeat(25);
const path = await randomModel('llama');

describe.each(['llama', 'lfm2'] as const)('in the memory of %s', async (architecture) => {
  const model = await openModel(architecture);
  const request = (origin) => ({ prompt: `${LONG_SECRET}>`, turnBoundary: LONG_SECRET.length, origin });

  test.each([
    ['app', 'api'],
    ['api', 'app'],
  ])('what the %s read is reused by it alone, and never by the %s', (first, second) => {
    const { ask } = startBatcher(model);
    ask(request(first));
    expect(ask(request(second)).events[0]).toEqual({ type: 'started', reused: 0, lost: 0 });
    expect(ask(request(second)).reused).toBe(LONG_SECRET.length);
  });

  test('a request of the API does not wait for the same prompt of the app, nor share it', () => {
    const { submit, finish, replyTo } = startBatcher(model);
    const ids = [submit(request('app')), submit(request('api'))];
    finish();
    expect(ids.map((id) => replyTo(id).reused)).toEqual([0, 0]);
    expect(replyTo(ids[1]).text).toBe(replyTo(ids[0]).text);
  });
});

test('the API cannot confirm what a chat said, and a request with store: false leaves no file', async () => {
  const { services, openai, model } = await serveApi([path], { contextLength: 2048, promptCacheApi: true });
  await finishedReply(services, services.chats.start(SECRET, model, SHORT));
  const ask = (content) =>
    openai.chat.completions.create({
      model,
      messages: [{ role: 'user', content }],
      max_tokens: 1,
      store: false,
    });
  expect((await ask(SECRET)).usage.prompt_tokens_details.cached_tokens).toBe(0);
  await ask(LONG_SECRET);
  expect((await ask(LONG_SECRET)).usage.prompt_tokens_details.cached_tokens).toBeGreaterThan(
    LONG_SECRET.length,
  );
  await services.engine.unload();
  expect(filesIn(services.paths.promptCache)).toEqual([]);
});

function filesIn(folder: string) {
  return existsSync(folder) ? readdirSync(folder) : [];
}

describe('on disk', () => {
  function start() {
    const cacheFolder = join(temporaryHome(), 'prompt-cache');
    const engine = new Engine({ activity: new Activity(), cacheFolder });
    onTestFinished(() => engine.close());
    const settings = resolveSettings(SHORT.settings);
    const cached = async (fields, options = {}) => {
      const model = { name: 'tiny', files: filesAt(path), options: { ...EXACT, ...options } };
      const request = { messages: [user(LONG_SECRET)], settings, ...fields };
      return (await Array.fromAsync(engine.generate(model, request))).at(-1).result.usage.cached_tokens;
    };
    /** The same, in a process that then ends. */
    const cachedOnce = (fields, options?) => cached(fields, options).finally(() => engine.unload());
    return { engine, cached, cachedOnce, files: () => filesIn(cacheFolder) };
  }
  const [API, ON] = [{ origin: 'api' }, { promptCacheApi: true }];

  test("the API's prompts are kept only while the user has that on, and apart from the app's", async () => {
    const { cachedOnce, files } = start();
    await cachedOnce(API);
    expect(files()).toEqual([]);

    await cachedOnce({});
    const ofApp = files();
    expect(await cachedOnce(API, ON)).toBe(0);
    expect(files()).toHaveLength(2);
    expect(await cachedOnce(API, ON)).toBeGreaterThan(LONG_SECRET.length);

    expect(await cachedOnce({})).toBeGreaterThan(LONG_SECRET.length);
    expect(files()).toEqual(ofApp);
  });

  test('a chat that is erased while the model holds it is neither reused nor written', async () => {
    const { engine, cached, files } = start();
    await cached({ owner: 'erased' });
    await engine.forget((chatId) => chatId === 'erased');
    // Erasing deletes the files that the chat has by now.
    const before = files();
    await engine.unload();
    expect(files()).toEqual(before);
  });
});
