import { commonPrefixLength } from '../sequence.ts';
import type { Passes } from './loop.ts';

export interface PrefixCache {
  /** Keeps the first `length` tokens, or returns false. A length of 0 always succeeds. */
  truncate(length: number): boolean;
  append(position: number, tokens: Int32Array): void;
}

/** The finished text that a model's cache holds, from block to block and from one request to the next. */
export class Prefix {
  readonly #cache: PrefixCache;
  readonly #tokens: number[] = [];
  #unit = 1;

  constructor(cache: PrefixCache) {
    this.#cache = cache;
  }

  /** Keeps as much of `wanted` as it can. The tokens of one `unit` saw each other, so they stand or fall together. */
  rewindFor(wanted: Int32Array, unit = 1): { reused: number; lost: number } {
    const common = unit === this.#unit ? commonPrefixLength(this.#tokens, wanted) : 0;
    const shared = common - (common % unit);
    this.#unit = unit;
    if (this.#cache.truncate(shared)) this.#tokens.length = shared;
    else this.clear();
    return { reused: this.#tokens.length, lost: shared - this.#tokens.length };
  }

  /** Reads the rest of `wanted`, which begins with what is held. */
  *read(wanted: Int32Array, chunk: number): Passes<void> {
    while (this.#tokens.length < wanted.length) {
      const position = this.#tokens.length;
      const tokens = wanted.subarray(position, position + chunk);
      this.#cache.append(position, tokens);
      this.adopt(tokens);
      yield { type: 'reading', completed: this.#tokens.length, total: wanted.length };
    }
  }

  /** Records tokens that another pass has appended to the cache. */
  adopt(tokens: Int32Array): void {
    for (const token of tokens) this.#tokens.push(token);
  }

  clear(): void {
    this.#cache.truncate(0);
    this.#tokens.length = 0;
  }
}
