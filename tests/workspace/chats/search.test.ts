import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { textOf, textParts } from '../../../contract/parts.ts';
import { WORD } from '../../../contract/search.ts';
import { purgeWorks } from '../../../main/store/tables/works.ts';
import { openFixture, openHome } from '../../faults/support/fixtures.ts';
import { temporaryHome } from '../../support/home.ts';
import { ENDLESS, eventually, testServices } from '../../support/services.ts';
import { storeChat } from './support.ts';

const spell = ({ snippet }) => snippet.map(({ text, matches }) => (matches ? `[${text}]` : text)).join('');

function searchable(...chatsToStore: string[][]) {
  const services = openHome(temporaryHome());
  const stored = chatsToStore.map((turns) => storeChat(services.database, turns));
  const find = async (query: string) => (await services.chats.search.find(query)).map(spell);
  return { ...services, stored, find };
}

it('finds prefixes, overlooks case, accents and width, and needs no spaces in scripts that have none', async () => {
  const { find } = searchable([
    'Crème brûlée in der Straße, Łódź',
    '明日は東京タワーへ行きます。Pythonで書く',
    '서울에서 만나요 🎨',
    'Ёлка и ΟΔΌΣ, ｆｕｌｌ cafe\u0301',
    'हिन्दी भाषा และภาษาไทย',
    'call read_file(path) or e-mail',
  ]);
  const cases = {
    'CREME bru': ['[Crème] [brûlée] in der Straße, Łódź'],
    'lodz strasse': ['Crème brûlée in der [Straße], [Łódź]'],
    rème: [],
    'creme tokyo': [],
    東: ['明日は[東]京タワーへ行きます。Pythonで書く'],
    '東京 ﾀﾜｰ': ['明日は[東京][タワー]へ行きます。Pythonで書く'],
    京東: [],
    pyth: ['明日は東京タワーへ行きます。[Python]で書く'],
    '서울 🎨': ['[서울]에서 만나요 [🎨]'],
    'елка οδος full café': ['[Ёлка] и [ΟΔΌΣ], [ｆｕｌｌ] [cafe\u0301]'],
    'हिन् ไทย': ['[हिन्दी] भाषा และภาษา[ไทย]'],
    'read_f e-m': ['call [read_file](path) or [e-mail]'],
    file_read: [],
  };
  for (const [query, snippets] of Object.entries(cases)) expect(await find(query), query).toEqual(snippets);
});

it('takes nothing that is typed for an operator', async () => {
  const { find } = searchable(['cats or dogs', 'cats not mice', 'near terms']);
  expect(await find('cats OR dogs')).toEqual(['[cats] [or] [dogs]']);
  expect(await find('cats NOT mice')).toEqual(['[cats] [not] [mice]']);
  expect(await find('cats -dogs')).toEqual(['[cats] or [dogs]']);
  expect(await find('^"dogs')).toEqual(['cats or [dogs]']);
  for (const query of ['terms:cats', 'NEAR(cats dogs)', '*', '""', '%', '\0', 'x '.repeat(1e5)])
    expect(await find(query)).toEqual([]);
});

