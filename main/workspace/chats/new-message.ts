import { randomUUID } from 'node:crypto';
import type { Message } from '../../../contract/chats.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';

export function newMessage(fields: Pick<Message, 'role'> & Partial<Message>): Message {
  return {
    id: randomUUID(),
    parentId: null,
    content: '',
    reasoning: '',
    status: 'complete',
    error: null,
    notices: [],
    model: null,
    settings: null,
    usage: null,
    timings: null,
    createdAt: Date.now(),
    ...fields,
  };
}

/** A reply that is about to be written, with what it will run on. */
export function newReply(
  { notices, model, settings, preset }: Resolution,
  fields?: Partial<Message>,
): Message {
  const facts = { notices, settings, model: model.name, presetName: preset?.name };
  return newMessage({ role: 'assistant', status: 'streaming', ...facts, ...fields });
}

/** A sibling with the user's own text. A reply keeps its reasoning, and no claim as to how it was written. */
export function versionOf(original: Message, content: string): Message {
  const { role, parentId, reasoning } = original;
  const kept = role === 'user' ? original : { role, parentId, reasoning };
  return newMessage({ ...kept, id: randomUUID(), content, edited: true, createdAt: Date.now() });
}
