// What a template can take from a value: its items, slices and methods.
import { spend, spendOnSearch, spendOnText } from './budget.ts';
import { MarkedText } from './marked-text.ts';
import {
  entriesOf,
  indexIn,
  isNumber,
  itemsOf,
  keyOf,
  lengthOf,
  Namespace,
  numberOf,
  stringOf,
  textOf,
  withParameters,
  type Callable,
  type Dict,
  type Value,
} from './values.ts';

/** Python's, which differs from JavaScript's `\s`. */
const SPACE = String.raw`\p{White_Space}\x1c-\x1f`;
const IS_SPACE = new RegExp(`[${SPACE}]`, 'u');
const SPACES = new RegExp(`[${SPACE}]+`, 'gu');

type Methods<Self> = Record<string, (self: Self) => Callable>;

export const TEXT_METHODS = {
  strip: (text) => (given) => strip(text, given[0], 'both'),
  lstrip: (text) => (given) => strip(text, given[0], 'start'),
  rstrip: (text) => (given) => strip(text, given[0], 'end'),
  upper: (text) => () => text.respelt(stringOf(text).toUpperCase()),
  lower: (text) => () => text.respelt(stringOf(text).toLowerCase()),
  capitalize: (text) => () => capitalized(text, /^./su),
  title: (text) => () => capitalized(text, /(?<!\p{L})\p{L}/gu),
  startswith: (text) => (given) => given.flat().some((start) => stringOf(text).startsWith(stringOf(start))),
  endswith: (text) => (given) => given.flat().some((end) => stringOf(text).endsWith(stringOf(end))),
  find: (text) => (given) => {
    const at = indexIn(text, given[0]);
    return at < 0 ? at : lengthOf(text.slice(0, at));
  },
  count: (text) => (given) => split(text, stringOf(given[0])).length - 1,
  join: (text) => (given) => MarkedText.join(itemsOf(given[0]).map(textOf), text),
  split: (text) =>
    withParameters(['sep', 'maxsplit'], (separator = null, most = -1) =>
      separator === null
        ? split(strip(text, null, 'start'), SPACES, numberOf(most)).filter(({ length }) => length > 0)
        : split(text, stringOf(separator), numberOf(most)),
    ),
  replace: (text) =>
    withParameters(['old', 'new', 'count'], (old, replacement, most) =>
      MarkedText.join(split(text, stringOf(old), numberOf(most ?? -1)), textOf(replacement)),
    ),
  format: (text) => (given, named) => {
    let next = 0;
    return substitute(text, /\{\{|\}\}|\{([^{}]*)\}/g, ([whole, field]) => {
      if (field === undefined) return text.respelt(whole.charAt(0));
      const value = /^\d*$/.test(field) ? given[field === '' ? next++ : Number(field)] : named.get(field);
      if (value === undefined) throw new Error(`format() has nothing for ${whole}`);
      return textOf(value);
    });
  },
} satisfies Methods<MarkedText>;

const DICT_METHODS: Methods<Dict> = {
  get: (dict) => (given) => (dict.has(keyOf(given[0])) ? dict.get(keyOf(given[0])) : (given[1] ?? null)),
  items: (dict) => () => entriesOf(dict),
  keys: (dict) => () => itemsOf(dict),
  values: (dict) => () => entriesOf(dict).map(([, value]) => value),
};

/** Jinja2's sandbox forbids these, but templates that were written for llama.cpp use them. */
const LIST_METHODS: Methods<Value[]> = {
  append: (list) => (given) => void list.push(given[0]),
  pop: (list) => (given) => itemsOf(list).splice(numberOf(given[0] ?? -1), 1)[0],
};

export function lookUp<Entry>(table: Record<string, Entry>, name: string): Entry | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

