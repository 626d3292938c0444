import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { PAGE_SIZE } from '../../../contract/chats.ts';
import { textOf, textParts } from '../../../contract/parts.ts';
import { readTree } from '../../../main/store/tables/chat-trees.ts';
import { listChanges } from '../../../main/workspace/works/works.ts';
import { wholeLists } from '../../../renderer/state/chat-list.ts';
import { openHome } from '../../faults/support/fixtures.ts';
import { assistant, user } from '../../support/engine.ts';
import { temporaryHome } from '../../support/home.ts';
import { ENDLESS, finishedReply, SHORT, testServices } from '../../support/services.ts';
import { pagedChat, storeChat } from './support.ts';

/** Services whose replies are over at once, for tests of the tree alone. */
async function withoutReplies() {
  const services = await testServices();
  const requests = [];
  services.engine.generate = async function* (_model, request) {
    requests.push(request);
    yield* [];
  };
  return { ...services, requests };
}

describe('another version of a message', () => {
  it('is drafted from the replies on other branches of its own chat, its earlier version first', async () => {
    const services = await withoutReplies();
    const { chats, model, requests } = services;
    storeChat(services.database, ['Elsewhere', 'Of another chat']);
    const { id: chatId } = storeChat(services.database, ['One', 'First', 'Two', 'Second', 'Three', 'Third']);
    chats.regenerate(chatId, chats.get(chatId).messages[3].id, model);
    await finishedReply(services, chatId);
    expect(requests.map(({ predictions }) => predictions)).toEqual([['Second', 'Third']]);
  });

  it('is written from the history before it, and leaves the original whole', async () => {
    const services = await testServices();
    const { chats, model } = services;
    const chatId = chats.start('One', model, SHORT);
    const first = await finishedReply(services, chatId);
    chats.send(chatId, 'Two', model);
    await finishedReply(services, chatId);
    const original = chats.get(chatId).messages;

    const id = chats.regenerate(chatId, first.id, model);
    expect(await finishedReply(services, chatId)).toMatchObject({
      id,
      parts: textParts(textOf(first.parts)),
      usage: { prompt_tokens: first.usage.prompt_tokens },
    });
    expect((await pagedChat(chats, chatId)).messages.map(({ versions }) => versions)).toEqual([
      undefined,
      [first.id, id],
    ]);

    chats.edit(chatId, original[0].id, 'One more', model);
    const answer = await finishedReply(services, chatId);
    expect(answer.usage.prompt_tokens).toBeGreaterThan(first.usage.prompt_tokens);
    expect(chats.get(chatId).messages).toMatchObject([
      { parts: textParts('One more'), parentId: null },
      { id: answer.id },
    ]);

    chats.show(chatId, first.id);
    expect(chats.get(chatId).messages).toEqual(original);
  });

  it('reads as the model’s own when the user wrote it, and is continued from its very end', async () => {
    const { chats, model, database, requests } = await withoutReplies();
    const { id: chatId, messages } = storeChat(database, [
      'Q',
      { parts: textParts('A', 'hm'), model },
      'Later',
      'B',
    ]);
    const edited = chats.edit(chatId, messages[1].id, 'Mine');
    expect(requests).toEqual([]);
    expect(chats.get(chatId).messages).toMatchObject([
      {},
      { parts: textParts('Mine', 'hm'), edited: true, model: null },
    ]);

    chats.continue(chatId, edited, model);
    chats.stop(chatId);
    chats.send(chatId, 'Next', model);
    expect(requests).toMatchObject([
      { messages: [user('Q')], replyPrefix: { parts: textParts('Mine', 'hm') }, owner: chatId },
      { messages: [user('Q'), assistant('Mine'), user('Next')] },
    ]);
  });

  it('is refused, with nothing changed, if it is empty, in another chat, or a reply is being written', async () => {
    const { chats, model, database } = await withoutReplies();
    const { id: chatId, messages } = storeChat(database, ['Q', 'A']);
    const [question, answer] = messages.map(({ id }) => id);
    const other = storeChat(database, ['Elsewhere', 'Too']).messages[1].id;
    const before = readTree(database, chatId);
    expect(() => chats.edit(chatId, question, ' ', model)).toThrow('message is empty');
    expect(() => chats.edit(chatId, answer, '\n')).toThrow('reply is empty');
    expect(() => chats.edit(chatId, question, 'New')).toThrow('no model to answer');
    expect(() => chats.edit(chatId, question, 'New', 'absent')).toThrow('no model named');
    expect(() => chats.continue(chatId, question, model)).toThrow('Only a reply');
    expect(() => chats.regenerate(chatId, other, model)).toThrow('no longer exists');
    expect(() => chats.show(chatId, other)).toThrow('no longer exists');
    expect(readTree(database, chatId)).toEqual(before);

    chats.configure(chatId, ENDLESS);
    chats.regenerate(chatId, answer, model);
    expect(() => chats.show(chatId, answer)).toThrow('still being written');
    expect(() => chats.edit(chatId, answer, 'New')).toThrow('still being written');
    expect(chats.show(chatId, question)).toBe(0);
    expect(readTree(database, chatId).messages).toHaveLength(3);
  });
});

