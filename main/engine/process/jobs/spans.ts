// A prompt is spans of tokens and of media. This file alone compares two prompts and cuts one into batches.
import { RequestError } from '../../../inference/request-error.ts';

/** An image or a sound, which the model takes as embeddings. */
export interface Media {
  /** A digest of the content and of how it is encoded. */
  hash: string;
  /** How many cells of the KV cache it fills. */
  cells: number;
  /** How far it advances the position. With M-RoPE that is less than `cells`. */
  positions: number;
}

export interface MediaSpan extends Media {
  /** The index of its first cell. */
  start: number;
}

/** Plain data, so that it crosses between threads as one typed array and a short list. Lengths count cells. */
export interface Spans<Tokens extends ArrayLike<number> = ArrayLike<number>> {
  /** One entry for each cell: a token, or MEDIA_CELL. */
  readonly tokens: Tokens;
  /** In rising order. */
  readonly media: readonly MediaSpan[];
}

const MEDIA_CELL = -1;

export function spansOf(...parts: (ArrayLike<number> | Media)[]): Spans<Int32Array<ArrayBuffer>> {
  const size = (part: (typeof parts)[number]): number => ('hash' in part ? part.cells : part.length);
  const tokens = new Int32Array(parts.reduce((sum, part) => sum + size(part), 0)).fill(MEDIA_CELL);
  const media: MediaSpan[] = [];
  let start = 0;
  for (const part of parts) {
    if ('hash' in part) media.push({ ...part, start });
    else tokens.set(part, start);
    start += size(part);
  }
  return { tokens, media };
}

/** For plain tokens. Prompts are compared with `sharedCells`, since the cells of all media look alike. */
export function commonPrefixLength(first: ArrayLike<number>, second: ArrayLike<number>): number {
  const limit = Math.min(first.length, second.length);
  let length = 0;
  while (length < limit && first[length] === second[length]) length++;
  return length;
}

/** The length of the prefix that two prompts share. A media span matches whole or not at all. */
export function sharedCells(first: Spans, second: Spans): number {
  let index = 0;
  while (isSameSpan(first.media[index], second.media[index])) index++;
  const unmatched = Math.min(first.media[index]?.start ?? Infinity, second.media[index]?.start ?? Infinity);
  return Math.min(commonPrefixLength(first.tokens, second.tokens), unmatched);
}

function isSameSpan(first: MediaSpan | undefined, second: MediaSpan | undefined): boolean {
  if (!first || !second) return false;
  return (['hash', 'start', 'cells', 'positions'] as const).every((key) => first[key] === second[key]);
}

export interface Overlap {
  /** How many cells of the prompt match. The last is left out, since it must be run for its logits. */
  shared: number;
  /** How many of those the model is sure to keep when it rewinds. */
  reach: number;
}

/** What a KV cache that holds `held` offers a prompt. With `checkpoints`, the model can rewind only to one of them. */
export function overlap(
  held: Spans,
  checkpoints: readonly { length: number }[] | null,
  prompt: Spans,
): Overlap {
  const most = Math.min(sharedCells(held, prompt), prompt.tokens.length - 1);
  const shared = prompt.media.find(({ start, cells }) => start < most && most < start + cells)?.start ?? most;
  if (!checkpoints || shared === held.tokens.length) return { shared, reach: shared };
  return { shared, reach: checkpoints.findLast(({ length }) => length <= shared)?.length ?? 0 };
}

/** The media spans that lie wholly within the first `length` cells. */
export function mediaWithin({ media }: Spans, length: number): readonly MediaSpan[] {
  return media.filter(({ start, cells }) => start + cells <= length);
}

/** Where a batch that begins at cell `from` ends: after at most `room` tokens, or after one whole media span. */
export function batchEnd({ tokens, media }: Spans, from: number, room: number): number {
  for (const { start, cells } of media) {
    if (start >= from) return start === from ? start + cells : Math.min(from + room, start);
  }
  return Math.min(from + room, tokens.length);
}

/** The position at which the model sees a cell that is a token or begins a media span. */
export function positionOf({ media }: Spans, cell: number): number {
  let position = cell;
  for (const { start, cells, positions } of media) if (start < cell) position += positions - cells;
  return position;
}

/** A batch of the addon holds only tokens, and a media span would need embeddings. */
export function refuseMedia({ media }: Spans): void {
  if (media.length === 0) return;
  throw new RequestError(
    'invalid',
    'The prompt holds an image or a sound, and Gesso reads only text. Remove it.',
  );
}
