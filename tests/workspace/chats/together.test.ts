import { expect, onTestFinished, test } from 'vitest';
import { textOf } from '../../../contract/parts.ts';
import { openServices } from '../../../main/services/services.ts';
import { readTree } from '../../../main/store/tables/chat-trees.ts';
import { emptyApp, joined } from '../exchange/support.ts';
import { onlyLetters } from '../../engine/support/batcher.ts';
import { fixtureHome } from '../../faults/support/fixtures.ts';
import { ENDLESS, finishedReply, testServices } from '../../support/services.ts';

const settings = { seed: 3, reproducible: false, max_tokens: 12, ...onlyLetters('abcd') };

test('a chat of the first release takes a file and a branch from a token, and moves to another computer', async () => {
  const here = await testServices(fixtureHome(7));
  const { attachments, chatFiles, chats, database, model, traces } = here;
  const { id: chatId } = chats.list.value.find(({ title }) => title === 'Branches, and a stop');
  const released = readTree(database, chatId).messages;
  chats.configure(chatId, { preset: null, systemPrompt: '', settings });

  const [file] = await attachments.add('notes.txt', Buffer.from('The gate code is 4471.'));
  chats.edit(chatId, released[0].id, 'Which code?', model, [file.id]);
  const first = await finishedReply(here, chatId);
  const place = { chatId, messageId: first.id, index: 5 };
  const { token, alternatives } = traces.step(place);
  traces.branch(place, alternatives.find((other) => other.token !== token && /^\w$/.test(other.text)).token);
  const branch = await finishedReply(here, chatId);
  expect(branch.usage.prompt_tokens).toBe(first.usage.prompt_tokens + 6);
  expect(chats.get(chatId).title).toBe('Branches, and a stop');
  expect(readTree(database, chatId).messages.slice(0, -3)).toEqual(released);

  const there = emptyApp();
  expect(await there.take(await joined(chatFiles.export(chatId, 'json')))).toMatchObject({ added: 1 });
  expect(readTree(there.database, chatId)).toEqual(readTree(database, chatId));
  expect(there.attachments.text(file.id)).toBe('The gate code is 4471.');
  expect(await there.chats.search.find(textOf(branch.parts))).toMatchObject([{ messageId: branch.id }]);
  expect(there.traces.overview({ chatId, messageId: branch.id }).absence).toMatch(/imported/);

  const neighbour = openServices({ home: here.home });
  onTestFinished(neighbour.close);
  chats.configure(chatId, ENDLESS);
  chats.continue(chatId, branch.id, model);
  for (const change of [
    () => neighbour.chats.show(chatId, first.id),
    () => neighbour.chats.edit(chatId, first.id, 'Mine'),
    () => neighbour.traces.branch(place, token),
    () => neighbour.chats.remove(chatId),
  ]) {
    expect(change).toThrow('Another Gesso process');
  }
  chats.stop(chatId);
  expect(await neighbour.chats.search.find(textOf(branch.parts))).toHaveLength(2);
});
