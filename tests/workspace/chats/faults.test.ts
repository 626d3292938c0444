import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { textOf, textParts } from '../../../contract/parts.ts';
import { NODE_PATH } from '../../../main/support/installation.ts';
import { randomModel } from '../../support/random-model.ts';
import {
  ENDLESS,
  eventually,
  finishedReply,
  isParts,
  isEnd,
  lastMessage,
  readUntil,
  SHORT,
  shownText,
  signalEngine,
  testServices,
} from '../../support/services.ts';

const STRICT_TEMPLATE =
  "{% for message in messages %}{% if (message.role == 'user') != (loop.index0 % 2 == 0) %}" +
  "{{ raise_exception('Roles must alternate') }}{% endif %}{{ message.role + ': ' + message.content + '\\n' }}{% endfor %}";

it('keeps the reply so far when the engine is killed, says why, and answers the next message', async () => {
  const services = await testServices();
  const { chats, model } = services;
  const chatId = chats.start('Go on', model, ENDLESS);
  const events = chats.watch(chatId);
  const shown = shownText(await readUntil(events, isParts));
  signalEngine(services, 'SIGKILL');
  await readUntil(events, isEnd);

  const failed = lastMessage(services, chatId);
  expect(failed).toMatchObject({ status: 'failed', error: expect.stringContaining('The engine stopped') });
  expect(textOf(failed.parts).slice(0, shown.length)).toBe(shown);
  chats.configure(chatId, SHORT);
  chats.send(chatId, 'Again', model);
  expect(await finishedReply(services, chatId)).toMatchObject({ status: 'length', error: null });
  expect(chats.get(chatId).messages[1]).toEqual(failed);
});

it('answers after a reply that failed empty, on a template that insists on alternating roles', async () => {
  const services = await testServices();
  const { chats, library } = services;
  const { name } = await library.resolve(await randomModel('gemma3', { chatTemplate: STRICT_TEMPLATE }));
  services.preferences.update({ load: {} });
  const chatId = chats.start('First', name, SHORT);
  signalEngine(services, 'SIGKILL');
  expect(await finishedReply(services, chatId)).toMatchObject({ status: 'failed', parts: textParts('') });
  chats.send(chatId, 'Second', name);
  expect(await finishedReply(services, chatId)).toMatchObject({ status: 'length', error: null });
});

it.skipIf(process.platform === 'win32')(
  'saves a stalled reply, and stops it though the engine hangs (needs SIGSTOP)',
  async () => {
    const services = await testServices();
    const { chats, model, database } = services;
    const chatId = chats.start('Go on', model, ENDLESS);
    await readUntil(chats.watch(chatId), isParts);
    signalEngine(services, 'SIGSTOP');
    const stored = database
      .prepare(`SELECT coalesce(parts ->> '$[0].text', '') FROM messages WHERE status = 'streaming'`)
      .pluck();
    await eventually(() => stored.get() === textOf(lastMessage(services, chatId).parts));
    chats.stop(chatId);
    expect(database.prepare('SELECT status FROM messages ORDER BY rowid').pluck().all()).toEqual([
      'complete',
      'stopped',
    ]);
  },
);

it('saves every token that had arrived when the app quits', async () => {
  const services = await testServices();
  const chatId = services.chats.start('Go on', services.model, ENDLESS);
  await readUntil(services.chats.watch(chatId), isParts);
  const content = textOf(lastMessage(services, chatId).parts);
  await services.close();
  expect(() => services.chats.send(chatId, 'Late', services.model)).toThrow('Gesso is closing');
  expect(lastMessage(await testServices(services.home), chatId)).toMatchObject({
    status: 'stopped',
    parts: textParts(content),
  });
  expect(readdirSync(services.paths.locks)).toEqual([]);
});

it('stops a reply that cannot be saved, keeps it on show, and saves it at quit if it then can', async () => {
  const services = await testServices();
  const { chats, model, database } = services;
  const chatId = chats.start('Go on', model, ENDLESS);
  database.pragma('query_only = ON');
  const reply = await finishedReply(services, chatId);
  expect(reply).toMatchObject({
    status: 'failed',
    error: expect.stringMatching(/Saving this reply failed.*readonly/),
  });
  expect(textOf(reply.parts)).not.toBe('');
  database.pragma('query_only = OFF');
  await services.close();
  expect(textOf(lastMessage(await testServices(services.home), chatId).parts)).toBe(textOf(reply.parts));
});

/** Another process, some way into a reply in the same data folder. */
async function otherApp() {
  const services = await testServices();
  const app = spawn(NODE_PATH, [join(import.meta.dirname, 'writer.ts'), services.home, services.model]);
  onTestFinished(() => void app.kill('SIGKILL'));
  const chatId = String(await once(app.stdout, 'data')).trim();
  await eventually(() => textOf(lastMessage(services, chatId).parts));
  const kill = () => (app.kill('SIGKILL'), once(app, 'exit'));
  return { services, chatId, kill };
}

it('marks the reply of a killed app as interrupted at the next start', async () => {
  const { services, chatId, kill } = await otherApp();
  const content = textOf(lastMessage(services, chatId).parts);
  await services.close();
  await kill();
  const restarted = await testServices(services.home);
  expect(restarted.database.prepare('SELECT status FROM messages ORDER BY rowid').pluck().all()).toEqual([
    'complete',
    'failed',
  ]);
  const reply = lastMessage(restarted, chatId);
  expect(reply.error).toContain('interrupted');
  expect(textOf(reply.parts).slice(0, content.length)).toBe(content);
});

it("leaves a live app's reply alone, and follows it until that app dies", async () => {
  const { services, chatId, kill } = await otherApp();
  const { chats, model } = await testServices(services.home);
  expect(() => chats.send(chatId, 'Hello', model)).toThrow('Another Gesso process');
  const events = chats.watch(chatId);
  const first = shownText(await readUntil(events, () => true));
  const grown = await readUntil(events, (event) => shownText([event]).length > first.length);
  expect(grown.some(isEnd)).toBe(false);
  await kill();
  await readUntil(events, isEnd);
  expect(lastMessage({ chats }, chatId).error).toContain('interrupted');
});