/** `object.name`. As in Python, a mapping's methods hide its keys. */
export function attributeOf(object: Value, name: string): Value {
  if (object instanceof Map) return lookUp(DICT_METHODS, name)?.(object) ?? object.get(name);
  if (object instanceof Namespace) return lookUp(object.fields, name);
  if (object instanceof MarkedText) return lookUp(TEXT_METHODS, name)?.(object);
  return Array.isArray(object) ? lookUp(LIST_METHODS, name)?.(object) : undefined;
}

/** `object[index]` */
export function itemOf(object: Value, index: Value): Value {
  const key = keyOf(index);
  if (object instanceof Map && object.has(key)) return object.get(key);
  if (typeof key === 'string') return attributeOf(object, key);
  if (!(object instanceof MarkedText)) return Array.isArray(object) ? object.at(key) : undefined;
  const character = sliceOf(object, key, key === -1 ? null : key + 1, null);
  return lengthOf(character) > 0 ? character : undefined;
}

/** `object[start:stop:step]` */
export function sliceOf(object: Value, start: Value, stop: Value, step: Value): Value {
  const stride = numberOf(step ?? 1);
  if (stride === 0) throw new Error('the step of a slice cannot be zero');
  const length = lengthOf(object);
  const [lowest, highest] = stride > 0 ? [0, length] : [-1, length - 1];
  const bound = (given: Value, otherwise: number): number => {
    if (!isNumber(given)) return otherwise;
    const index = numberOf(given);
    return Math.min(Math.max(index < 0 ? index + length : index, lowest), highest);
  };
  const from = bound(start, stride > 0 ? lowest : highest);
  const to = bound(stop, stride > 0 ? highest : lowest);
  if (object instanceof MarkedText && stride === 1)
    return object.slice(offsetOf(object, from), offsetOf(object, to));
  const items = itemsOf(object);
  const taken = Array.from({ length: Math.ceil((to - from) / stride) }, (_, at) => items[from + at * stride]);
  return object instanceof MarkedText ? MarkedText.join(taken.map(textOf)) : taken;
}

/** Python counts characters, and JavaScript their halves. */
function offsetOf({ value }: MarkedText, characters: number): number {
  spendOnText(characters);
  let offset = 0;
  for (let left = characters; left > 0; left--) offset += (value.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1;
  return offset;
}

/** Cuts at the first `most` separators, or at all of them if that is negative. */
export function split(text: MarkedText, separator: string | RegExp, most = -1): MarkedText[] {
  const pattern = typeof separator === 'string' ? new RegExp(RegExp.escape(separator), 'gu') : separator;
  spendOnSearch(text.length, pattern.source.length);
  const parts: MarkedText[] = [];
  let start = 0;
  for (const match of stringOf(text).matchAll(pattern)) {
    if (parts.length === most) break;
    parts.push(text.slice(start, match.index));
    start = match.index + match[0].length;
  }
  return [...parts, text.slice(start)];
}

/** Puts a text in the place of each match. */
export function substitute(
  text: MarkedText,
  pattern: RegExp,
  replacement: (match: RegExpExecArray) => MarkedText,
): MarkedText {
  let result = MarkedText.EMPTY;
  let start = 0;
  for (const match of stringOf(text).matchAll(pattern)) {
    result = result.concat(text.slice(start, match.index)).concat(replacement(match));
    start = match.index + match[0].length;
  }
  return result.concat(text.slice(start));
}

function strip(text: MarkedText, characters: Value, side: 'start' | 'end' | 'both'): MarkedText {
  const value = stringOf(text);
  const goes = (at: number): boolean => {
    spend(1);
    return characters instanceof MarkedText
      ? stringOf(characters).includes(value.charAt(at))
      : IS_SPACE.test(value.charAt(at));
  };
  let [start, end] = [0, value.length];
  if (side !== 'end') while (start < end && goes(start)) start++;
  if (side !== 'start') while (start < end && goes(end - 1)) end--;
  return text.slice(start, end);
}

export function capitalized(text: MarkedText, initials: RegExp): MarkedText {
  spend(text.length);
  const lower = stringOf(text).toLowerCase();
  return text.respelt(lower.replace(initials, (initial) => initial.toUpperCase()));
}
