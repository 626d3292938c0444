/** What an n-gram that is new costs a run, where one that came before earns it 1. */
const NOVELTY_COST = 4;
/** The most that a run can save up, so that it ends soon after the text has moved on. */
const MOST_CREDIT = 64;
/** A stretch only counts as repetition beyond this many times the n-grams that it is made of. */
const FREE_ROUNDS = 3;
/** The longest stretch that is looked at. */
const WINDOW = 4096;

interface Place {
  symbol: number;
  /** The hash of the n-gram that ends here. */
  gram: number;
  /** Where that n-gram last ended, or -1. */
  previous: number;
  /** Whether it has come again since. */
  recurs: boolean;
  credit: number;
  /** Where the run that this place is in began, or else where the next one could. */
  run: number;
}

/** The end of a text, where it goes round. */
export interface Stretch {
  start: number;
  /** How many different n-grams it has. For an exact cycle that is the period. */
  period: number;
  /** Its length, less the free rounds. */
  excess: number;
}

/**
 * Follows how a growing text repeats itself. A run is a span whose n-grams have nearly all come before, in any order,
 * so it covers a cycle that varies. A text that keeps bringing something new, as a list or a table does, has no long run.
 */
export class Repetition {
  readonly #gramLength: number;
  readonly #places: Place[] = [];
  /** Where each n-gram last ended. */
  readonly #latest = new Map<number, number>();

  constructor(gramLength: number) {
    this.#gramLength = gramLength;
  }

  /** No repetition that goes on from here can have begun before this place. */
  get run(): number {
    return this.#places.at(-1)?.run ?? 0;
  }

  push(symbol: number): void {
    const places = this.#places;
    const index = places.length;
    const first = Math.max(index + 1 - this.#gramLength, 0);
    let hash = 1;
    for (let at = first; at <= index; at++) {
      hash = Math.imul(hash ^ (hash >>> 15) ^ (places[at]?.symbol ?? symbol), 0x9e3779b1);
    }
    // Thirty bits, which a Map holds without allocating.
    const gram = hash >>> 2;
    const previous = this.#latest.get(gram) ?? -1;
    const change = previous < 0 ? -NOVELTY_COST : 1;
    const credit = Math.min(Math.max((places.at(-1)?.credit ?? 0) + change, 0), MOST_CREDIT);
    const run = credit > 0 ? this.run : Math.max(index + 2 - this.#gramLength, 0);
    places.push({ symbol, gram, previous, recurs: false, credit, run });
    this.#latest.set(gram, index);
    this.#mark(previous, true);
  }

  rewind(length: number): void {
    for (const { gram, previous } of this.#places.splice(length).reverse()) {
      this.#latest.set(gram, previous);
      this.#mark(previous, false);
    }
  }

  /** The stretch of the present run, from `floor` on, that has the greatest excess. */
  stretch(floor: number): Stretch {
    const places = this.#places;
    const { length } = places;
    const lowest = Math.max(this.run, floor, length - WINDOW);
    let best = { start: length, period: 0, excess: 0 };
    for (let start = length - this.#gramLength, period = 0; start >= lowest; start--) {
      if (!places[start + this.#gramLength - 1]?.recurs) period++;
      const excess = length - start - FREE_ROUNDS * period;
      if (excess > best.excess) best = { start, period, excess };
    }
    return best;
  }

  #mark(index: number, recurs: boolean): void {
    const place = this.#places[index];
    if (place) place.recurs = recurs;
  }
}
