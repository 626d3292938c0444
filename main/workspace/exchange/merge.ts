import { setTimeout as sleep } from 'node:timers/promises';
import type { Message } from '../../../contract/chats.ts';
import { isProse, partsOf, textOf, type Part } from '../../../contract/parts.ts';
import { inTransaction, type Database } from '../../store/sqlite/database.ts';
import { insertAttachment } from '../../store/tables/attachments.ts';
import { leaveBranch } from '../../store/tables/branches.ts';
import {
  chatOfMessage,
  insertTree,
  moveLeaf,
  readParts,
  readStanding,
  type ChatTree,
} from '../../store/tables/chat-trees.ts';
import { insertMessage } from '../../store/tables/messages.ts';
import { setDeleted } from '../../store/tables/works.ts';
import { derivedId } from '../../support/derived-id.ts';
import type { FoundChat } from './found-chat.ts';

/** Main cannot write while an import does, so a long chat goes in by batches, with a pause for main between. */
const BATCH_MESSAGES = 250;
const PAUSE_MS = 5;

/**
 * Stores a chat. A new one counts as deleted until its last batch, so nobody sees a part of it: if it is cut
 * short, the next import finishes it, or it is erased like any deleted chat. One that is here already gains the
 * messages that it lacks, and keeps everything that the user has done to it since.
 */
export async function mergeChat(
  database: Database,
  { tree: given, texts }: FoundChat,
  signal: AbortSignal,
): Promise<'added' | 'updated' | 'unchanged'> {
  const tree = withFreeIds(database, given);
  const isNew = ({ id }: Message): boolean => chatOfMessage(database, id) === undefined;
  const fresh = tree.messages.filter(isNew);
  const wasHere = readStanding(database, tree.id)?.deleted === 0;
  if (wasHere && fresh.length === 0) return 'unchanged';

  for (let start = 0; ; start += BATCH_MESSAGES) {
    const isLast = start + BATCH_MESSAGES >= fresh.length;
    inTransaction(database, () => {
      if (!readStanding(database, tree.id)) {
        insertTree(database, { ...tree, leafId: null, messages: [] });
        setDeleted(database, 'chats', tree.id, Date.now());
      }
      // Asked again under the lock: another process may be importing the same file.
      for (const message of fresh.slice(start, start + BATCH_MESSAGES).filter(isNew)) {
        for (const file of partsOf(message.parts, 'file'))
          insertAttachment(database, file, texts.get(file.id) ?? '');
        insertMessage(database, tree.id, message);
      }
      if (!isLast) return;
      if (fresh.length > 0) followLeaf(database, tree);
      setDeleted(database, 'chats', tree.id, null);
    });
    if (isLast) return wasHere ? 'updated' : 'added';
    await sleep(PAUSE_MS, undefined, { signal });
  }
}

/** The file's branch goes on show, unless the chat has been used here more lately. */
function followLeaf(database: Database, tree: ChatTree): void {
  const { updatedAt = 0, leafId, busy } = readStanding(database, tree.id) ?? {};
  if (leafId && (busy || updatedAt > tree.updatedAt)) return;
  if (leafId) leaveBranch(database, tree.id);
  moveLeaf(database, tree);
}

/** What grows as a reply is written: its reasoning, its text, and its other parts. */
function strandsOf(parts: Part[]): string[] {
  const others = parts.filter((part) => !isProse(part) && part.type !== 'file');
  return [textOf(parts, 'reasoning'), textOf(parts), ...others.map((part) => JSON.stringify(part))];
}

/** Whether the file has more of a reply than is stored, as when an earlier file was written in the middle of it. */
function hasGrown(database: Database, id: string, { parts }: Message): boolean {
  const stored = readParts(database, id);
  if (!stored) return false;
  const [before, now] = [strandsOf(stored), strandsOf(parts)];
  return before.every((strand, index) => now[index]?.startsWith(strand)) && now.join('') !== before.join('');
}

/**
 * The id that a message is stored under, the same each time. It is another than its own in a copy of a chat, where
 * that is taken, and for a reply that has grown, which becomes a version of the stored one.
 */
function freeId(database: Database, chatId: string, message: Message): string {
  const owner = chatOfMessage(database, message.id);
  let { id } = message;
  if (owner !== chatId) {
    const other = derivedId(chatId, id);
    if (owner === undefined && chatOfMessage(database, other) !== chatId) return id;
    id = other;
  }
  return hasGrown(database, id, message) ? derivedId(id, ...strandsOf(message.parts)) : id;
}

function withFreeIds(database: Database, tree: ChatTree): ChatTree {
  const renamed = new Map<string | null, string>();
  for (const message of tree.messages) {
    const id = freeId(database, tree.id, message);
    if (id !== message.id) renamed.set(message.id, id);
  }
  if (renamed.size === 0) return tree;
  const messages = tree.messages.map((message) => ({
    ...message,
    id: renamed.get(message.id) ?? message.id,
    parentId: renamed.get(message.parentId) ?? message.parentId,
  }));
  return { ...tree, messages, leafId: renamed.get(tree.leafId) ?? tree.leafId };
}
