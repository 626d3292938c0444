import { z } from 'zod';
import { textOf } from '../../../../contract/parts.ts';
import { textMessage, type PromptMessage } from '../../../inference/generation.ts';

const WORD_BYTES = 4;

const turnsSchema = z.array(z.tuple([z.enum(['user', 'assistant']), z.string()]));

/**
 * `/api/generate` hands a client its conversation as a list of numbers, to be sent back unread. Ollama's are
 * tokens. Ours are the text, four bytes to a number, so that any model can go on from them.
 */
export function contextOf(messages: PromptMessage[]): number[] {
  const text = JSON.stringify(messages.map(({ role, parts }) => [role, textOf(parts)]));
  const words = Math.ceil(Buffer.byteLength(text) / WORD_BYTES);
  const bytes = Buffer.alloc(words * WORD_BYTES, ' ');
  bytes.write(text);
  return Array.from({ length: words }, (_, index) => bytes.readInt32LE(index * WORD_BYTES));
}

export const contextSchema = z.custom<number[]>(
  (words) =>
    Array.isArray(words) && words.every(Number.isInteger) && conversationIn(words as number[]) !== undefined,
  {
    error: "is not one that Gesso returned. Ollama's own cannot be read",
  },
);

export function conversationIn(words: number[] = []): PromptMessage[] | undefined {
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
