import { z } from 'zod';
import { textParts } from '../../../../contract/parts.ts';
import { textMessage, toolResult, type PromptMessage, type ToolCall } from '../../../inference/generation.ts';
import { media } from '../core/media.ts';
import { joinText, jsonText, label, name as nameField, textOr } from '../http/fields.ts';

export const textBlock = z.object({
  type: z.literal('text'),
  text: z.string(),
  cache_control: label,
  citations: label,
});

const documentBlock = z.object({
  type: z.literal('document'),
  source: z.discriminatedUnion('type', [
    z.object({ type: z.literal('text'), data: z.string(), media_type: label }),
    z.object({
      type: z.literal('content'),
      content: textOr(z.discriminatedUnion('type', [textBlock, media(['image'])])),
    }),
    media(['base64', 'url', 'file']),
  ]),
  title: z.string().nullish(),
  context: z.string().nullish(),
  cache_control: label,
});

const readable = z.discriminatedUnion('type', [
  textBlock,
  documentBlock,
  z.object({
    type: z.literal('search_result'),
    title: z.string(),
    source: z.string(),
    content: z.array(textBlock),
    cache_control: label,
  }),
  z.object({ type: z.literal('tool_reference'), tool_name: nameField, cache_control: label }),
  media(['image']),
]);

const userBlock = z.discriminatedUnion('type', [
  ...readable.options,
  z.object({
    type: z.literal('tool_result'),
    tool_use_id: nameField,
    content: textOr(readable).nullish(),
    is_error: z.boolean().nullish(),
    cache_control: label,
  }),
]);

const assistantBlock = z.discriminatedUnion('type', [
  textBlock,
  z.object({ type: z.literal('thinking'), thinking: z.string(), signature: label }),
  z.object({ type: z.literal('redacted_thinking') }),
  z.object({
    type: z.literal('tool_use'),
    id: nameField,
    name: nameField,
    input: jsonText,
    caller: label,
    cache_control: label,
  }),
]);

export const messageSchema = z.discriminatedUnion('role', [
  z.object({ role: z.literal('system'), content: textOr(textBlock) }),
  z.object({ role: z.literal('user'), content: textOr(userBlock) }),
  z.object({ role: z.literal('assistant'), content: textOr(assistantBlock) }),
]);

/** The results of tools are blocks of the user's, and become messages of their own ahead of the user's text. */
export function promptMessages(message: z.infer<typeof messageSchema>): PromptMessage[] {
  if (typeof message.content === 'string') return [textMessage(message.role, message.content)];
  if (message.role === 'system') return [textMessage('system', joinText(message.content))];
  if (message.role === 'assistant') return [assistantMessage(message.content)];

  const results = message.content
    .filter((block) => block.type === 'tool_result')
    .map(({ tool_use_id: id, content, is_error: failed }) =>
      toolResult(id, (failed ? 'Error: ' : '') + textOf(content ?? '')),
    );
  const rest = message.content.filter((block) => block.type !== 'tool_result');
  return results.length > 0 && rest.length === 0 ? results : [...results, textMessage('user', textOf(rest))];
}

function assistantMessage(blocks: z.infer<typeof assistantBlock>[]): PromptMessage {
  const reasoning = blocks.flatMap((block) => (block.type === 'thinking' ? [block.thinking] : [])).join('\n');
  const toolCalls = blocks
    .filter((block) => block.type === 'tool_use')
    .map(({ id, name, input }): ToolCall => ({ type: 'tool-call', id, name, arguments: input }));
  const text = joinText(blocks.filter((block) => block.type === 'text'));
  return { role: 'assistant', parts: [...textParts(text, reasoning), ...toolCalls] };
}

function textOf(content: string | z.infer<typeof readable>[]): string {
  if (typeof content === 'string') return content;
  return content.flatMap(linesOf).filter(Boolean).join('\n');
}

function linesOf(block: z.infer<typeof readable>): (string | null | undefined)[] {
  if (block.type === 'text' || block.type === 'image') return [block.text];
  // Every tool is in the prompt already, so its name is enough.
  if (block.type === 'tool_reference') return [block.tool_name];
  if (block.type === 'search_result') return [block.title, block.source, joinText(block.content)];
  const { title, context, source } = block;
  if (source.type === 'content') return [title, context, joinText(source.content)];
  return [title, context, source.type === 'text' ? source.data : source.text];
}
