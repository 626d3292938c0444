import { randomUUID } from 'node:crypto';
import { textParts } from '../../../contract/parts.ts';
import { inTransaction } from '../../../main/store/sqlite/database.ts';
import { insertTree } from '../../../main/store/tables/chat-trees.ts';
import { newMessage } from '../../../main/store/tables/messages.ts';

let clock = Date.now() - 3_600_000;

/** Stores a chat whose messages take turns, from the user on. Each is a text, or the fields of a message. */
export function storeChat(database, turns, title = 'A chat') {
  const messages = [];
  for (const [index, turn] of turns.entries()) {
    const fields = typeof turn === 'string' ? { parts: textParts(turn) } : turn;
    const role = index % 2 === 0 ? 'user' : 'assistant';
    messages.push(newMessage({ role, parentId: messages.at(-1)?.id ?? null, createdAt: ++clock, ...fields }));
  }
  const summary = { id: randomUUID(), title, createdAt: clock, updatedAt: clock };
  const tree = { ...summary, systemPrompt: '', settings: {}, leafId: messages.at(-1).id, messages };
  inTransaction(database, () => insertTree(database, tree));
  return tree;
}

/** The chat as the page is first sent it. */
export async function pagedChat(chats, chatId) {
  const events = chats.watch(chatId, undefined, true);
  const { value } = await events.next();
  await events.return();
  return value.chat;
}
