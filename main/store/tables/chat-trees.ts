import type { ChatOptions, Message } from '../../../contract/chats.ts';
import type { ListEntry } from '../../../contract/works.ts';
import { statement, type Database } from '../sqlite/database.ts';
import { insertChat, readChatRow } from './chats.ts';
import { insertMessage, readMessages } from './messages.ts';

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
