import { z } from 'zod';
import { textOf, type Part } from '../../../../contract/parts.ts';
import { textMessage, type PromptMessage } from '../../../inference/generation.ts';
import { Content } from '../core/content.ts';
import type { Exchange } from '../core/exchange.ts';
import { invalid } from '../http/errors.ts';
import { answer, loadOrUnload } from './answer.ts';
import { commonFields, imagesField, withImages } from './common.ts';

const WORD_BYTES = 4;

const turnsSchema = z.array(z.tuple([z.enum(['user', 'assistant']), z.string()]));

/**
 * `/api/generate` hands a client its conversation as a list of numbers, to be sent back unread. Ollama's are
 * tokens. Ours are the text, four bytes to a number, so that any model can go on from them.
 */
function contextOf(messages: PromptMessage[]): number[] {
  const text = JSON.stringify(messages.map(({ role, parts }) => [role, textOf(parts)]));
  const words = Math.ceil(Buffer.byteLength(text) / WORD_BYTES);
  const bytes = Buffer.alloc(words * WORD_BYTES, ' ');
  bytes.write(text);
  return Array.from({ length: words }, (_, index) => bytes.readInt32LE(index * WORD_BYTES));
}

const contextSchema = z.custom<number[]>(
  (words) =>
    Array.isArray(words) && words.every(Number.isInteger) && conversationIn(words as number[]) !== undefined,
  {
    error: "is not one that Gesso returned. Ollama's own cannot be read",
  },
);

function conversationIn(words: number[] = []): PromptMessage[] | undefined {
  if (words.length === 0) return [];
  try {
    const bytes = Buffer.alloc(words.length * WORD_BYTES);
    words.forEach((word, index) => bytes.writeInt32LE(word, index * WORD_BYTES));
    return turnsSchema
      .parse(JSON.parse(bytes.toString()))
      .map(([role, content]) => textMessage(role, content));
  } catch {
    return undefined;
  }
}

const generateRequest = commonFields.extend({
  prompt: z.string().default(''),
  suffix: z.string().optional(),
  system: z.string().optional(),
  raw: z.boolean().optional(),
  images: imagesField.default([]),
  template: z
    .enum(['', '{{ .Prompt }}'], {
      error: 'is not supported: Gesso runs no Go templates. Send the whole prompt with raw',
    })
    .optional(),
  context: contextSchema.optional(),
});

export async function generate(exchange: Exchange): Promise<Response> {
  const body = await exchange.read(generateRequest);
  const { model, prompt, suffix, system, images } = body;
  if (prompt === '' && !suffix && images.length === 0) return loadOrUnload(exchange, body, wrap);
  if (body.raw === true || Boolean(suffix) || Boolean(body.template)) {
    if (system) exchange.leaveUnused(['system'], 'the prompt is raw');
    if (body.context?.length) throw invalid('context', 'cannot go with a raw prompt');
    if (images.length > 0) throw invalid('images', 'cannot go with a raw prompt');
    return answer(exchange, body, { messages: [], raw: { prompt, suffix } }, wrap);
  }
  const opening = system ? [textMessage('system', system)] : [];
  const read = await Content.read(exchange, {
    model,
    preset: body.options?.preset,
    messages: [{ role: 'user', images }],
    nameOf: () => '',
  });
  const earlier = conversationIn(body.context) ?? [];
  const blocks = withImages(prompt, images);
  const messages = [...opening, ...earlier, { role: 'user' as const, parts: read.parts(blocks) }];
  // A context holds only text, so there the images are noted as left out.
  const turns = [...earlier, textMessage('user', new Content().text(blocks))];
  return answer(exchange, body, { messages, pictures: read.pictures }, (parts, result) => ({
    ...wrap(parts),
    ...(result && { context: contextOf([...turns, { role: 'assistant', parts: result.parts }]) }),
  }));
}

function wrap(parts: Part[]): object {
  const reasoning = textOf(parts, 'reasoning');
  return { response: textOf(parts), ...(reasoning && { thinking: reasoning }) };
}
