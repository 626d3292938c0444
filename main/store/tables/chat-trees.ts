import type { ChatOptions, Message } from '../../../contract/chats.ts';
import type { Part } from '../../../contract/parts.ts';
import type { ListEntry } from '../../../contract/works.ts';
import { statement, type Database } from '../sqlite/database.ts';
import { insertChat, readChatRow } from './chats.ts';
import { insertMessage, parseParts, readMessages } from './messages.ts';

/** A chat with every one of its branches. */
export interface ChatTree extends ListEntry, ChatOptions {
  createdAt: number;
  /** The end of the branch on show. */
  leafId: string | null;
  /** Parents before their children, and siblings oldest first. */
  messages: Message[];
}

/** Undefined if the chat is unknown or deleted. */
export function readTree(database: Database, id: string): ChatTree | undefined {
  const row = readChatRow(database, id);
  return row && { ...row, messages: readMessages(database, id) };
}

/** Call it inside a transaction. */
export function insertTree(database: Database, { messages, ...chat }: ChatTree): void {
  insertChat(database, chat);
  for (const message of messages) insertMessage(database, chat.id, message);
  statement(database, 'UPDATE chats SET leaf_id = ?, created_at = ?, pinned = ? WHERE id = ?').run(
    chat.leafId,
    chat.createdAt,
    Number(chat.pinned ?? false),
    chat.id,
  );
}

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

/** A message's parts, less its files, even in a deleted chat. */
export function readParts(database: Database, messageId: string): Part[] | undefined {
  const json = statement(database, 'SELECT parts FROM messages WHERE id = ?').pluck().get(messageId);
  return typeof json === 'string' ? parseParts(json) : undefined;
}

export function moveLeaf(database: Database, { id, leafId, updatedAt }: ChatTree): void {
  statement(database, 'UPDATE chats SET leaf_id = ?, updated_at = ? WHERE id = ?').run(leafId, updatedAt, id);
}
