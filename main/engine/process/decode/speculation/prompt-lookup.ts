import { AcceptanceRate, type Forecast } from './cost-model.ts';
import type { Drafter, DraftSession, DraftText } from './drafter.ts';

/** How many tokens must have come before, in the same order, for what followed them to be drafted. */
const SHORTEST_MATCH = 3;
const FAIR_MATCH = 5;
const LONG_MATCH = 9;

/** The `length` tokens before `source` equal those before `end`. */
interface Match {
  source: number;
  end: number;
  length: number;
}

/** Drafts that a text which has begun to repeat itself will go on doing so, as an edit or a quotation does. */
export const promptLookup: Drafter = {
  name: 'lookup',
  manner: 'by looking back in the text',
  open: () => new LookupSession(),
};

class LookupSession implements DraftSession {
  /** Where each run of tokens was last followed by another, by its hash. Every match is checked, so it may be stale. */
  readonly #followers = new Map<number, number>();
  readonly #rates = {
    short: new AcceptanceRate(0.25),
    fair: new AcceptanceRate(0.45),
    long: new AcceptanceRate(0.75),
  };
  #tokens: readonly number[] = [];
  #indexed = 0;
  #match: Match | undefined;

  forecast({ tokens }: DraftText): Forecast | undefined {
    // The array is the same from step to step, unless the prompt was replaced.
    if (tokens !== this.#tokens) [this.#tokens, this.#indexed, this.#match] = [tokens, 0, undefined];
    const last = this.#match;
    if (last) this.#score(last);
    const match = this.#find(last && last.source + tokens.length - last.end);
    this.#match = match;
    return match && { chance: (index) => this.#rateOf(match.length + index).chance, tokenMs: 0 };
  }

  draft({ tokens }: DraftText, length: number): Int32Array | undefined {
    if (!this.#match) return undefined;
    const { source, end } = this.#match;
    // A repeat that catches up with itself goes round again.
    return Int32Array.from({ length }, (_, index) => tokens[source + (index % (end - source))] ?? 0);
  }

  #rateOf(length: number): AcceptanceRate {
    const { short, fair, long } = this.#rates;
    if (length >= LONG_MATCH) return long;
    return length >= FAIR_MATCH ? fair : short;
  }

  /** What came next shows whether a match was right even if it was not verified, so the rates cost nothing to keep. */
  #score({ source, end, length }: Match): void {
    const tokens = this.#tokens;
    for (let index = 0; end + index < tokens.length; index++) {
      const hit = tokens[source + index] === tokens[end + index];
      this.#rateOf(length + index).record(hit);
      if (!hit) return;
    }
  }

  /** The place that was being followed, unless the latest place with the same last tokens matches better. */
  #find(followed: number | undefined): Match | undefined {
    const end = this.#tokens.length;
    for (let place = Math.max(Math.min(this.#indexed, end), SHORTEST_MATCH); place < end; place++) {
      this.#followers.set(this.#hashBefore(place), place);
    }
    this.#indexed = end;
    const latest = this.#followers.get(this.#hashBefore(end));
    const [kept, found] = [this.#lengthAt(followed), this.#lengthAt(latest)];
    const [source, length] = kept >= found ? [followed, kept] : [latest, found];
    return source !== undefined && length >= SHORTEST_MATCH ? { source, end, length } : undefined;
  }

  #lengthAt(source: number | undefined): number {
    const tokens = this.#tokens;
    if (source === undefined || source >= tokens.length) return 0;
    const limit = Math.min(source, 2 * LONG_MATCH);
    let length = 0;
    while (length < limit && tokens[source - 1 - length] === tokens[tokens.length - 1 - length]) length++;
    return length;
  }

  /** Thirty bits, which a Map holds without allocating. */
  #hashBefore(place: number): number {
    let hash = 0;
    for (let back = SHORTEST_MATCH; back > 0; back--) {
      hash = Math.imul(hash ^ (this.#tokens[place - back] ?? 0), 0x9e3779b1);
    }
    return hash >>> 2;
  }
}
