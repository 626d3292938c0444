import { z } from 'zod';
import { textParts } from '../../../../contract/parts.ts';
import { textMessage, type PromptMessage, type ToolCall } from '../../../inference/generation.ts';
import type { Block, Content } from '../core/content.ts';
import { imageElsewhere, inlineImage, unreadable } from '../core/media.ts';
import { joinText, jsonText, label, name as nameField, textOr } from '../http/fields.ts';

export const textBlock = z.object({
  type: z.literal('text'),
  text: z.string(),
  cache_control: label,
  citations: label,
});

const imageBlock = z
  .object({
    type: z.literal('image'),
    source: z.discriminatedUnion('type', [
      z.object({ type: z.literal('base64'), data: z.string(), media_type: label }),
      z.looseObject({ type: z.enum(['url', 'file']) }),
    ]),
    transformations: z
      .object({
        oversized_image: z
          .literal('downsize', {
            error: "can only be downsize: an image is always fitted to the model's budget of tokens",
          })
          .nullish(),
      })
      .nullish(),
    cache_control: label,
  })
  .transform((block) => ({
    ...block,
    media: block.source.type === 'base64' ? inlineImage(block.source.data) : imageElsewhere(),
  }));

const documentBlock = z.object({
  type: z.literal('document'),
  source: z.discriminatedUnion('type', [
    z.object({ type: z.literal('text'), data: z.string(), media_type: label }),
    z.object({
      type: z.literal('content'),
      content: textOr(z.discriminatedUnion('type', [textBlock, imageBlock])),
    }),
    unreadable(['base64', 'url', 'file']),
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
  imageBlock,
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
export function promptMessages(message: z.infer<typeof messageSchema>, read: Content): PromptMessage[] {
  if (typeof message.content === 'string') return [textMessage(message.role, message.content)];
  if (message.role === 'system') return [textMessage('system', joinText(message.content))];
  if (message.role === 'assistant') return [assistantMessage(message.content)];

  const results = message.content
    .filter((block) => block.type === 'tool_result')
    .map(({ tool_use_id: id, content, is_error: failed }) =>
      read.result(id, blocksOf(content ?? ''), failed ? 'Error: ' : ''),
    );
  const rest = message.content.filter((block) => block.type !== 'tool_result');
  if (results.length > 0 && rest.length === 0) return results;
  return [...results, { role: 'user', parts: read.parts(blocksOf(rest)) }];
}

function assistantMessage(blocks: z.infer<typeof assistantBlock>[]): PromptMessage {
  const reasoning = blocks.flatMap((block) => (block.type === 'thinking' ? [block.thinking] : [])).join('\n');
  const toolCalls = blocks
    .filter((block) => block.type === 'tool_use')
    .map(({ id, name, input }): ToolCall => ({ type: 'tool-call', id, name, arguments: input }));
  const text = joinText(blocks.filter((block) => block.type === 'text'));
  return { role: 'assistant', parts: [...textParts(text, reasoning), ...toolCalls] };
}

function blocksOf(content: string | z.infer<typeof readable>[]): Block[] {
  if (typeof content === 'string') return lines(content);
  return content.flatMap((block): Block[] => {
    if (block.type === 'image') return [block];
    if (block.type === 'text') return lines(block.text);
    // Every tool is in the prompt already, so its name is enough.
    if (block.type === 'tool_reference') return lines(block.tool_name);
    if (block.type === 'search_result') return lines(block.title, block.source, joinText(block.content));
    const { title, context, source } = block;
    if (source.type === 'content') return [...lines(title, context), ...blocksOf(source.content)];
    return source.type === 'text' ? lines(title, context, source.data) : [...lines(title, context), source];
  });
}

function lines(...texts: (string | null | undefined)[]): Block[] {
  return texts.flatMap((text) => (text ? [{ text }] : []));
}
