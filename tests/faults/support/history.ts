import { randomUUID } from 'node:crypto';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { textOf } from '../../../contract/parts.ts';
import { MIGRATIONS } from '../../../main/store/format/migrations.ts';
import { openDatabase } from '../../../main/store/format/open.ts';
import { inTransaction, type Database } from '../../../main/store/sqlite/database.ts';
import { indexBacklog } from '../../../main/store/tables/search.ts';
import { temporaryHome } from '../../support/home.ts';
import { parseParts } from '../../../main/store/tables/messages.ts';
import { readColumns } from '../../../main/store/sqlite/schema.ts';

const WORDS = ['linen', 'chalk', 'glue', 'panel', 'naïve', '日本語', 'brush', 'ground', 'size', 'oak', '😀'];

/** Stores a chat in a database of any format. Its texts take turns, from the user on. */
export function addChat(database: Database, title: string, texts: string[], id: string = randomUUID()) {
  inTransaction(database, () => {
    database
      .prepare(
        `INSERT INTO chats (id, title, system_prompt, settings, created_at, updated_at) VALUES (?, ?, '', '{}', 1, 1)`,
      )
      .run(id, title);
    addMessages(database, id, texts);
  });
  return id;
}

export function addMessages(database: Database, chatId: string, texts: string[]) {
  const [columns, values] = readColumns(database, 'messages').some(({ name }) => name === 'parts')
    ? ['parts', `json_array(json_object('type', 'text', 'text', :text))`]
    : ['reasoning, content', `'', :text`];
  const insert = database.prepare(
    `INSERT INTO messages (id, chat_id, parent_id, role, status, notices, created_at, ${columns})
     SELECT :id, id, leaf_id, iif(updated_at % 2, 'user', 'assistant'), 'complete', '[]', updated_at + 1, ${values}
     FROM chats WHERE id = :chatId`,
  );
  const advance = database.prepare(
    'UPDATE chats SET leaf_id = :id, updated_at = updated_at + 1 WHERE id = :chatId',
  );
  const turn = database.prepare('SELECT updated_at FROM chats WHERE id = ?').pluck();
  for (const text of texts) {
    const fields = { id: `${chatId}/${turn.get(chatId)}`, chatId, text };
    insert.run(fields);
    advance.run(fields);
  }
}

/** The rows of a database of any format, each with its text. */
export function messagesIn(database: Database) {
  const rows = database.prepare('SELECT * FROM messages ORDER BY rowid').all();
  return rows.map((row) => ({ ...row, text: row.content ?? textOf(parseParts(row.parts)) }));
}

/** The title and texts of every chat, by its id, with the branch followed from its end as the app follows it. */
export function chatsIn(database: Database) {
  const messages = new Map(messagesIn(database).map((row) => [row.id, row]));
  const textsTo = (id: string) => {
    const message = messages.get(id);
    return message ? [...textsTo(message.parent_id), message.text] : [];
  };
  const chats = database.prepare('SELECT id, title, leaf_id FROM chats').all();
  return new Map(chats.map(({ id, title, leaf_id }) => [id, { title, texts: textsTo(leaf_id) }]));
}

/**
 * A database of `count` chats, the same each time, with long messages, a search index and free pages. `pages` is what
 * SQLite's own dbstat says of it, with the chats whose rows each page holds.
 */
export function history(count: number, format = MIGRATIONS.length) {
  const path = join(temporaryHome(), 'gesso.db');
  const database = openDatabase(path, MIGRATIONS.slice(0, format));
  const text = (seed: number) => {
    const length = seed % 23 === 0 ? 700 + (seed % 1900) : 5 + (seed % 60);
    return `${seed} ${Array.from({ length }, (_, index) => WORDS[(seed + index * index) % WORDS.length]).join(' ')}`;
  };
  inTransaction(database, () => {
    for (let chat = 0; chat < count; chat++)
      addChat(
        database,
        `Chat ${chat}`,
        [0, 1].map((turn) => text(chat * 7 + turn)),
        `chat-${chat}`,
      );
    // Chats that were taken up again lie on several pages.
    for (let chat = 0; chat < count; chat += 3)
      addMessages(
        database,
        `chat-${chat}`,
        [2, 3].map((turn) => text(chat * 7 + turn)),
      );
    addChat(database, 'Erased', Array(12).fill('Erased text. '.repeat(200)), 'erased');
  });
  if (format >= 13) indexBacklog(database, count * 4, (terms) => terms);
  else if (format >= 8)
    database.exec(`
      INSERT INTO search_index (rowid, terms)
        SELECT search_entries.id, content FROM search_entries JOIN messages ON messages.id = message_id;
      UPDATE search_entries SET pending = 0`);
  // The first release left what it deleted in the free pages.
  database.pragma(`secure_delete = ${format > 7}`);
  database.exec(`DELETE FROM chats WHERE id = 'erased'`);
  const [chats, pages] = [chatsIn(database), pagesOf(database)];
  database.close();
  const copy = () => {
    const home = temporaryHome();
    copyFileSync(path, join(home, 'gesso.db'));
    return home;
  };
  return { chats, pages, copy };
}

function pagesOf(database: Database) {
  const all = database
    .prepare('SELECT name, path, pageno, pagetype, ncell FROM dbstat ORDER BY name, path')
    .all();
  const owners = {
    chats: database.prepare('SELECT id FROM chats ORDER BY rowid').pluck().all(),
    messages: database.prepare('SELECT chat_id FROM messages ORDER BY rowid').pluck().all(),
  };
  // dbstat lists a table's leaves in the order of their rows, each followed by the overflow pages of its cells.
  let onLeaf = [];
  const pages = all.map(({ name, path, pageno, pagetype, ncell }) => {
    if (pagetype === 'leaf') onLeaf = owners[name]?.splice(0, ncell) ?? [];
    const cell = pagetype === 'overflow' && parseInt(/(\w+)\+\w+$/.exec(path)[1], 16);
    const chats = pagetype === 'internal' ? [] : pagetype === 'leaf' ? onLeaf : onLeaf.slice(cell, cell + 1);
    return { number: pageno, name, type: pagetype, chats };
  });
  const used = new Map(pages.map((page) => [page.number, page]));
  return Array.from(
    { length: database.pragma('page_count', { simple: true }) },
    (_, index) => used.get(index + 1) ?? { number: index + 1, name: 'freelist', type: 'free', chats: [] },
  );
}
