import { choice, literal } from '../grammar/expression.ts';
import { both } from '../grammar/language.ts';
import { matchingWhole, spelt } from '../grammar/pattern.ts';
import { partialMatchLength } from '../held-text.ts';
import { JSON_NOTATION, verbatim } from '../schema/notation.ts';
import { languageOf } from '../schema/strings.ts';
import { escaped, type ArgumentPiece, type ArgumentStyle } from './arguments.ts';

export const GEMMA_QUOTE = '<|"|>';

const STRING = verbatim(GEMMA_QUOTE, GEMMA_QUOTE);
const BARE_KEY = /^[\w$@./-]+( [\w$@./-]+)*$/;

/** Gemma 4 writes JSON with bare keys, and with strings unescaped between two tokens: `{city:<|"|>Oslo<|"|>}`. */
export const GEMMA_ARGUMENTS: ArgumentStyle = {
  notation: {
    ...JSON_NOTATION,
    string: STRING,
    key: {
      known: (text) => (BARE_KEY.test(text) ? literal(text) : STRING.known(text)),
      any: (texts) =>
        choice([spelt(both([languageOf(texts), matchingWhole(BARE_KEY.source)])), STRING.any(texts)]),
    },
    sortsKeys: true,
  },
  start: String.raw`\{`,
  reader() {
    const reader = new Reader();
    return (text) => reader.push(text);
  },
};

class Reader {
  #held = '';
  readonly #brackets: string[] = [];
  #inString = false;
  #atKey = false;

  push(text: string): ArgumentPiece {
    this.#held += text;
    let json = '';
    for (let piece = this.#next(); piece !== ''; piece = this.#next()) {
      json += piece;
      if (this.#brackets.length === 0) return { json, rest: this.#held };
    }
    return { json };
  }

  /** The next piece of JSON; empty if more text is needed. */
  #next(): string {
    const held = this.#held;
    if (held.startsWith(GEMMA_QUOTE)) {
      this.#inString = !this.#inString;
      this.#atKey = false;
      this.#take(GEMMA_QUOTE.length);
      return '"';
    }
    if (this.#inString) {
      const end = held.indexOf(GEMMA_QUOTE);
      return escaped(this.#take(end >= 0 ? end : held.length - partialMatchLength(held, [GEMMA_QUOTE])));
    }
    if (GEMMA_QUOTE.startsWith(held)) return '';
    if (this.#atKey && !/^[\s}]/.test(held)) {
      this.#atKey = !held.includes(':');
      return this.#atKey ? '' : JSON.stringify(this.#take(held.indexOf(':')));
    }
    const sign = this.#take(1);
    if (sign === '{' || sign === '[') this.#brackets.push(sign);
    if (sign === '}' || sign === ']') this.#brackets.pop();
    if (sign.trim() !== '') this.#atKey = sign === '{' || (sign === ',' && this.#brackets.at(-1) === '{');
    return sign;
  }

  #take(length: number): string {
    const taken = this.#held.slice(0, length);
    this.#held = this.#held.slice(length);
    return taken;
  }
}
