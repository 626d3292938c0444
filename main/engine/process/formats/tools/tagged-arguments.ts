import { parseExact } from '../../../../support/exact-json.ts';
import { literal, sequence } from '../grammar/expression.ts';
import { partialMatchLength } from '../held-text.ts';
import type { SchemaDocument } from '../schema/document.ts';
import { Keys } from '../schema/keys.ts';
import { derived, type Schema, type Type } from '../schema/keywords.ts';
import { JSON_NOTATION, NO_BRACKETS, verbatim } from '../schema/notation.ts';
import { remembered, typeOf, writtenTypes } from '../schema/types.ts';
import { escaped, type ArgumentPiece, type ArgumentStyle } from './arguments.ts';

const END = '\n</parameter>';

/** The strings that would be read as a value of each type, and a few more. */
const LOOKALIKES: Partial<Record<Type, string>> = {
  object: String.raw`\{\s*("[^]*)?\}`,
  array: String.raw`\[\s*(([-\d"[{]|true|false|null)[^]*)?\]`,
  number: String.raw`-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?`,
  integer: String.raw`-?(0|[1-9]\d*)(\.0+|(\.\d+)?[eE][+-]?\d+)?`,
  boolean: 'true|false',
  null: 'null',
};

/** Qwen3-Coder and its heirs put each argument between tags: a string as it is, and anything else as JSON. */
export const TAGGED_ARGUMENTS: ArgumentStyle = {
  notation: {
    ...JSON_NOTATION,
    key: verbatim('', '>'),
    member: (key, value) =>
      sequence([literal('<parameter='), key, literal('>\n'), value, literal(`${END}\n`)]),
    object: NO_BRACKETS,
    limits: unmistakable,
    inner: { ...JSON_NOTATION, string: verbatim('', END), inner: JSON_NOTATION },
  },
  start: '<',
  reader(parameters) {
    const reader = new Reader(parameters);
    return (text) => reader.push(text);
  },
};

class Reader {
  readonly #parameters: SchemaDocument;
  #held = '';
  #isFirst = true;
  /** What the argument that is being read may be. Only one that has to be a string can be streamed. */
  #types: Type[] | 'string' | undefined;

  constructor(parameters: SchemaDocument) {
    this.#parameters = parameters;
  }

  push(text: string): ArgumentPiece {
    this.#held += text;
    let json = '';
    for (let piece = this.#next(); piece !== ''; piece = this.#next()) json += piece;
    const rest = this.#held.trimStart();
    if (this.#types || !rest.startsWith('</function>')) return { json };
    return { json: json + (this.#isFirst ? '{}' : '}'), rest };
  }

  /** The next piece of JSON; empty if more text is needed. */
  #next(): string {
    if (!this.#types) return this.#key();
    const held = this.#held;
    const types = this.#types;
    const end = held.indexOf(END);
    if (end >= 0) {
      this.#held = held.slice(end + END.length);
      this.#types = undefined;
      return types === 'string' ? `${escaped(held.slice(0, end))}"` : valueOf(held.slice(0, end), types);
    }
    const safe = types === 'string' ? held.length - partialMatchLength(held, [END]) : 0;
    this.#held = held.slice(safe);
    return escaped(held.slice(0, safe));
  }

  #key(): string {
    const [tag, key = ''] = /^\s*<parameter=([^>]*)>\n/.exec(this.#held) ?? [];
    if (!tag) return '';
    const types = typesOf(this.#parameters, key);
    const before = this.#isFirst ? '{' : ',';
    this.#held = this.#held.slice(tag.length);
    this.#isFirst = false;
    this.#types = types.every((type) => type === 'string') ? 'string' : types;
    return `${before}${JSON.stringify(key)}:${this.#types === 'string' ? '"' : ''}`;
  }
}

const keysOf = remembered((document: SchemaDocument) =>
  document.branches([document.root]).map((branch) => new Keys(document, branch)),
);

/** What the reader may take an argument for, or with no key any argument that is not named. */
function typesOf(document: SchemaDocument, key?: string): Type[] {
  const kinds = keysOf(document).flatMap((keys) => {
    if (key !== undefined) return [keys.schemasOf(key)];
    const elsewhere = keysOf(document).length > 1 ? keys.named.map((name) => keys.schemasOf(name)) : [];
    return [...keys.others().map(({ schemas }) => schemas), ...elsewhere];
  });
  return [...new Set(kinds.flatMap((schemas) => document.branches(schemas)).flatMap(writtenTypes))];
}

/** A string has no quotes here, so one such as `12` is read as a number if that may be one, valid or not. */
function unmistakable(document: SchemaDocument, key?: string): Schema[] {
  const types = typesOf(document, key);
  const lookalikes = types.flatMap((type) => LOOKALIKES[type] ?? []);
  if (!types.includes('string') || lookalikes.length === 0) return [];
  const notPattern = String.raw`^[ \t\r\n]*(${lookalikes.join('|')})[ \t\r\n]*$`;
  return [document.add(derived(`type at #/properties/${key ?? '*'}`, { notPattern }))];
}

function valueOf(text: string, types: Type[]): string {
  try {
    const type = typeOf(parseExact(text));
    if (type !== 'string' && (types.includes(type) || (type === 'integer' && types.includes('number'))))
      return text;
  } catch {
    // What is not JSON is a string.
  }
  return JSON.stringify(text);
}
