// Python's values, as far as a template can tell: what is true, what is equal, and how each is printed.
import { isRawNumber } from '../../../support/exact-json.ts';
import { spend, spendOnList, spendOnSearch, spendOnText } from './budget.ts';
import { MarkedText } from './marked-text.ts';

/** `null` is None, a number is an int, and an array is a list or a tuple. */
export type Value =
  undefined | null | boolean | number | Numeral | MarkedText | Value[] | Dict | Namespace | Callable;
export type Key = string | number;
export type Dict = Map<Key, Value>;
export type Callable = (positional: Value[], named: Dict) => Value;

/** A float, or an int that is too long for JavaScript. It is printed as it was written. */
export class Numeral {
  readonly text: string;
  readonly value: number;
  readonly isFloat: boolean;

  constructor(text: string) {
    this.text = text;
    this.value = Number(text);
    this.isFloat = !/^-?\d+$/.test(text);
  }

  static float(value: number): Numeral {
    return new Numeral(Number.isSafeInteger(value) ? `${value}.0` : String(value));
  }
}

/** An object with attributes, such as `loop`. */
export class Namespace {
  readonly fields: Record<string, Value>;

  constructor(fields: Record<string, Value>) {
    this.fields = fields;
  }
}

/** Every string is taken to come from outside, unless it is marked already. */
export function fromData(data: unknown): Value {
  if (typeof data === 'string') return MarkedText.foreign(data);
  if (typeof data === 'number') return Number.isInteger(data) ? data : Numeral.float(data);
  if (typeof data === 'boolean' || data === null || data instanceof MarkedText) return data;
  if (typeof data !== 'object') return undefined;
  if (isRawNumber(data)) return new Numeral(data.rawJSON);
  spend(1);
  if (Array.isArray(data)) return data.map(fromData);
  const dict: Dict = new Map();
  for (const [key, each] of Object.entries(data)) if (each !== undefined) dict.set(key, fromData(each));
  return dict;
}

/** A function whose arguments may also be given by these names, in this order. */
export function withParameters(names: string[], body: (...values: Value[]) => Value): Callable {
  return (positional, named) =>
    body(...names.map((name, index) => (index < positional.length ? positional[index] : named.get(name))));
}

export function wrongType(value: Value, wanted: string): Error {
  return new TypeError(
    `${value === undefined ? 'an undefined value' : repr(value).slice(0, 40)} is not ${wanted}`,
  );
}

export function isTrue(value: Value): boolean {
  if (value instanceof MarkedText || Array.isArray(value)) return value.length > 0;
  if (value instanceof Map) return value.size > 0;
  return value instanceof Numeral ? numberOf(value) !== 0 : Boolean(value);
}

export function isNumber(value: Value): value is number | boolean | Numeral {
  return typeof value === 'number' || typeof value === 'boolean' || value instanceof Numeral;
}

export function numberOf(value: Value): number {
  if (!isNumber(value)) throw wrongType(value, 'a number');
  return value instanceof Numeral ? value.value : Number(value);
}

/** The characters of a text, paid for as if they were all read. */
export function stringOf(value: Value): string {
  if (!(value instanceof MarkedText)) throw wrongType(value, 'a text');
  spendOnText(value.length);
  return value.value;
}

export function keyOf(value: Value): Key {
  return isNumber(value) ? numberOf(value) : stringOf(textOf(value));
}

/** What a loop over the value visits. */
export function itemsOf(value: Value): Value[] {
  if (value === undefined) return [];
  if (value instanceof MarkedText) {
    let end = 0;
    return Array.from(stringOf(value), ({ length }) => value.slice(end, (end += length)));
  }
  if (!(value instanceof Map) && !Array.isArray(value)) throw wrongType(value, 'a list');
  const items = value instanceof Map ? Array.from(value.keys(), fromData) : value;
  spendOnList(items.length);
  return items;
}

export function entriesOf(value: Value): [Value, Value][] {
  if (value === undefined) return [];
  if (!(value instanceof Map)) throw wrongType(value, 'a mapping');
  spend(value.size);
  return Array.from(value, ([key, each]) => [fromData(key), each]);
}

