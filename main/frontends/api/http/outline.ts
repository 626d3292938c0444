import { ApiError } from './errors.ts';

export const LIMITS = { depth: 64, values: 500_000, fields: 200_000, containers: 100_000 };
const COUNTED = { values: 'values', fields: 'fields', containers: 'objects and lists' };
const LONG_STRING = 16_384;

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('"\\,:[]{}');

export interface Span {
  start: number;
  end: number;
}

/** A value in the body's bytes. */
export interface Placed extends Span {
  parent: Container | undefined;
  /** Its index in the parent, or where its key is written. */
  place: number | Span;
}

/** An object or a list. */
interface Container extends Placed {
  isList: boolean;
  /** How many of its items come before the one being read. */
  commas: number;
  value?: unknown;
}

/**
 * Finds a body's containers and long strings as its bytes come, and refuses one whose parsing would hold up every
 * other request.
 */
export class Outline {
  readonly containers: Container[] = [];
  readonly longStrings: Placed[] = [];
  readonly #open: Container[] = [];
  readonly #counts = { values: 1, fields: 0, containers: 0 };
  #lastString: Span = { start: 0, end: 0 };
  /** The key whose value comes next. */
  #key: Span | undefined;
  #quoted = false;
  /** Where the next chunk starts, and the next byte to look at: an escaped one is skipped. */
  #offset = 0;
  #next = 0;

  add(chunk: Buffer): void {
    const offset = this.#offset;
    // Nearly every chunk of an image is in the middle of a string, and has nothing to look at.
    const isPlain = this.#quoted && !chunk.includes('"') && !chunk.includes('\\');
    let index = isPlain ? chunk.length : this.#next - offset;
    for (; index < chunk.length; index++) {
      const byte = chunk[index];
      if (byte === QUOTE) this.#quote(offset + index);
      else if (byte === BACKSLASH) index++;
      else if (!this.#quoted) this.#sign(byte, offset + index);
    }
    this.#next = offset + index;
    this.#offset += chunk.length;
  }

  #quote(at: number): void {
    this.#quoted = !this.#quoted;
    if (this.#quoted) {
      this.#lastString = { start: at, end: 0 };
      return;
    }
    this.#lastString.end = at + 1;
    const parent = this.#open.at(-1);
    const place = parent?.isList ? parent.commas : this.#key;
    if (at - this.#lastString.start > LONG_STRING && place !== undefined)
      this.longStrings.push({ ...this.#lastString, parent, place });
  }

  #sign(byte: number | undefined, at: number): void {
    const parent = this.#open.at(-1);
    if (byte === COLON) {
      this.#count('fields');
      this.#key = this.#lastString;
    } else if (byte === COMMA) {
      this.#count('values');
      this.#key = undefined;
      if (parent) parent.commas++;
    } else if (parent && (byte === CLOSE_LIST || byte === CLOSE_OBJECT)) {
      parent.end = at + 1;
      this.#open.pop();
    } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      this.#count('containers');
      this.#key = undefined;
      const place = parent?.isList === false ? this.#lastString : (parent?.commas ?? 0);
      const container = { start: at, end: at, isList: byte === OPEN_LIST, commas: 0, parent, place };
      this.containers.push(container);
      if (this.#open.push(container) <= LIMITS.depth) return;
      throw new ApiError(
        'invalid_request',
        `The body is nested deeper than the limit of ${LIMITS.depth} levels.`,
      );
    }
  }

  #count(kind: keyof typeof COUNTED): void {
    if (++this.#counts[kind] <= LIMITS[kind]) return;
    const limit = LIMITS[kind].toLocaleString('en-US');
    throw new ApiError(
      'request_too_large',
      `The body holds more than the limit of ${limit} ${COUNTED[kind]}.`,
    );
  }
}
