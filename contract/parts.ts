// What a message is made of. A reply streams as parts too, and `appendParts` is the one place that folds them.
import { z } from 'zod';
import { attachmentSchema } from './attachments.ts';

export const partSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('reasoning'), text: z.string() }),
  /** An attached document. Its text is stored once, under the id. */
  z.object({ type: z.literal('file'), ...attachmentSchema.shape }),
  /** A picture, named by the hash of its bytes. */
  z.object({ type: z.literal('image'), hash: z.string(), name: z.string() }),
  /** `arguments` is JSON text. */
  z.object({ type: z.literal('tool-call'), id: z.string(), name: z.string(), arguments: z.string() }),
  z.object({ type: z.literal('tool-result'), callId: z.string(), text: z.string() }),
  /** A passage of a file that supports the text before it. */
  z.object({ type: z.literal('citation'), fileId: z.string(), quote: z.string() }),
]);
export type Part = z.infer<typeof partSchema>;

export type PartOf<Type extends Part['type']> = Extract<Part, { type: Type }>;

export function partsOf<Type extends Part['type']>(parts: readonly Part[], type: Type): PartOf<Type>[] {
  return parts.filter((part): part is PartOf<Type> => part.type === type);
}

export function isProse(part: Part): part is PartOf<'text' | 'reasoning'> {
  return part.type === 'text' || part.type === 'reasoning';
}

/** All of a message's text, or all of its reasoning. */
export function textOf(parts: readonly Part[], type: 'text' | 'reasoning' = 'text'): string {
  return partsOf(parts, type).reduce((text, part) => text + part.text, '');
}

/** The parts of a message that holds only text, after any reasoning. */
export function textParts(text: string, reasoning = ''): Part[] {
  return appendParts(
    [],
    [
      { type: 'reasoning', text: reasoning },
      { type: 'text', text },
    ],
  );
}

/**
 * A message with the next pieces of its stream. Text and reasoning extend a last part of their own type, a tool call
 * extends the arguments of the call with its id, and anything else begins a part. No part has empty text.
 */
export function appendParts(parts: readonly Part[], pieces: readonly Part[]): Part[] {
  const result = [...parts];
  for (const piece of pieces) {
    if (isProse(piece)) {
      const last = result.at(-1);
      if (last?.type === piece.type) result[result.length - 1] = { ...last, text: last.text + piece.text };
      else if (piece.text !== '') result.push(piece);
    } else if (piece.type === 'tool-call') {
      // A result ends a round of calls, and a later round may use the same ids.
      const index = result.findLastIndex(
        (part) => part.type === 'tool-result' || (part.type === 'tool-call' && part.id === piece.id),
      );
      const call = result[index];
      if (call?.type === 'tool-call')
        result[index] = { ...call, arguments: call.arguments + piece.arguments };
      else result.push(piece);
    } else {
      result.push(piece);
    }
  }
  return result;
}