export function lengthOf(value: Value): number {
  if (value instanceof MarkedText) return stringOf(value).replace(/[^\0-\uffff]/gu, '.').length;
  return Array.isArray(value) ? value.length : itemsOf(value).length;
}

export function equal(left: Value, right: Value): boolean {
  spend(1);
  if (left instanceof MarkedText && right instanceof MarkedText)
    return left.length === right.length && stringOf(left) === right.value;
  if (isNumber(left) && isNumber(right)) return numberOf(left) === numberOf(right);
  if (Array.isArray(left) && Array.isArray(right))
    return left.length === right.length && left.every((each, index) => equal(each, right[index]));
  if (left instanceof Map && right instanceof Map)
    return left.size === right.size && left.entries().every(([key, each]) => equal(each, right.get(key)));
  return left === right;
}

/** Below 0 if `left` comes first. */
export function compare(left: Value, right: Value): number {
  if (isNumber(left)) return numberOf(left) - numberOf(right);
  const [first, second] = [stringOf(left), stringOf(right)];
  return first < second ? -1 : Number(first > second);
}

export function indexIn(text: MarkedText, sought: Value): number {
  const part = stringOf(sought);
  spendOnSearch(text.length, part.length);
  return stringOf(text).indexOf(part);
}

export function contains(container: Value, item: Value): boolean {
  if (container instanceof MarkedText) return indexIn(container, item) >= 0;
  if (container instanceof Map) return container.has(keyOf(item));
  return itemsOf(container).some((each) => equal(each, item));
}

/** Python's `str`. */
export function textOf(value: Value): MarkedText {
  if (value instanceof MarkedText) return value;
  if (value === undefined) return MarkedText.EMPTY;
  return isNumber(value) ? MarkedText.own(repr(value)) : MarkedText.foreign(repr(value));
}

export interface Notation {
  /** Writes whatever is neither a list nor a mapping. */
  scalar(value: Value): string;
  key(key: Key): string;
  comma: string;
  colon: string;
  indent?: string;
  sortsKeys?: boolean;
}

export function write(value: Value, notation: Notation, margin = '\n'): string {
  if (!Array.isArray(value) && !(value instanceof Map)) return notation.scalar(value);
  const { comma, colon, indent, sortsKeys } = notation;
  const [inner, outer] = indent === undefined ? ['', ''] : [margin + indent, margin];
  const members: [Key | null, Value][] = Array.isArray(value)
    ? value.map((each) => [null, each])
    : [...value];
  if (sortsKeys && value instanceof Map) members.sort(([a], [b]) => compare(fromData(a), fromData(b)));
  const lines = members.map(([key, each]) => {
    const line = inner + (key === null ? '' : notation.key(key) + colon) + write(each, notation, inner);
    spendOnText(line.length + comma.length);
    return line;
  });
  const body = lines.length > 0 ? lines.join(comma) + outer : '';
  return Array.isArray(value) ? `[${body}]` : `{${body}}`;
}

const PYTHON: Notation = {
  comma: ', ',
  colon: ': ',
  key: (key) => repr(fromData(key)),
  scalar(value) {
    if (value instanceof MarkedText) return quoted(stringOf(value));
    if (value instanceof Numeral) return value.text;
    if (typeof value === 'number') return String(value);
    if (typeof value === 'boolean') return value ? 'True' : 'False';
    if (value === undefined) return 'Undefined';
    return value === null ? 'None' : '<object>';
  },
};

function repr(value: Value): string {
  return write(value, PYTHON);
}

const ESCAPES: Record<string, string> = { '\\': '\\', '\n': 'n', '\r': 'r', '\t': 't' };

function quoted(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(/(?! )[\\\p{C}\p{Z}]/gu, (character) => {
    spend(1);
    const code = character.codePointAt(0) ?? 0;
    const [letter, digits] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
    return `\\${ESCAPES[character] ?? letter + code.toString(16).padStart(digits, '0')}`;
  });
  return quote + escaped.replaceAll(quote, `\\${quote}`) + quote;
}
