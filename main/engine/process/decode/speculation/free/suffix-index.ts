/** Stands between two texts of an index. Like a cell of media it is no token, so it is never drafted. */
export const BREAK = -1;
/** A match is measured no further than this. */
export const LONGEST_MATCH = 40;

/** How many last tokens each table is keyed by. The long keys find a passage among many that end alike. */
const KEY_LENGTHS = [4, 2, 1];
const PLACES_PER_KEY = 8;
const LEAST_CAPACITY = 1024;

/** Hash chains, as LZ77 keeps them. A place is the index after a key, so 0 is free to end a chain. */
interface Table {
  keyLength: number;
  latest: Int32Array;
  previous: Int32Array;
}

/** A text that can say where its last tokens, or those of another text, came before. A token takes 28 to 56 bytes. */
export class SuffixIndex {
  #tokens = new Int32Array(0);
  #length = 0;
  #tables: Table[] = [];

  get length(): number {
    return this.#length;
  }

  at(place: number): number {
    return place < this.#length ? (this.#tokens[place] ?? BREAK) : BREAK;
  }

  slice(start: number, end: number): Int32Array {
    return this.#tokens.slice(start, end);
  }

  append(tokens: ArrayLike<number>): void {
    const length = this.#length + tokens.length;
    if (length >= this.#tokens.length) this.#grow(length);
    this.#tokens.set(tokens, this.#length);
    this.#linkUpTo(length);
  }

  truncate(length: number): void {
    for (; this.#length > length; this.#length--) {
      for (const { keyLength, latest, previous } of this.#tables)
        latest[this.#hash(this.#length, keyLength) & (latest.length - 1)] = previous[this.#length] ?? 0;
      this.#tokens[this.#length - 1] = BREAK;
    }
  }

  /** The latest places that may follow the same tokens as the end of `text` does. `matchAt` tells whether they do. */
  placesLike(text: SuffixIndex): Set<number> {
    const places = new Set<number>();
    for (const { keyLength, latest, previous } of this.#tables) {
      let place = latest[text.#hash(text.#length, keyLength) & (latest.length - 1)] ?? 0;
      for (let tried = 0; place > 0 && tried < PLACES_PER_KEY; tried++) {
        places.add(place);
        place = previous[place] ?? 0;
      }
    }
    return places;
  }

  /** How many of the last tokens of `text` come just before `place`. */
  matchAt(place: number, text: SuffixIndex): number {
    const most = Math.min(place, text.#length, LONGEST_MATCH);
    let length = 0;
    while (length < most && this.at(place - 1 - length) === text.at(text.#length - 1 - length)) length++;
    return length;
  }

  #grow(length: number): void {
    const capacity = Math.max(LEAST_CAPACITY, 2 ** Math.ceil(Math.log2(length + 1)));
    const [held, tokens] = [this.#length, new Int32Array(capacity)];
    tokens.set(this.#tokens);
    this.#tokens = tokens;
    this.#tables = KEY_LENGTHS.map((keyLength) => ({
      keyLength,
      latest: new Int32Array(capacity),
      previous: new Int32Array(capacity),
    }));
    this.#length = 0;
    this.#linkUpTo(held);
  }

  #linkUpTo(length: number): void {
    for (const { keyLength, latest, previous } of this.#tables) {
      for (let place = this.#length + 1; place <= length; place++) {
        const bucket = this.#hash(place, keyLength) & (latest.length - 1);
        previous[place] = latest[bucket] ?? 0;
        latest[bucket] = place;
      }
    }
    this.#length = length;
  }

  #hash(place: number, keyLength: number): number {
    let hash = 0;
    for (let index = Math.max(0, place - keyLength); index < place; index++) {
      hash = Math.imul(hash ^ (this.#tokens[index] ?? 0), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    return hash;
  }
}
