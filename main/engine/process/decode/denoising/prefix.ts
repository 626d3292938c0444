import type { Reuse } from '../../jobs/messages.ts';
import { batchEnd, positionOf, sharedCells, type Spans } from '../../jobs/spans.ts';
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
  rewindFor(wanted: Spans, unit = 1): Reuse {
    const common = unit === this.#unit ? sharedCells({ tokens: this.#tokens, media: [] }, wanted) : 0;
    const shared = common - (common % unit);
    this.#unit = unit;
    if (this.#cache.truncate(shared)) this.#tokens.length = shared;
    else this.clear();
    return { reused: this.#tokens.length, lost: shared - this.#tokens.length };
  }

  /** Prefills the rest of `wanted`, which begins with what is held. */
  *prefill(wanted: Spans<Int32Array>, chunk: number): Passes<void> {
    while (this.#tokens.length < wanted.tokens.length) {
      const start = this.#tokens.length;
      const tokens = wanted.tokens.subarray(start, batchEnd(wanted, start, chunk));
      this.#cache.append(positionOf(wanted, start), tokens);
      this.adopt(tokens);
      yield { type: 'reading', completed: this.#tokens.length, total: wanted.tokens.length };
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
