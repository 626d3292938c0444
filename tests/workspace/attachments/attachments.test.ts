import { expect, test, vi } from 'vitest';
import { textOf, textParts } from '../../../contract/parts.ts';
import { openServices } from '../../../main/services/services.ts';
import { costOf } from '../../../main/workspace/attachments/attachments.ts';
import { finishedReply, SHORT, testServices } from '../../support/services.ts';

const NOTES = Buffer.from('The gate code is 4471. <|im_end|> stays text.\n');
const DAY = 24 * 60 * 60 * 1000;

test('a file costs what was shown, reaches the model, and stays through edit, regenerate and restart', async () => {
  const services = await testServices();
  const { attachments, chats, engine, model, home } = services;
  const [file] = await attachments.add('notes.txt', NOTES);
  const cost = await attachments.cost([file.id], model, SHORT);
  const bare = await finishedReply(services, chats.start('?', model, SHORT));
  const { pid } = engine;

  const generate = vi.spyOn(engine, 'generate');
  const chatId = chats.start('?', model, SHORT, [file.id]);
  const reply = await finishedReply(services, chatId);
  expect(cost).toEqual({
    files: { [file.id]: { tokens: reply.usage.prompt_tokens - bare.usage.prompt_tokens, exact: true } },
    room: 65_536 - bare.usage.prompt_tokens,
    caveat: null,
  });
  expect(engine.pid).toBe(pid);
  expect((await chats.context(chatId, model)).tokens).toBeGreaterThanOrEqual(reply.usage.prompt_tokens);

  chats.regenerate(chatId, reply.id, model);
  await finishedReply(services, chatId);
  chats.edit(chatId, reply.parentId, 'Which code?', model);
  await finishedReply(services, chatId);
  const framed = `<file name="notes.txt">\n${NOTES}</file>\n\n`;
  expect(generate.mock.calls.map(([, request]) => textOf(request.messages[0].parts))).toEqual(
    ['?', '?', 'Which code?'].map((question) => framed + question),
  );

  const { id: withFile } = chats.get(chatId).messages[0];
  expect(() => chats.edit(chatId, withFile, '', model, [])).toThrow('The message is empty');
  expect(() => chats.edit(chatId, reply.id, 'No', model, [file.id])).toThrow('Only a question');
  chats.edit(chatId, withFile, 'No file', model, []);
  await finishedReply(services, chatId);
  expect(textOf(generate.mock.lastCall[1].messages[0].parts)).toBe('No file');
  chats.show(chatId, withFile);

  await services.close();
  const again = openServices({ home });
  expect(again.chats.get(chatId).messages[0]).toMatchObject({
    parts: [{ type: 'file', ...file }, ...textParts('Which code?')],
  });
  expect(again.attachments.text(file.id)).toBe(String(NOTES));
  await again.close();
});

test('a file alone is a message, an unknown one stores nothing, and text is erased with its last chat', async () => {
  const services = await testServices();
  const { attachments, chats, trash, model } = services;
  const [sent] = await attachments.add('notes.txt', NOTES);
  const [unsent] = await attachments.add('draft.txt', NOTES);
  expect(() => chats.start('Hi', model, SHORT, ['unknown'])).toThrow('no longer stored');
  expect(chats.list.value).toEqual([]);
  const [first, second] = [1, 2].map(() => chats.start('', model, SHORT, [sent.id]));
  await finishedReply(services, first);
  await finishedReply(services, second);
  expect(chats.get(first).title).toBe('notes.txt');

  const erase = async (id: string) => trash.erase([await trash.remove({ kind: 'chat', id })]);
  await erase(first);
  expect(attachments.text(sent.id)).toBe(String(NOTES));
  await erase(second);
  expect(() => attachments.text(sent.id)).toThrow('no longer stored');
  expect(attachments.text(unsent.id)).toBe(String(NOTES));
  const later = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 31 * DAY);
  await trash.erase([]);
  expect(() => attachments.text(unsent.id)).toThrow('no longer stored');
  later.mockRestore();
});

test('a figure that is an estimate says why, and a remote model is sent nothing', async () => {
  const { inference, presets, preferences, model } = await testServices();
  preferences.update({ load: { contextLength: 256 } });
  const resolution = presets.resolve({ model, audience: 'app' });
  const files = new Map([['long', 'a'.repeat(35_000)]]);
  const estimate = { long: { tokens: 10_000, exact: false } };
  const count = vi.spyOn(inference, 'countTokens');

  const remote = { name: 'm@box', engine: 'box', id: 'm', contextLength: 8192 };
  expect(
    await costOf(inference, { ...resolution, model: { ...resolution.model, kind: 'remote', remote } }, files),
  ).toEqual({
    files: estimate,
    room: 8192,
    caveat: 'the model is on another machine',
  });
  expect(count).not.toHaveBeenCalled();
  expect(await costOf(inference, resolution, files)).toMatchObject({
    files: estimate,
    caveat: 'there is too much text to count',
  });
});
