import type { Message } from '../../../contract/chats.ts';
import { newMessage } from '../chats/new-message.ts';
import { derivedId } from '../../support/derived-id.ts';
import { saidIn } from './chatgpt-message.ts';
import { fieldsOf, listOf, SECOND, textOf, timeOf, titleOf } from './found-chat.ts';
import type { Fields, FoundChat, LeaveOut } from './found-chat.ts';
import { parentsFirst, type TreeNode } from './parents-first.ts';
import type { Said } from './said.ts';

interface Node extends TreeNode {
  message: Fields | null;
  time: number | undefined;
}

/** Where a node leaves the chat. */
interface Place {
  message: Message | undefined;
  /** Whether that is a reply which nothing else follows yet. */
  open: boolean;
}

/** ChatGPT spreads one reply over many nodes: thoughts, tools and text. Between two forks they become one. */
export function fromChatGpt(chat: Fields, leaveOut: LeaveOut): FoundChat {
  const nodes = parentsFirst(nodesOf(fieldsOf(chat.mapping)), () => leaveOut('fields'));
  const children = Map.groupBy(nodes, ({ parentId }) => parentId);
  const id = derivedId('chatgpt', textOf(chat.conversation_id) || textOf(chat.id) || identityOf(chat, nodes));
  const createdAt = timeOf(chat.create_time, SECOND) ?? nodes.find(({ time }) => time)?.time ?? Date.now();

  const messages: Message[] = [];
  const places = new Map<unknown, Place>();
  for (const node of nodes) {
    let { message, open = false } = places.get(node.parentId) ?? {};
    const said = node.message && saidIn(node.message, leaveOut);
    if (said?.role === 'assistant' && message && open) {
      extend(message, said);
    } else if (said) {
      const time = node.time ?? message?.createdAt ?? createdAt;
      message = newMessage({
        ...said,
        id: derivedId(id, node.id),
        parentId: message?.id ?? null,
        createdAt: time,
      });
      messages.push(message);
      open = said.role === 'assistant';
    }
    places.set(node.id, { message, open: open && children.get(node.id)?.length === 1 });
  }

  const tree = {
    id,
    title: titleOf(chat.title, messages),
    pinned: timeOf(chat.pinned_time, SECOND) !== undefined,
    createdAt,
    updatedAt: timeOf(chat.update_time, SECOND) ?? messages.at(-1)?.createdAt ?? createdAt,
    leafId: (places.get(chat.current_node)?.message ?? messages.at(-1))?.id ?? null,
    systemPrompt: '',
    settings: {},
    messages,
  };
  return { tree, texts: new Map() };
}

/** Oldest first, which is the order of a message's versions. */
function nodesOf(mapping: Fields): Node[] {
  const entries = Object.entries(mapping).map(([id, node]) => ({ id, node: fieldsOf(node) }));
  const listedBy = new Map(
    entries.flatMap(({ id, node }) => listOf(node.children).map((child) => [child, id])),
  );
  return entries
    .map(({ id, node }): Node => {
      const parent = textOf(node.parent);
      const message = node.message ? fieldsOf(node.message) : null;
      const parentId = Object.hasOwn(mapping, parent) ? parent : (listedBy.get(id) ?? null);
      return { id, parentId, message, time: timeOf(message?.create_time, SECOND) };
    })
    .sort((a, b) => (a.time ?? Number.MAX_VALUE) - (b.time ?? Number.MAX_VALUE));
}

/** For a chat that has lost its id. */
function identityOf({ create_time: time }: Fields, nodes: Node[]): string {
  return JSON.stringify([time, ...nodes.slice(0, 3).map(({ id, message }) => [id, message?.content])]);
}

function extend(reply: Message, { content, reasoning, model }: Said): void {
  reply.content += reply.content && content ? `\n\n${content}` : content;
  reply.reasoning += reply.reasoning && reasoning ? `\n\n${reasoning}` : reasoning;
  reply.model ??= model;
}
