import { describe, expect, it } from 'vitest';
import { textOf, textParts } from '../../../contract/parts.ts';
import { DEFAULT_SETTINGS } from '../../../contract/settings.ts';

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
  testServices,
} from '../../support/services.ts';
import { byKind } from '../../support/parts.ts';

describe('a reply', () => {
  it('follows a stored question, streams to every watcher, and records how it was made', async () => {
    const services = await testServices();
    const { chats, model, database } = services;
    // Any seed repeats only if the logits do, to the bit: with no drafts, and the prompt read afresh.
    services.preferences.update({ load: { speculation: false } });
    const chatId = chats.start('Hello there', model, {
      systemPrompt: '',
      settings: { max_tokens: 40, ignore_eos: true },
    });
    expect(
      database
        .prepare(`SELECT coalesce(parts ->> '$[0].text', '') FROM messages ORDER BY rowid`)
        .pluck()
        .all(),
    ).toEqual(['Hello there', '']);
    expect(chats.list.value).toMatchObject([{ id: chatId, title: 'Hello there' }]);

    const watched = await Promise.all([1, 2].map(() => readUntil(chats.watch(chatId), isEnd)));
    const reply = lastMessage(services, chatId);
    for (const events of watched) {
      expect(events.some(isParts)).toBe(true);
      expect(shownText(events)).toBe(textOf(reply.parts));
    }
    expect(reply).toMatchObject({ status: 'length', model, error: null, usage: { completion_tokens: 40 } });
    expect(reply.settings).toMatchObject({ top_k: DEFAULT_SETTINGS.top_k, max_tokens: 40 });
    expect(reply.timings?.decode_ms).toBeGreaterThan(0);

    await services.engine.unload();
    const again = chats.start('Hello there', model, { systemPrompt: '', settings: reply.settings ?? {} });
    expect(textOf((await finishedReply(services, again)).parts)).toBe(textOf(reply.parts));
  });

  it('reaches a watcher that joins midway as a snapshot and exactly the text after it', async () => {
    const services = await testServices();
    const { chats, model } = services;
    const chatId = chats.start('Go on', model, ENDLESS);
    await eventually(() => textOf(lastMessage(services, chatId).parts));
    let deltas = 0;
    const seen = await readUntil(chats.watch(chatId), (event) => isParts(event) && ++deltas === 20);
    chats.stop(chatId);
    expect(seen.map(({ type }) => type)).toEqual(['snapshot', ...Array(20).fill('parts')]);
    expect(shownText(seen.slice(0, 1))).not.toBe('');
    expect(textOf(lastMessage(services, chatId).parts).startsWith(shownText(seen))).toBe(true);
  });

  it('stops before the call returns, gets its figures after, and makes way for the next', async () => {
    const services = await testServices();
    const { chats, model } = services;
    const chatId = chats.start('Go on', model, ENDLESS);
    await readUntil(chats.watch(chatId), isParts);
    expect(() => chats.send(chatId, 'Too soon', model)).toThrow('still being written');

    chats.stop(chatId);
    const { status, text: content } = byKind(lastMessage(services, chatId));
    expect(status).toBe('stopped');
    chats.configure(chatId, SHORT);
    chats.send(chatId, 'Next', model);
    await finishedReply(services, chatId);
    const { messages } = chats.get(chatId);
    expect(messages.map((message) => message.status)).toEqual(['complete', 'stopped', 'complete', 'length']);
    expect(textOf(messages[1].parts)).toBe(content);
    expect(messages[1]?.usage?.completion_tokens).toBeGreaterThan(0);
  });

  it('that is stopped before the model has loaded claims no figures', async () => {
    const services = await testServices();
    const chatId = services.chats.start('Go on', services.model, ENDLESS);
    services.chats.stop(chatId);
    await services.engine.load(services.chooseModel(services.model));
    expect(lastMessage(services, chatId)).toMatchObject({
      status: 'stopped',
      parts: textParts(''),
      usage: null,
    });
  });

  it('is retried on a new branch, from the same history', async () => {
    const services = await testServices();
    const chatId = services.chats.start('Hello', services.model, SHORT);
    const first = await finishedReply(services, chatId);
    services.chats.retry(chatId, services.model);
    const second = await finishedReply(services, chatId);
    expect(second.id).not.toBe(first.id);
    expect(second).toMatchObject({ parentId: first.parentId, parts: textParts(textOf(first.parts)) });
    expect(services.chats.get(chatId).messages).toHaveLength(2);
    expect(services.database.prepare('SELECT count(*) FROM messages').pluck().get()).toBe(3);
  });

  it('uses the preferred load options, and keeps the notice when old turns are left out', async () => {
    const services = await testServices();
    const { chats, model, preferences, engine } = services;
    preferences.update({ load: { contextLength: 256 } });
    const chatId = chats.start('a'.repeat(130), model, SHORT);
    expect((await finishedReply(services, chatId)).notices).toEqual([]);
    expect(engine.status.value).toMatchObject({ placement: { contextLength: 256 } });
    chats.send(chatId, 'b'.repeat(130), model);
    expect(await finishedReply(services, chatId)).toMatchObject({
      status: 'length',
      notices: [expect.any(String)],
    });
  });
});

describe('a chat', () => {
  it('is not stored when its model is unknown or its message empty', async () => {
    const { chats, model, database } = await testServices();
    expect(() => chats.start('Hello', 'absent', SHORT)).toThrow('no model named "absent"');
    expect(() => chats.start(' \n', model, SHORT)).toThrow('The message is empty');
    expect(database.prepare('SELECT count(*) FROM chats').pluck().get()).toBe(0);
  });

  it('is renamed, deleted mid-reply, and restored after a restart', async () => {
    const services = await testServices();
    const { chats, model } = services;
    const chatId = chats.start('Go on', model, ENDLESS);
    const events = chats.watch(chatId);
    await readUntil(events, isParts);
    expect(() => chats.rename(chatId, ' ')).toThrow('cannot be empty');
    chats.rename(chatId, ' Mine ');
    const content = textOf(lastMessage(services, chatId).parts);
    chats.remove(chatId);
    expect((await events.next()).done).toBe(true);
    expect(chats.list.value).toEqual([]);
    expect(() => chats.watch(chatId)).toThrow('no longer exists');
    await services.close();

    const restarted = await testServices(services.home);
    restarted.chats.restore(chatId);
    expect(restarted.chats.list.value).toMatchObject([{ title: 'Mine' }]);
    expect(lastMessage(restarted, chatId)).toMatchObject({ status: 'stopped', parts: textParts(content) });
  });

  it('is erased at a start, if its day in the Trash ended while Gesso was closed', async () => {
    const services = await testServices();
    const chatId = services.chats.start('Go on', services.model, ENDLESS);
    services.chats.remove(chatId);
    services.database.exec('UPDATE chats SET deleted_at = deleted_at - 25 * 3600 * 1000');
    await services.close();
    const { chats } = await testServices(services.home);
    expect(() => chats.restore(chatId)).toThrow('no longer exists');
  });
});
