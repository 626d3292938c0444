import type { Message } from '../../../contract/chats.ts';
import { derivedId } from '../../support/derived-id.ts';
import { fieldsOf, SECOND, textOf, timeOf, titleOf } from './found-chat.ts';
import type { Fields, FoundChat, LeaveOut } from './found-chat.ts';
import { saidIn } from './jan-message.ts';
import { settingsOf, type JanThread } from './jan-thread.ts';
import { parentsFirst, type TreeNode } from './parents-first.ts';
import { messageAfter } from './said.ts';

interface Node extends TreeNode {
  record: Fields;
}

export function isJanMessage(record: Fields): boolean {
  return record.object === 'thread.message' || ('thread_id' in record && 'role' in record);
}

/** `records` are the lines of a thread's messages.jsonl. */
export function fromJan(
  threadId: string,
  thread: JanThread,
  records: Fields[],
  leaveOut: LeaveOut,
): FoundChat {
  const id = derivedId('jan', threadId || JSON.stringify(records[0]));
  const nodes = parentsFirst(nodesOf(records), () => leaveOut('fields'));
  const times = nodes.map(({ record }) => timeOf(record.created_at ?? record.created, SECOND));
  // Jan writes a thread's `created` anew whenever the thread changes.
  const createdAt = Math.min(thread.createdAt ?? Date.now(), times.find(Boolean) ?? Infinity);

  const messages: Message[] = [];
  /** The message that each node is, or else that it follows. */
  const places = new Map<unknown, Message | undefined>();
  for (const [index, node] of nodes.entries()) {
    const parent = places.get(node.parentId);
    const said = saidIn(node.record, thread.model, leaveOut);
    const time = times[index] ?? parent?.createdAt ?? createdAt;
    const message = said && messageAfter(parent, id, { ...said, key: node.id, createdAt: time });
    if (message) messages.push(message);
    places.set(node.id, message ?? parent);
  }

  const tree = {
    id,
    title: titleOf(thread.title, messages),
    pinned: thread.pinned,
    createdAt,
    updatedAt: messages.reduce((latest, message) => Math.max(latest, message.createdAt), createdAt),
    leafId: (places.get(leafOf(nodes, thread.rootId)) ?? messages.at(-1))?.id ?? null,
    systemPrompt: thread.systemPrompt,
    settings: settingsOf(thread, leaveOut),
    messages,
  };
  return { tree, texts: new Map() };
}

/** Until a thread has versions its lines name no parent, and each follows the last. */
function nodesOf(records: Fields[]): Node[] {
  const nodes = new Map<string, Node>();
  /** Jan has saved replies without their parent, and put the next question beside them. By their question. */
  const strays = new Map<string | null, string>();
  let previous: string | null = null;
  let question: string | null = null;
  for (const [index, record] of records.entries()) {
    const id = textOf(record.id) || `line ${index}`;
    const given = fieldsOf(record.metadata).parentId;
    let parentId = typeof given === 'string' || given === null ? given : previous;
    if (record.role === 'user') {
      parentId = strays.get(parentId) ?? parentId;
      question = id;
    } else if (typeof given !== 'string' && question !== null) {
      parentId ??= question;
      strays.set(question, id);
    }
    // A line that is written again replaces the first.
    nodes.set(id, { id, parentId, ...nodes.get(id), record });
    previous = id;
  }
  return [...nodes.values()];
}

/** Each message names its child on show. Where it does not, that is the newest. */
function leafOf(nodes: Node[], rootId: unknown): string | undefined {
  const children = Map.groupBy(nodes, ({ parentId }) => parentId);
  let leaf: Node | undefined;
  for (let versions = children.get(null); versions; versions = leaf && children.get(leaf.id)) {
    const chosen = leaf ? fieldsOf(leaf.record.metadata).activeChildId : rootId;
    leaf = versions.find(({ id }) => id === chosen) ?? versions.at(-1);
  }
  return leaf?.id;
}
