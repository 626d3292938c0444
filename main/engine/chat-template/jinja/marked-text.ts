import { checkLength, spend } from './budget.ts';

const OWN = 'o';
const FOREIGN = 'f';

/**
 * A text that knows which of its characters are the template's own, and which came from outside. A template sees
 * a message as it was typed, and can cut and join it in any way, but only its own characters spell a control token.
 */
export class MarkedText {
  static readonly EMPTY = new MarkedText('', '');
  readonly value: string;
  /** A letter for each code unit of the value. As a string, it is joined and sliced with no copying. */
  readonly #origins: string;

  private constructor(value: string, origins: string) {
    spend(1);
    this.value = value;
    this.#origins = origins;
  }

  static own(value: string): MarkedText {
    return new MarkedText(value, OWN.repeat(value.length));
  }

  static foreign(value: string): MarkedText {
    return new MarkedText(value, FOREIGN.repeat(value.length));
  }

  static join(parts: readonly MarkedText[], separator = MarkedText.EMPTY): MarkedText {
    return parts.reduce(
      (joined, part, index) => (index === 0 ? part : joined.concat(separator).concat(part)),
      MarkedText.EMPTY,
    );
  }

  get length(): number {
    return this.value.length;
  }

  isOwn(start?: number, end?: number): boolean {
    return !this.#origins.slice(start, end).includes(FOREIGN);
  }

  concat(other: MarkedText): MarkedText {
    if (other.length === 0) return this;
    checkLength(this.length + other.length);
    return new MarkedText(this.value + other.value, this.#origins + other.#origins);
  }

  repeat(count: number): MarkedText {
    checkLength(this.length * count);
    return new MarkedText(this.value.repeat(count), this.#origins.repeat(count));
  }

  slice(start: number, end?: number): MarkedText {
    return new MarkedText(this.value.slice(start, end), this.#origins.slice(start, end));
  }

  /** Another spelling of this text, such as its capitals. It is foreign if any of this text is. */
  respelt(value: string): MarkedText {
    return this.isOwn() ? MarkedText.own(value) : MarkedText.foreign(value);
  }
}
