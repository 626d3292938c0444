import {
  character,
  choice,
  EMPTY,
  literal,
  optional,
  repeat,
  rule,
  sequence,
  type Expression,
} from '../grammar/expression.ts';
import { ANY_TEXT, both, concatenate, either, exactly, not, type Language } from '../grammar/language.ts';
import { regex, spelt } from '../grammar/pattern.ts';
import { ANY_CHARACTER, includes, rangesOf, subtract, union, type Ranges } from '../grammar/ranges.ts';
import type { SchemaDocument } from './document.ts';
import type { Schema } from './keywords.ts';
import { anyLength, languageOf, type Texts } from './strings.ts';

/** How a text is written, whether it is known or is the model's to choose. */
export interface Quoting {
  known(text: string): Expression;
  /** Throws Inexpressible. */
  any(texts: Texts): Expression;
}

export interface Brackets {
  open: Expression;
  comma: Expression;
  close: Expression;
}

/** A way to write JSON's values. Some models write the arguments of a tool in a way of their own. */
export interface Notation {
  string: Quoting;
  key: Quoting;
  member(key: Expression, value: Expression): Expression;
  object: Brackets;
  array: Brackets;
  /** For the values inside an object or an array, if theirs differs. */
  inner?: Notation;
  /** What the value under a key, or under any that is not named, must also satisfy to be read back as it was meant. */
  limits?(document: SchemaDocument, key?: string): Schema[];
  /** Whether the model is used to keys in alphabetical order. */
  sortsKeys?: boolean;
}

const QUOTE = literal('"');
const NEEDS_ESCAPE = union([[0, 0x1f]], rangesOf('"\\'));
const ESCAPABLE = [...Array(0x20).keys(), 0x22, 0x5c];

/** Any character of the Basic Multilingual Plane or a whole surrogate pair, by its number, or a slash. */
const ANY_ESCAPE = rule(() =>
  regex(
    String.raw`\\(/|u(?![dD][89a-fA-F])H{4}|u[dD][89abAB]HH\\u[dD][c-fC-F]HH)`.replaceAll('H', '[0-9a-fA-F]'),
  ),
);

function jsonCharacter(set: Ranges): Expression {
  const escapes = ESCAPABLE.filter((point) => includes(set, point)).map((point) =>
    literal(JSON.stringify(String.fromCodePoint(point)).slice(1, -1)),
  );
  const isAny = subtract(ANY_CHARACTER, set).length === 0;
  return choice([character(subtract(set, NEEDS_ESCAPE)), ...escapes, ...(isAny ? [ANY_ESCAPE] : [])]);
}

/** Writes a large set once, as a rule, however many states read it. */
function sharing(spell: (set: Ranges) => Expression): (set: Ranges) => Expression {
  const rules = new Map<string, Expression>();
  return (set) => {
    if ((set.at(-1)?.[1] ?? 0) < 0x80 && set.length < 3 && !includes(set, 0x0a)) return spell(set);
    const shared = rules.get(set.join()) ?? rule(() => spell(set));
    rules.set(set.join(), shared);
    return shared;
  };
}

const ANY_JSON_CHARACTER = rule(() => jsonCharacter(ANY_CHARACTER));

const JSON_STRING: Quoting = {
  known: (text) => literal(JSON.stringify(text)),
  any(texts) {
    const { language, min, max } = texts;
    const inside =
      language === ANY_TEXT
        ? repeat(ANY_JSON_CHARACTER, min, max)
        : spelt(languageOf(texts), sharing(jsonCharacter), texts.mostStates);
    return sequence([QUOTE, inside, QUOTE]);
  },
};

/** A long limit on a text that is written as it is gets counted in blocks of this many characters. */
const BLOCK = 32;

/** Text as it is between two marks. It cannot hold the `end` that a reader looks for. */
export function verbatim(mark: string, end: string): Quoting {
  const written = (texts: Texts): Expression => {
    const endless = not(concatenate([ANY_TEXT, exactly(end), ANY_TEXT]));
    return spelt(both([languageOf(texts), endless]), sharing(character), texts.mostStates);
  };
  const anyText = rule(() => written(anyLength(ANY_TEXT)));

  const parts = new Map<string, Expression>();
  const part = (min: number, max: number): Expression => {
    const key = `${min} ${max}`;
    const shared = parts.get(key) ?? rule(() => written({ language: withoutHalves(end), min, max }));
    parts.set(key, shared);
    return shared;
  };
  const inside = (texts: Texts): Expression => {
    const { language, min, max } = texts;
    if (languageOf(texts) === ANY_TEXT) return anyText;
    if (language !== ANY_TEXT || min >= BLOCK || max < 2 * BLOCK || max === Infinity) return written(texts);
    const [block, blocks] = [part(BLOCK, BLOCK), Math.floor(max / BLOCK)];
    return choice([
      part(min, BLOCK - 1),
      sequence([repeat(block, 1, blocks - 1), part(0, BLOCK - 1)]),
      sequence([repeat(block, blocks, blocks), part(0, max % BLOCK)]),
    ]);
  };
  return {
    known: (text) => (text.includes(end) ? choice([]) : literal(mark + text + mark)),
    any: (texts) => sequence([literal(mark), inside(texts), literal(mark)]),
  };
}

/** The texts that neither close nor open with half of `end` or more, so that it cannot span two of them. */
function withoutHalves(end: string): Language {
  const halves = Array.from({ length: end.length - 1 }, (_, index) => {
    const [before, after] = [end.slice(0, index + 1), end.slice(index + 1)];
    return concatenate(
      before.length >= after.length ? [ANY_TEXT, exactly(before)] : [exactly(after), ANY_TEXT],
    );
  });
  return not(either(halves));
}

/** Bounded, or a model that has lost its way writes white space until the context is full. */
export const SPACE = optional(
  rule(() => choice([literal(' '), sequence([literal('\n'), repeat(character(rangesOf(' \t')), 0, 40)])])),
);

function brackets(open: string, close: string): Brackets {
  return {
    open: sequence([literal(open), SPACE]),
    comma: sequence([literal(','), SPACE]),
    close: sequence([SPACE, literal(close)]),
  };
}

export const NO_BRACKETS: Brackets = { open: EMPTY, comma: EMPTY, close: EMPTY };

export const JSON_NOTATION: Notation = {
  string: JSON_STRING,
  key: JSON_STRING,
  member: (key, value) => sequence([key, literal(':'), optional(literal(' ')), value]),
  object: brackets('{', '}'),
  array: brackets('[', ']'),
};

/** What the compiler lends to the code for objects, arrays and numbers. */
export interface Scope {
  document: SchemaDocument;
  notation: Notation;
  anyOrder: boolean;
  /** The grammar of a nested value that satisfies all of `schemas`. */
  value: (schemas: Schema[]) => Expression;
  /** A grammar for each such value, if the values can be listed. */
  values: (schemas: Schema[]) => Expression[] | undefined;
  attempt: (express: () => Expression) => Expression | undefined;
}
