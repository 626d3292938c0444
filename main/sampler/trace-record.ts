import { FATES, type Fate } from '../../contract/traces.ts';

/*
 * What the sampler keeps of one step, in 32-bit words (native/sampler/core/trace.cpp writes it): an entry for the token
 * that was drawn, five floats, then an entry for each of the model's likeliest tokens. An entry is the token with its
 * fate in the high byte, its logit and its chance. A token that was not drawn has a record of zeros.
 */
const LISTED = 40;
const ENTRY_WORDS = 3;
const HEAD_WORDS = ENTRY_WORDS + 5;
const FATE_SHIFT = 24;
const TOKEN_BITS = 2 ** FATE_SHIFT - 1;
export const RECORD_WORDS = HEAD_WORDS + LISTED * ENTRY_WORDS;

export interface Entry {
  token: number;
  /** As the model wrote it. */
  logit: number;
  fate: Fate;
  /** Its probability in the final distribution. NaN if that is unknown. */
  chance: number;
}

/** A view of one record. */
export class StepRecord {
  readonly #words: Uint32Array;
  readonly #floats: Float32Array;

  private constructor(words: Uint32Array) {
    this.#words = words;
    this.#floats = new Float32Array(words.buffer, words.byteOffset, words.length);
  }

  /** Undefined past the last of the records, and for a token that was not drawn. */
  static at(records: Uint32Array, index: number): StepRecord | undefined {
    const start = index * RECORD_WORDS;
    return records[start] ? new StepRecord(records.subarray(start, start + RECORD_WORDS)) : undefined;
  }

  get drawn(): Entry {
    return this.#entry(0);
  }

  /** The likeliest first. */
  get listed(): Entry[] {
    const entries = Array.from({ length: LISTED }, (_, rank) => this.#entry(HEAD_WORDS + rank * ENTRY_WORDS));
    return entries.filter(({ logit }) => logit > -Infinity);
  }

  /** Those, and the token that was drawn if it came from further down. */
  get known(): Entry[] {
    const { listed, drawn } = this;
    return listed.some(({ token }) => token === drawn.token) ? listed : [...listed, drawn];
  }

  /** The model's probability of all tokens but the known ones. */
  get tailMass(): number {
    const isListed = this.known.length === this.listed.length;
    return Math.max(this.#float(4) - (isListed ? 0 : this.probability(this.drawn)), 0);
  }

  /** Of the model's whole distribution, in nats. */
  get entropy(): number {
    return this.#float(5);
  }

  /** What mirostat and adaptive-p had learnt by this step. */
  get steering(): { surpriseLimit: number; adaptiveTarget: number } {
    return { surpriseLimit: this.#float(6), adaptiveTarget: this.#float(7) };
  }

  /** Under the model. */
  probability({ logit }: Entry): number {
    return Math.min(Math.exp(logit - this.#float(3)), 1);
  }

  #float(word: number): number {
    return this.#floats[word] ?? NaN;
  }

  #entry(word: number): Entry {
    const bits = this.#words[word] ?? 0;
    const fate = FATES[bits >>> FATE_SHIFT] ?? 'unknown';
    return { token: bits & TOKEN_BITS, fate, logit: this.#float(word + 1), chance: this.#float(word + 2) };
  }
}

/** Adds every token that a record names. */
export function collectTokens(record: Uint32Array, tokens: Set<number>): void {
  for (let word = HEAD_WORDS; word < RECORD_WORDS; word += ENTRY_WORDS) {
    tokens.add((record[word] ?? 0) & TOKEN_BITS);
  }
}