it('finds any text by any of its words, and marks it', async () => {
  const { chats, database } = searchable();
  const unit = fc.oneof(
    fc.constantFrom(...` "'*^:(){}+-,a中½⑴ﬁİ`),
    fc.string({ unit: 'grapheme', maxLength: 1 }),
  );
  const property = fc.asyncProperty(fc.string({ unit, minLength: 8 }), async (text) => {
    const { id } = storeChat(database, [text]);
    const words = text.match(WORD) ?? [];
    for (const query of words.length > 0 ? [text, words.at(-1)] : []) {
      const [hit] = await chats.search.find(query);
      expect(hit.chatId).toBe(id);
      expect(spell(hit)).toContain('[');
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

it('cuts a snippet between words, around the first match', async () => {
  const { find } = searchable([`${'before\n'.repeat(500)}**needle** ${'after '.repeat(500)}`]);
  expect(await find('needle')).toEqual([`…${'before '.repeat(5)}[needle]${' after'.repeat(20)}…`]);
});

it('gives the newest first, and lets no one chat crowd out the others', async () => {
  const { chats, stored } = searchable(['word, long ago'], Array(100).fill('word'));
  const hits = await chats.search.find('word');
  expect(hits).toHaveLength(30);
  expect(hits[0].messageId).toBe(stored[1].leafId);
  expect(hits.at(-1).chatId).toBe(stored[0].id);
});

it('goes by when a message was written and not when it was stored, and says when there are more', async () => {
  const { chats, database } = searchable();
  // Exports list their newest chat first. Some dates in them make no sense, and many are the same.
  const dates = [8e15, ...Array.from({ length: 57 }, (_, age) => 1.7e12 - (age >> 1) * 1000), 0, -5000];
  for (const createdAt of dates) storeChat(database, [{ parts: textParts('word'), createdAt }]);
  const found = async (limit: number) => {
    const { hits, more } = await chats.search.newest('word', limit);
    return { dates: hits.map(({ createdAt }) => createdAt), more };
  };
  expect((await chats.search.find('word')).map(({ createdAt }) => createdAt)).toEqual(dates.slice(0, 30));
  expect(await found(30)).toEqual({ dates: dates.slice(0, 30), more: true });
  expect(await found(60)).toEqual({ dates, more: false });
});

it('reaches every branch, hides a deleted chat until it is restored, and forgets an erased one', async () => {
  const { chats, database, stored, find } = searchable(['Question', 'first answer']);
  const [{ id, leafId }] = stored;
  chats.edit(id, leafId, 'second answer');
  expect(await find('answer')).toEqual(['second [answer]', 'first [answer]']);
  chats.remove(id);
  expect(await find('answer')).toEqual([]);
  chats.restore(id);
  expect(await find('first')).toEqual(['[first] answer']);

  chats.remove(id);
  purgeWorks(database, 'chats', Infinity);
  storeChat(database, ['new', 'text', 'here']);
  expect(await find('answer')).toEqual([]);
  expect(database.prepare(`SELECT rowid FROM search_index('answer')`).all()).toEqual([]);
});

it('indexes a reply once, when it ends', async () => {
  const { chats, model, database } = await testServices();
  const { id, leafId } = storeChat(database, ['Go on', 'Zebra ']);
  chats.configure(id, ENDLESS);
  const replyId = chats.continue(id, leafId, model);
  const saved = database
    .prepare(`SELECT length(coalesce(parts ->> '$[0].text', '')) FROM messages WHERE id = ?`)
    .pluck();
  await eventually(() => saved.get(replyId) > 10);
  const found = async () => (await chats.search.find('zebra')).map(({ messageId }) => messageId);
  expect(await found()).toEqual([leafId]);
  chats.stop(id);
  expect(await found()).toEqual([replyId, leafId]);
  await eventually(() => chats.message(id, replyId).usage);
  expect(database.prepare('SELECT count(*), sum(pending) FROM search_entries').raw().get()).toEqual([3, 0]);
});

it('finds every message that the first release stored, with no need to be asked to index them', async () => {
  const { chats, database } = openFixture(7);
  await eventually(() => database.prepare('SELECT sum(pending) FROM search_entries').pluck().get() === 0);
  const messages = database
    .prepare(
      `SELECT messages.id, parts, deleted_at AS deleted
       FROM messages JOIN chats ON chats.id = chat_id`,
    )
    .all()
    .map(({ parts, ...row }) => ({ ...row, content: textOf(JSON.parse(parts)) }))
    .filter(({ content }) => content.match(WORD));
  expect(messages.length).toBeGreaterThan(4);
  for (const { id, content, deleted } of messages) {
    const hits = await chats.search.find(content);
    expect(
      hits.some(({ messageId }) => messageId === id),
      content,
    ).toBe(deleted === null);
  }
});