it('comes back to each branch where it was last left, however the user moves', async () => {
  const { chats, model, database } = await withoutReplies();
  const moves = fc.array(fc.tuple(fc.constantFrom('send', 'edit', 'show', 'show'), fc.nat()), {
    minLength: 12,
    maxLength: 16,
  });
  const property = fc.property(moves, (steps) => {
    const { id: chatId } = storeChat(database, ['Q', 'A']);
    const branch = () => chats.get(chatId).messages.map(({ id }) => id);
    const seen = [branch()];
    for (const [move, pick] of steps) {
      const known = [...new Set(seen.flat())];
      const target = known[pick % known.length];
      if (move === 'send') chats.send(chatId, 'More', model);
      else if (move === 'edit') chats.edit(chatId, target, 'Other', model);
      else {
        const expected = seen.findLast((ids) => ids.includes(target));
        expect(chats.show(chatId, target)).toBe(expected.indexOf(target));
        expect(branch()).toEqual(expected);
      }
      chats.stop(chatId);
      seen.push(branch());
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
});

it.each([1, 19, 20, 21, 45])(
  'sends %i messages as an end and pages that make up the whole',
  async (length) => {
    const { chats, database } = openHome(temporaryHome());
    const { id, messages } = storeChat(
      database,
      Array.from({ length }, (_, index) => String(index)),
    );
    const paged = await pagedChat(chats, id);
    expect(paged.messages.length).toBeLessThan(2 * PAGE_SIZE);
    expect([...paged.earlierPages.flatMap((lastId) => chats.page(id, lastId)), ...paged.messages]).toEqual(
      messages,
    );
  },
);

it('sends only what changed in the list, from which the page has the same list', async () => {
  const { chats, database } = openHome(temporaryHome());
  const [one, two] = ['One', 'Two', 'Three'].map((text) => storeChat(database, [text]).id);
  chats.refresh();
  const changes = listChanges(chats.list.watch());
  const mirror = wholeLists(listChanges(chats.list.watch()));
  const steps = [
    [() => undefined, { whole: true, changed: [{}, {}, {}] }],
    [() => chats.pin(one, true), { whole: false, changed: [{ id: one, pinned: true }], removed: [] }],
    [() => chats.rename(two, 'Mine'), { changed: [{ id: two, title: 'Mine' }] }],
    [() => chats.remove(one), { changed: [], removed: [one] }],
    [() => chats.restore(one), { changed: [{ id: one, pinned: true }], removed: [] }],
  ];
  for (const [act, change] of steps) {
    act();
    expect((await changes.next()).value).toMatchObject(change);
    expect((await mirror.next()).value).toEqual(chats.list.value);
  }
});

it('retitles a chat as its subject appears or is edited, until the user has named it', async () => {
  const { chats, model } = await withoutReplies();
  const chatId = chats.start('Hi!', model, SHORT);
  const titleAfter = (act) => {
    act();
    chats.stop(chatId);
    return chats.get(chatId).title;
  };
  const editFirst = (text) => () => chats.edit(chatId, chats.get(chatId).messages[0].id, text, model);
  expect(titleAfter(() => undefined)).toBe('Hi!');
  expect(titleAfter(() => chats.send(chatId, 'Can you explain gesso?', model))).toBe('Explain gesso');
  expect(titleAfter(() => chats.send(chatId, 'And oil?', model))).toBe('Explain gesso');
  expect(titleAfter(editFirst('What is tempera?'))).toBe('What is tempera?');
  chats.rename(chatId, 'Mine');
  expect(titleAfter(editFirst('What is fresco?'))).toBe('Mine');
});

it('counts the context with a loaded model, up to its length, and loads none to do so', async () => {
  const services = await testServices();
  const { chats, model, engine, database, preferences } = services;
  preferences.update({ load: { contextLength: 256 } });
  const usage = { prompt_tokens: 30, cached_tokens: 0, completion_tokens: 4 };
  const { id } = storeChat(database, ['Hello', { parts: textParts('Hi'), usage }]);
  expect(await chats.context(id, model)).toEqual({ tokens: 34, capacity: null, counted: false });
  expect(engine.residency.value.models).toEqual([]);

  await engine.load(services.chooseModel(model));
  const { tokens: before } = await chats.context(id, model);
  chats.configure(id, { ...SHORT, systemPrompt: 'Be brief.' });
  const counted = await chats.context(id, model);
  expect(counted).toMatchObject({ capacity: 256, counted: true });
  expect(counted.tokens).toBeGreaterThan(before);
  const asked = storeChat(database, ['How long is this?']).id;
  const { tokens } = await chats.context(asked, model);
  chats.configure(asked, SHORT);
  chats.retry(asked, model);
  expect((await finishedReply(services, asked)).usage.prompt_tokens).toBe(tokens);

  const long = storeChat(database, Array(200).fill('Many words. '.repeat(5)));
  expect(await chats.context(long.id, model)).toEqual({ tokens: 256, capacity: 256, counted: true });
});
