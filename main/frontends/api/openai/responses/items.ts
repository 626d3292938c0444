import { z } from 'zod';
import { textOf, textParts, type Part } from '../../../../../contract/parts.ts';
import type { PromptMessage } from '../../../../inference/generation.ts';
import type { Content } from '../../core/content.ts';
import { unreadable } from '../../core/media.ts';
import { isObject } from '../../http/body.ts';
import { joinText, label, name, textOr } from '../../http/fields.ts';
import { refusalPart } from '../common.ts';
import { argumentsOfInput } from '../custom-tools.ts';
import { inputImagePart } from '../image-parts.ts';
import { flatName } from './tools.ts';

const content = textOr(
  z.discriminatedUnion('type', [
    z.object({
      type: z.enum(['input_text', 'output_text']),
      text: z.string(),
      annotations: label,
      logprobs: label,
      parsed: label,
    }),
    refusalPart,
    inputImagePart,
    unreadable(['input_file', 'input_audio', 'input_video']),
  ]),
);

const texts = z.array(z.object({ type: label, text: z.string() })).nullish();
const tracked = { id: name.nullish(), status: label };
const call = { ...tracked, call_id: name, name, namespace: name.nullish() };

const typedItem = z.discriminatedUnion('type', [
  z.object({
    ...tracked,
    type: z.literal('message').optional(),
    role: z.enum(['system', 'developer', 'user', 'assistant']),
    content,
    phase: label,
  }),
  z.object({
    ...tracked,
    type: z.literal('reasoning'),
    content: texts,
    summary: texts,
    encrypted_content: label,
  }),
  z.object({
    ...call,
    type: z.literal('function_call'),
    arguments: z.string(),
    parsed_arguments: label,
  }),
  z.object({ ...call, type: z.literal('custom_tool_call'), input: z.string() }),
  z.object({
    ...tracked,
    type: z.enum(['function_call_output', 'custom_tool_call_output']),
    call_id: name,
    output: content,
  }),
  z.object({ type: z.literal('item_reference'), id: name }),
]);

/** A part of a conversation. What a response puts out is an item that the next request can put in. */
export const itemSchema = z.preprocess((given) => {
  // Both a message and a reference may come without their type.
  const isReference = isObject(given) && !given.type && 'id' in given && !('role' in given);
  return isReference ? { ...given, type: 'item_reference' } : given;
}, typedItem);
export type GivenItem = z.infer<typeof itemSchema>;
export type Item = Exclude<GivenItem, { type: 'item_reference' }>;

/** The assistant's reasoning, text and calls are items of their own, and make one message. */
export function messagesOf(items: Item[], read: Content): PromptMessage[] {
  const messages: PromptMessage[] = [];
  const add = (role: PromptMessage['role'], parts: Part[]): void => {
    const last = messages.at(-1);
    // Codex sends instructions and then a developer's message, and a remote engine may take only one system message.
    if (role === 'user' || last?.role !== role) messages.push({ role, parts });
    else if (textOf(last.parts) && textOf(parts)) last.parts.push(...textParts('\n\n'), ...parts);
    else last.parts.push(...parts);
  };
  for (const item of items) {
    if (item.type === 'reasoning') {
      const last = messages.at(-1);
      if (last?.role === 'assistant') last.parts = last.parts.filter(({ type }) => type !== 'reasoning');
      add('assistant', textParts('', joinText(item.content ?? item.summary)));
    } else if (item.type === 'function_call' || item.type === 'custom_tool_call') {
      const given = 'input' in item ? argumentsOfInput(item.input) : item.arguments || '{}';
      add('assistant', [{ type: 'tool-call', id: item.call_id, name: flatName(item), arguments: given }]);
    } else if ('output' in item) {
      messages.push(read.result(item.call_id, item.output));
    } else {
      add(item.role === 'developer' ? 'system' : item.role, read.parts(item.content));
    }
  }
  return messages;
}
