import type { Message } from '../../../contract/chats.ts';
import { statement, type Database } from '../sqlite/database.ts';
import type { ChatTree } from './chat-trees.ts';

/** How a stored chat stands, deleted or not. The flags are SQLite's, 0 or 1. */
interface Standing {
  updatedAt: number;
  leafId: string | null;
  deleted: number;
  busy: number;
}

export function readStanding(database: Database, chatId: string): Standing | undefined {
  return statement(
    database,
    `SELECT updated_at AS updatedAt, leaf_id AS leafId, deleted_at NOT NULL AS deleted,
            EXISTS (SELECT 1 FROM messages WHERE id = leaf_id AND status = 'streaming') AS busy
     FROM chats WHERE id = ?`,
  ).get(chatId) as Standing | undefined;
}

export function chatOfMessage(database: Database, messageId: string): string | undefined {
  const query = statement(database, 'SELECT chat_id FROM messages WHERE id = ?');
  return query.pluck().get(messageId) as string | undefined;
}

type Words = Pick<Message, 'content' | 'reasoning'>;

export function readWords(database: Database, messageId: string): Words | undefined {
  const query = statement(database, 'SELECT content, reasoning FROM messages WHERE id = ?');
  return query.get(messageId) as Words | undefined;
}

export function moveLeaf(database: Database, { id, leafId, updatedAt }: ChatTree): void {
  statement(database, 'UPDATE chats SET leaf_id = ?, updated_at = ? WHERE id = ?').run(leafId, updatedAt, id);
}
