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
