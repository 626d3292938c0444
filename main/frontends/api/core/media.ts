// The parts of a message that are not text, as clients send them.
import { z } from 'zod';
import { isObject } from '../http/body.ts';

/** Enough to tell base64 from an address or a path. A fault further on shows as a damaged image. */
const HEAD_LENGTH = 1024;

/** An image that came in the request. */
export interface InlineImage {
  base64: string;
  /** The longest side that the client wants the model to see. */
  side?: number;
}

/** An image, audio, video or a file. */
export class Media {
  readonly kind: string;
  /** Private, so that measuring a conversation by its JSON does not copy its images. */
  readonly #content: InlineImage | string;

  constructor(kind: string, content: InlineImage | string) {
    this.kind = kind;
    this.#content = content;
  }

  /** The image, or else why this cannot be read. */
  get content(): InlineImage | string {
    return this.#content;
  }

  /** What the model reads in its place, if it is left out. */
  get standIn(): string {
    return `[${this.kind} left out]`;
  }
}

/** An image given as a data URL or as bare base64. Its type is known by its bytes, whatever it is called. */
export function inlineImage(given: string, side?: number): Media {
  const head = given.slice(0, HEAD_LENGTH);
  const [prefix = ''] = /^data:[^,]*;base64,/i.exec(head) ?? [];
  if (/^[\w+/=\s-]*$/.test(head.slice(prefix.length)))
    return new Media('Image', { base64: given.slice(prefix.length), side });
  return /^data:/i.test(head) ? new Media('Image', 'the data URL is not in base64') : imageElsewhere();
}

/** An image named by its address, its path or a provider's file id. */
export function imageElsewhere(): Media {
  return new Media(
    'Image',
    'an image must be sent in base64, for Gesso never fetches an address or opens a file',
  );
}

/** Parts that no model here can take, for a union on `type`. */
export function unreadable<const Types extends readonly string[]>(
  types: Types,
): z.ZodPipe<
  z.ZodObject<{ type: z.ZodLiteral<Types[number]> }, z.core.$loose>,
  z.ZodTransform<{ type: Types[number]; media: Media }>
> {
  return z.looseObject({ type: z.literal(types) }).transform((part) => {
    const kind = ['Audio', 'Video'].find((name) => part.type.includes(name.toLowerCase())) ?? 'File';
    return { ...part, media: new Media(kind, 'Gesso takes text and images, and no audio, video or files') };
  });
}

export interface Found {
  media: Media;
  path: string;
  /** Whether it is in a tool's result, which Anthropic puts in a message of the user's. */
  isResult: boolean;
}

/** The media in a parsed message or list of messages, in order. */
export function* mediaIn(value: unknown, path = '', isResult = false): Generator<Found> {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* mediaIn(item, `${path}[${index}]`, isResult);
  } else if (isObject(value)) {
    if (value.media instanceof Media) yield { media: value.media, path, isResult };
    for (const key of ['content', 'source', 'output', 'images']) {
      if (typeof value[key] === 'object')
        yield* mediaIn(
          value[key],
          path === '' ? key : `${path}.${key}`,
          isResult || value.type === 'tool_result',
        );
    }
  }
}
