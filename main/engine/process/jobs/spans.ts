// A prompt is spans of tokens and of media. This file alone compares two prompts and cuts one into batches.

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
  /** In rising order. In a KV cache that has read only part of the last, that reaches beyond `tokens`. */
  readonly media: readonly MediaSpan[];
}

const MEDIA_CELL = -1;

/** Some tokens, or one span of media. */
export type PromptPart = ArrayLike<number> | Media;

export function cellsOf(parts: readonly PromptPart[]): number {
  return parts.reduce((sum, part) => sum + ('hash' in part ? part.cells : part.length), 0);
}

export function spansOf(...parts: PromptPart[]): Spans<Int32Array<ArrayBuffer>> {
  const tokens = new Int32Array(cellsOf(parts)).fill(MEDIA_CELL);
  const media: MediaSpan[] = [];
  let start = 0;
  for (const part of parts) {
    if ('hash' in part) media.push({ ...part, start });
    else tokens.set(part, start);
    start += cellsOf([part]);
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
  const shared = spanAt(prompt, most)?.start ?? most;
  if (!checkpoints || shared === held.tokens.length) return { shared, reach: shared };
  return { shared, reach: checkpoints.findLast(({ length }) => length <= shared)?.length ?? 0 };
}

/** The media span that a cell is part of. */
export function spanAt({ media }: Spans, cell: number): MediaSpan | undefined {
  return media.find(({ start, cells }) => start <= cell && cell < start + cells);
}

/** The media spans that lie wholly within the first `length` cells. */
export function mediaWithin({ media }: Spans, length: number): readonly MediaSpan[] {
  return media.filter(({ start, cells }) => start + cells <= length);
}

/** Where a batch that begins at cell `from` ends. It has at most `room` cells: all tokens, or all of one media span. */
export function batchEnd({ tokens, media }: Spans, from: number, room: number): number {
  for (const { start, cells } of media) {
    if (from < start + cells) return Math.min(from + room, from < start ? start : start + cells);
  }
  return Math.min(from + room, tokens.length);
}

/** The position at which the model sees a token, or at which the media span that holds the cell begins. */
export function positionOf({ media }: Spans, cell: number): number {
  let position = cell;
  for (const { start, cells, positions } of media) {
    if (start < cell) position += start + cells <= cell ? positions - cells : start - cell;
  }
  return position;
}

/** For what knows only tokens: a sampler's penalties, and a draft model. */
export function withoutMedia<Tokens extends Int32Array | readonly number[]>({
  tokens,
  media,
}: Spans<Tokens>): Tokens {
  return media.length === 0 ? tokens : (tokens.filter((token) => token !== MEDIA_CELL) as Tokens);
}
