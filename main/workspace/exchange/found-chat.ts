import type { Omission } from '../../../contract/chat-files.ts';
import type { Message } from '../../../contract/chats.ts';
import { textOf } from '../../../contract/parts.ts';
import type { ChatTree } from '../../store/tables/chat-trees.ts';
import { titleFrom } from '../works/title.ts';
import { stringOf } from './fields.ts';

/** A chat as a file has it. */
export interface FoundChat {
  tree: ChatTree;
  /** The text of its attachments, by id. */
  texts: Map<string, string>;
}

/** Counts one thing that is left out. */
export type LeaveOut = (kind: Omission) => void;

const MAX_TITLE_LENGTH = 500;

export function titleOf(value: unknown, messages: Message[]): string {
  const given = stringOf(value)
    .slice(0, MAX_TITLE_LENGTH)
    .replaceAll(/\p{Cc}+/gu, ' ')
    .trim()
    .toWellFormed();
  const opening = textOf(messages[0]?.parts ?? []).slice(0, MAX_TITLE_LENGTH);
  return given || titleFrom(opening) || 'Untitled';
}

export interface TreeNode {
  id: string;
  parentId: string | null;
}

/**
 * The nodes in their given order, except that each comes after its parent. One whose parent is missing, or
 * that closes a loop, becomes a root. Of two with one id, the first stays. It takes no stack, however deep.
 */
export function parentsFirst<Node extends TreeNode>(nodes: Node[], onMend: () => void): Node[] {
  const byId = new Map(nodes.toReversed().map((node) => [node.id, node]));
  const placed = new Map<string, Node>();
  for (const { id } of nodes) {
    const path = new Set<Node>();
    let node = byId.get(id);
    while (node && !placed.has(node.id) && !path.has(node)) {
      path.add(node);
      node = node.parentId === null ? undefined : byId.get(node.parentId);
    }
    for (const step of [...path].reverse()) {
      const isSound = step.parentId === null || placed.has(step.parentId);
      if (!isSound) onMend();
      placed.set(step.id, isSound ? step : { ...step, parentId: null });
    }
  }
  return [...placed.values()];
}
