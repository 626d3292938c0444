import type { SearchHit } from '../../../contract/search.ts';
import { inTransaction, unsynced, type Database } from '../sqlite/database.ts';
import { parseParts } from './messages.ts';

export interface Match {
  chatId: string;
  messageId: string;
}

export function hasBacklog(database: Database): boolean {
  return database.prepare('SELECT 1 FROM search_entries WHERE pending').get() !== undefined;
}

/** Indexes the oldest `count` of the messages that wait for it. */
export function indexBacklog(database: Database, count: number, termsOf: (text: string) => string): void {
  const waiting = database.prepare<[number], { id: number; parts: string | null }>(
    `SELECT id, (SELECT parts FROM messages WHERE id = message_id) AS parts
     FROM search_entries WHERE pending ORDER BY id LIMIT ?`,
  );
  const insert = database.prepare('INSERT INTO search_index (rowid, terms) VALUES (?, ?)');
  const settle = database.prepare('UPDATE search_entries SET pending = 0 WHERE pending AND id <= ?');
  const index = (): void => {
    const entries = waiting.all(count);
    for (const { id, parts } of entries) insert.run(id, termsOf(searchedText(parts ?? '')));
    settle.run(entries.at(-1)?.id ?? 0);
  };
  // What a power cut undoes here is only queued again.
  unsynced(database, () => inTransaction(database, index));
}

/** The messages with every phrase, newest first. That is the index's own order, so only those taken are read. */
export function matches(database: Database, phrases: string[][]): IterableIterator<Match> {
  const query = phrases.map((terms) => `"${terms.join(' ').replaceAll('"', '""')}"*`).join(' AND ');
  return database
    .prepare<[string], Match>(
      `SELECT chat_id AS chatId, message_id AS messageId
       FROM search_index
       CROSS JOIN search_entries ON search_entries.id = search_index.rowid
       CROSS JOIN messages ON messages.id = message_id
       CROSS JOIN chats ON chats.id = chat_id
       WHERE search_index MATCH ? AND deleted_at IS NULL
       ORDER BY search_index.rowid DESC`,
    )
    .iterate(query);
}

/** Newest first. */
export function readHits(
  database: Database,
  found: Match[],
): (Omit<SearchHit, 'snippet'> & { text: string })[] {
  return database
    .prepare<[string], Omit<SearchHit, 'snippet'> & { parts: string }>(
      `SELECT chat_id AS chatId, title, messages.id AS messageId, iif(role = 'user', role, 'assistant') AS role,
              messages.created_at AS createdAt, parts
       FROM messages JOIN chats ON chats.id = chat_id
       WHERE messages.id IN (SELECT value FROM json_each(?))
       ORDER BY messages.created_at DESC, messages.rowid DESC`,
    )
    .all(JSON.stringify(found.map(({ messageId }) => messageId)))
    .map(({ parts, ...hit }) => ({ ...hit, text: searchedText(parts) }));
}

/** Only what was said and the names of images are searched: not reasoning, files or tool steps. */
function searchedText(json: string): string {
  return parseParts(json)
    .flatMap((part) => (part.type === 'text' ? part.text : part.type === 'image' ? part.name : []))
    .join('\n');
}
