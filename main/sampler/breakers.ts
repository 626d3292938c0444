import type { Breaker, SamplerVocabulary } from './types.ts';

/** Users type their own breakers, so the cache of each vocabulary is emptied when it holds this many. */
const CACHE_LIMIT = 256;
/** The sampler spells out every sequence between two steps, while other replies wait. */
const MOST_SEQUENCES = 400_000;
const MOST_TOKENS = 4_000_000;

const cache = new WeakMap<SamplerVocabulary, Map<string, Breaker[]>>();

/**
 * The token sequences that spell some DRY breakers: each token that holds a text, and each token that ends
 * with its start, followed by the tokens of the rest. Finding them reads the whole vocabulary.
 */
export function spellBreakers(texts: string[], vocabulary: SamplerVocabulary): Breaker[] {
  const known = cache.get(vocabulary) ?? new Map<string, Breaker[]>();
  cache.set(vocabulary, known);
  if (known.size >= CACHE_LIMIT) known.clear();
  let pieces: string[] | undefined;
  const size = { sequences: 0, tokens: 0 };
  return [...new Set(texts)].flatMap((text) => {
    const breakers = known.get(text) ?? spell(text, (pieces ??= piecesOf(vocabulary)), vocabulary);
    known.set(text, breakers);
    for (const { heads, tail } of breakers) {
      size.sequences += heads.length;
      size.tokens += heads.length * (1 + tail.length);
    }
    if (size.sequences <= MOST_SEQUENCES && size.tokens <= MOST_TOKENS) return breakers;
    throw new Error(
      "dry_sequence_breakers can be spelt in too many ways with this model's tokens. Use fewer or shorter ones",
    );
  });
}

/** One character for each byte, since a token may end inside a character. */
function bytewise(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');
}

function piecesOf(vocabulary: SamplerVocabulary): string[] {
  return Array.from({ length: vocabulary.size }, (_, token) => bytewise(vocabulary.piece(token)));
}

function spell(text: string, pieces: string[], vocabulary: SamplerVocabulary): Breaker[] {
  const bytes = Buffer.from(text);
  const whole = bytewise(bytes);
  const tailAfter = (length: number): number[] => {
    const rest = bytes.subarray(length);
    if (rest.length === 0) return [];
    // What is left of a split character is no text to tokenize; it can only follow as single bytes.
    const split = rest.findIndex((byte) => (byte & 0xc0) !== 0x80);
    const loose = rest.subarray(0, split < 0 ? rest.length : split);
    const looseTokens = Array.from(loose, (byte) => pieces.indexOf(String.fromCharCode(byte)));
    return [...looseTokens, ...vocabulary.tokenize(rest.subarray(loose.length).toString())];
  };
  /** By how many of the text's bytes they spell. */
  const heads: number[][] = [];
  pieces.forEach((piece, token) => {
    if (piece.includes(whole)) {
      (heads[whole.length] ??= []).push(token);
      return;
    }
    for (let length = 1; length < whole.length && length <= piece.length; length++) {
      const mayMatch = piece[piece.length - length] === whole[0];
      if (mayMatch && piece.endsWith(whole.slice(0, length))) (heads[length] ??= []).push(token);
    }
  });
  return heads
    .flatMap((tokens, length) => ({ heads: Int32Array.from(tokens), tail: tailAfter(length) }))
    .filter(({ tail }) => !tail.includes(-1));
}

export function breakerOf([head = 0, ...tail]: number[]): Breaker {
  return { heads: Int32Array.of(head), tail };
}

/** The sequences that a text could hold, if `has` tells which tokens it has. */
export function sequencesWithin(breakers: Breaker[], has: (token: number) => boolean): number[][] {
  return breakers
    .filter(({ tail }) => tail.every(has))
    .flatMap(({ heads, tail }) => Array.from(heads.filter(has), (head) => [head, ...tail]));
}
