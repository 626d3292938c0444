import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { chatSchema } from '../../contract/chats.ts';
import { textOf, textParts } from '../../contract/parts.ts';
import { resolveSettings } from '../../contract/settings.ts';
import { UserPreferences } from '../../main/settings/preferences.ts';
import { openDatabase } from '../../main/store/format/open.ts';
import { inTransaction } from '../../main/store/sqlite/database.ts';
import { insertChat } from '../../main/store/tables/chats.ts';
import { appendMessage, newMessage, readChat, readMessages } from '../../main/store/tables/messages.ts';
import { purgeWorks, setDeleted } from '../../main/store/tables/works.ts';
import { temporaryHome } from '../support/home.ts';
import { MIGRATIONS } from '../../main/store/format/migrations.ts';

const question = newMessage({ id: 'question', role: 'user', parts: textParts('Où est 😀?') });
const answer = newMessage({
  id: 'answer',
  parentId: 'question',
  role: 'assistant',
  parts: textParts('Here.', 'hm'),
  notices: ['Old turns were left out.'],
  model: 'tiny',
  settings: resolveSettings({ seed: 7, logit_bias: { 3: '-inf' } }),
  usage: { prompt_tokens: 9, cached_tokens: 0, completion_tokens: 2 },
  timings: { prompt_ms: 1.5, decode_ms: 2, sample_ms: 0.1 },
});

function seeded() {
  const database = openDatabase(join(temporaryHome(), 'gesso.db'));
  onTestFinished(() => void database.close());
  insertChat(database, {
    id: 'chat',
    title: 'Title',
    updatedAt: 1,
    systemPrompt: 'Be brief.',
    settings: { top_k: 5 },
  });
  for (const message of [question, answer]) appendMessage(database, 'chat', message);
  return database;
}

describe('a stored chat', () => {
  it('reads back as it was written', () => {
    expect(readChat(seeded(), 'chat')).toEqual({
      id: 'chat',
      title: 'Title',
      updatedAt: answer.createdAt,
      systemPrompt: 'Be brief.',
      settings: { top_k: 5 },
      messages: [question, answer],
    });
  });

  it('shows the branch that ends at its leaf, and keeps the others', () => {
    const database = seeded();
    appendMessage(database, 'chat', { ...answer, id: 'sibling' });
    expect(readChat(database, 'chat')?.messages.map(({ id }) => id)).toEqual(['question', 'sibling']);
    database.exec(`UPDATE chats SET leaf_id = 'answer'`);
    expect(readChat(database, 'chat')?.messages).toEqual([question, answer]);
  });

  it.each([
    [`usage = '{"prompt_tokens":null,"cached_tokens":0,"completion_tokens":2}'`, { usage: null }],
    [`timings = '{"prompt_ms":'`, { timings: null }],
    [`notices = '[1]'`, { notices: [] }],
    [`settings = '[]'`, { settings: null }],
    [`settings = '{"temperature":400,"seed":7,"unheard_of":1}'`, { settings: { seed: 7 } }],
    [`status = 'paused'`, { status: 'complete' }],
    [`role = 'tool'`, {}],
  ])('opens with %s, losing that field alone', (damage, salvaged) => {
    const database = seeded().exec(`UPDATE messages SET ${damage} WHERE id = 'answer'`);
    expect(chatSchema.parse(readChat(database, 'chat')).messages).toEqual([
      question,
      { ...answer, ...salvaged },
    ]);
  });

  it.each([
    `UPDATE chats SET settings = '{'`,
    `UPDATE chats SET settings = '{"top_p":7}'`,
    `UPDATE chats SET leaf_id = NULL`,
    `PRAGMA foreign_keys = OFF; UPDATE chats SET leaf_id = 'gone'`,
    `UPDATE messages SET parent_id = 'answer' WHERE id = 'question'`,
  ])('keeps its messages after %s', (damage) => {
    const chat = chatSchema.parse(readChat(seeded().exec(damage), 'chat'));
    expect(chat.messages.map(({ parts }) => textOf(parts))).toEqual([
      textOf(question.parts),
      textOf(answer.parts),
    ]);
  });

  it('is erased with all its messages, however long, only once its deletion is old enough', () => {
    const database = seeded();
    inTransaction(database, () => {
      for (let index = 0; index < 1500; index++) {
        const parentId = index === 0 ? 'answer' : String(index - 1);
        appendMessage(database, 'chat', newMessage({ id: String(index), parentId, role: 'user' }));
      }
    });
    const count = database.prepare('SELECT count(*) FROM messages').pluck();
    setDeleted(database, 'chats', 'chat', 100);
    purgeWorks(database, 'chats', 100);
    expect(count.get()).toBe(1502);
    purgeWorks(database, 'chats', 101);
    expect(count.get()).toBe(0);
  });
});

describe('preferences', () => {
  it('start at their defaults, and keep the changes of two writers', () => {
    const database = seeded();
    const [one, other] = [new UserPreferences(database), new UserPreferences(database)];
    expect(one.current.value).toEqual({ model: null, load: {} });
    one.update({ model: 'tiny' });
    other.update({ load: { threads: 2 }, model: undefined });
    expect(other.current.value).toEqual({ model: 'tiny', load: { threads: 2 } });
  });

  it('lose only what is damaged', () => {
    const database = seeded().exec(
      `INSERT INTO preferences VALUES ('model', '{'), ('load', '{"threads":0,"gpuLayers":3}'), ('later', '1')`,
    );
    expect(new UserPreferences(database).current.value).toEqual({ model: null, load: { gpuLayers: 3 } });
  });
});

it('migrates any text and reasoning to parts, after the files of the message', () => {
  const path = join(temporaryHome(), 'gesso.db');
  const texts = ['', ' ', '[]', '{"a": 1}', 'a\0b "c" \\ \n 😀'];
  const pairs = texts.flatMap((content) => texts.map((reasoning) => [content, reasoning]));
  const old = openDatabase(path, MIGRATIONS.slice(0, 11)).exec(`
    INSERT INTO chats (id, title, system_prompt, settings, created_at, updated_at) VALUES ('chat', '', '', '{}', 1, 1);
    INSERT INTO attachments VALUES ('file', 'a.txt', 1, NULL, '[]', NULL, 'a')`);
  const insert = old.prepare(
    `INSERT INTO messages (id, chat_id, role, status, notices, created_at, content, reasoning)
     VALUES (?, 'chat', 'user', 'complete', '[]', 1, ?, ?)`,
  );
  pairs.forEach((pair, index) => insert.run(`m${index}`, ...pair));
  old.exec(`INSERT INTO message_attachments SELECT id, 0, 'file' FROM messages`).close();

  const database = openDatabase(path);
  onTestFinished(() => void database.close());
  const file = { type: 'file', id: 'file', name: 'a.txt', bytes: 1, pages: null, notes: [] };
  expect(readMessages(database, 'chat').map(({ parts }) => parts)).toEqual(
    pairs.map(([content, reasoning]) => [file, ...textParts(content, reasoning)]),
  );
});

it('shows parts that are no longer JSON as they stand, and leaves out only a part that is bad', () => {
  const database = seeded();
  const read = (json: string) => {
    database.prepare('UPDATE messages SET parts = ?').run(json);
    return readMessages(database, 'chat')[0].parts;
  };
  expect(read('[{"type":"text","text":"Wor')).toEqual(textParts('[{"type":"text","text":"Wor'));
  expect(read('[{"type":"text"},{"type":"text","text":"Kept"}]')).toEqual(textParts('Kept'));
});
