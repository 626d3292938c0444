// A client sends its whole history each time, so refusing an old image would refuse the rest of that conversation.
import { z } from 'zod';
import { isObject } from '../http/body.ts';
import { invalid } from '../http/errors.ts';
import type { Exchange } from './exchange.ts';

export const TEXT_ONLY = 'cannot be read: Gesso is text only, and takes no images, audio or files';

/** A part of a message that is not text, with the text that the model is given in its place. */
export interface LeftOut {
  text: string;
  leftOut: true;
}

export function leftOut(type: string): LeftOut {
  const kind = ['Image', 'Audio', 'Video'].find((name) => type.includes(name.toLowerCase())) ?? 'File';
  return { text: `[${kind} left out]`, leftOut: true };
}

/** Such parts, for a union on `type`. */
export function media<const Types extends readonly string[]>(
  types: Types,
): z.ZodPipe<
  z.ZodObject<{ type: z.ZodLiteral<Types[number]> }, z.core.$loose>,
  z.ZodTransform<{ type: Types[number] } & LeftOut>
> {
  return z.looseObject({ type: z.literal(types) }).transform((part) => ({ ...part, ...leftOut(part.type) }));
}

/**
 * Refuses media in the user's message that the reply is to answer, and names any other in a warning. With
 * `isContinued`, a last message of the assistant's is the start of that reply.
 */
export function checkMedia(exchange: Exchange, field: string, messages: object[], isContinued = false): void {
  const roles = messages.map((message) => ('role' in message ? message.role : 'item'));
  if (isContinued && roles.at(-1) === 'assistant') roles.pop();
  const newest = roles.findLastIndex((role) => role !== 'system' && role !== 'developer');
  const places = messages.flatMap((message, index) =>
    Array.from(mediaIn(message, `${field}[${index}]`), ({ path, isResult }) => {
      if (index === newest && roles[index] === 'user' && !isResult) throw invalid(path, TEXT_ONLY);
      return path;
    }),
  );
  exchange.leaveUnused(
    places,
    'Gesso is text only, so the model is told that an image, audio or a file was left out',
  );
}

interface Found {
  path: string;
  /** Whether it is in a tool's result, which Anthropic puts in a message of the user's. */
  isResult: boolean;
}

function* mediaIn(value: unknown, path: string, isResult = false): Generator<Found> {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* mediaIn(item, `${path}[${index}]`, isResult);
  } else if (isObject(value)) {
    if (value.leftOut === true) yield { path, isResult };
    for (const key of ['content', 'source', 'output', 'images']) {
      if (typeof value[key] === 'object')
        yield* mediaIn(value[key], `${path}.${key}`, isResult || value.type === 'tool_result');
    }
  }
}
