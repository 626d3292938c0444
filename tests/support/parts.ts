import * as fc from 'fast-check';
import { partsOf, textOf, textParts, type Part } from '../../contract/parts.ts';
import {
  toolResult,
  type FlatMessage,
  type PromptMessage,
  type ToolCall,
} from '../../main/inference/generation.ts';

/** A result or an event, with its parts also given by kind. */
export function byKind<Holder extends { parts: Part[] }>(holder: Holder) {
  const { parts } = holder;
  return {
    ...holder,
    text: textOf(parts),
    reasoning: textOf(parts, 'reasoning'),
    toolCalls: partsOf(parts, 'tool-call'),
  };
}

export const toolCall = (id: string, name: string, json: string): ToolCall => ({
  type: 'tool-call',
  id,
  name,
  arguments: json,
});

const flatMessage =
  (role: FlatMessage['role']) =>
  (content: string): FlatMessage => ({ role, content });

/** Messages as a chat template is given them. */
export const flat = {
  system: flatMessage('system'),
  user: flatMessage('user'),
  assistant: flatMessage('assistant'),
};

/** The request's messages that `flatten` turns into these. */
export const unflatten = (messages: FlatMessage[]): PromptMessage[] =>
  messages.map(({ role, content, reasoning, toolCalls = [], toolCallId = '' }) =>
    role === 'tool'
      ? toolResult(toolCallId, content)
      : { role, parts: [...textParts(content, reasoning), ...toolCalls] },
  );

/** A reply that calls a tool and cites its result. */
export const TOOL_ROUND: Part[] = [
  ...textParts('Let me look.', 'Hm'),
  toolCall('call', 'clock', '{}'),
  { type: 'tool-result', callId: 'call', text: '12:00' },
  ...textParts('Noon.'),
  { type: 'citation', fileId: 'file', quote: '12:00' },
];

const word = fc.string({ unit: 'binary', minLength: 1 });
const callId = fc.constantFrom('a', 'b');

/** Parts of every kind but files, which must be stored first. */
export const anyParts = fc.array<Part>(
  fc.oneof(
    fc.record({ type: fc.constantFrom('text', 'reasoning'), text: word }),
    fc.record({ type: fc.constant('image'), hash: word, name: word }),
    fc.record({ type: fc.constant('tool-call'), id: callId, name: word, arguments: word }),
    fc.record({ type: fc.constant('tool-result'), callId, text: word }),
    fc.record({ type: fc.constant('citation'), fileId: word, quote: word }),
  ),
);
