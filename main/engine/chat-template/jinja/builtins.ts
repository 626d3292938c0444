// Jinja's operators, tests, filters and functions, with those that transformers adds.
import { parseExact } from '../../../support/exact-json.ts';
import { RunawayError, spend, spendOnList } from './budget.ts';
import { MarkedText } from './marked-text.ts';
import { capitalized, itemOf, lookUp, split, substitute, TEXT_METHODS } from './members.ts';
import {
  compare,
  contains,
  entriesOf,
  equal,
  fromData,
  isNumber,
  isTrue,
  itemsOf,
  keyOf,
  lengthOf,
  Namespace,
  numberOf,
  Numeral,
  stringOf,
  textOf,
  withParameters,
  write,
  wrongType,
  type Callable,
  type Dict,
  type Value,
} from './values.ts';

/** The limit of Jinja2's sandbox. */
const LONGEST_RANGE = 100_000;
const NEWLINE = MarkedText.own('\n');
const SPACE = MarkedText.own(' ');

const ENTITIES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&#34;',
  "'": '&#39;',
};

/** The results of `safe`. Jinja2 escapes as HTML any text that is added to one, and models were trained on that. */
const markup = new WeakSet<MarkedText>();

type Operator = (left: Value, right: Value) => Value;

const isFloat = (value: Value): boolean => value instanceof Numeral && value.isFloat;

function arithmetic(operate: (left: number, right: number) => number): Operator {
  return (left, right) => {
    const result = operate(numberOf(left), numberOf(right));
    if (!Number.isFinite(result)) throw new Error('it divides by zero, or a number overflows');
    return isFloat(left) || isFloat(right) || !Number.isInteger(result) ? Numeral.float(result) : result;
  };
}

const COMPARISONS: Record<string, Operator> = {
  '==': equal,
  '!=': (left, right) => !equal(left, right),
  '<': (left, right) => compare(left, right) < 0,
  '<=': (left, right) => compare(left, right) <= 0,
  '>': (left, right) => compare(left, right) > 0,
  '>=': (left, right) => compare(left, right) >= 0,
  in: (left, right) => contains(right, left),
};

export const OPERATORS: Record<string, Operator> = {
  ...COMPARISONS,
  'not in': (left, right) => !contains(right, left),
  '~': (left, right) => textOf(left).concat(textOf(right)),
  '+'(left, right) {
    if (Array.isArray(left) && Array.isArray(right)) {
      spendOnList(left.length + right.length);
      return left.concat(right);
    }
    if (isNumber(left) && isNumber(right)) return arithmetic((a, b) => a + b)(left, right);
    // Python refuses to add a number to a text, but templates that were written for llama.cpp do it.
    for (const side of [left, right])
      if (!(side instanceof MarkedText) && !isNumber(side)) throw wrongType(side, 'a text');
    const [first, second] = [textOf(left), textOf(right)];
    return markup.has(first) || markup.has(second)
      ? safe(asHtml(first).concat(asHtml(second)))
      : first.concat(second);
  },
  '*'(left, right) {
    if (isNumber(left) && isNumber(right)) return arithmetic((a, b) => a * b)(left, right);
    const [repeated, times] = isNumber(left) ? [right, left] : [left, right];
    const count = Math.max(numberOf(times), 0);
    if (repeated instanceof MarkedText) return repeated.repeat(count);
    const items = itemsOf(repeated);
    spendOnList(items.length * count);
    return Array.from({ length: items.length * count }, (_, index) => items[index % items.length]);
  },
  '%': (left, right) =>
    left instanceof MarkedText
      ? printf(left, [right].flat())
      : arithmetic((a, b) => ((a % b) + b) % b)(left, right),
  '-': arithmetic((a, b) => a - b),
  '/': (left, right) => arithmetic((a, b) => a / b)(Numeral.float(numberOf(left)), right),
  '//': arithmetic((a, b) => Math.floor(a / b)),
  '**': arithmetic((a, b) => a ** b),
};

const isCollection = (value: Value): boolean =>
  value === undefined || value instanceof MarkedText || value instanceof Map || Array.isArray(value);

export const TESTS: Record<string, Operator> = {
  ...COMPARISONS,
  eq: equal,
  equalto: equal,
  ne: (left, right) => !equal(left, right),
  defined: (value) => value !== undefined,
  undefined: (value) => value === undefined,
  none: (value) => value === null,
  true: (value) => value === true,
  false: (value) => value === false,
  boolean: (value) => typeof value === 'boolean',
  number: isNumber,
  integer: (value) => isNumber(value) && typeof value !== 'boolean' && !isFloat(value),
  float: isFloat,
  string: (value) => value instanceof MarkedText,
  mapping: (value) => value instanceof Map,
  iterable: isCollection,
  sequence: isCollection,
  callable: (value) => typeof value === 'function',
  odd: (value) => numberOf(value) % 2 !== 0,
  even: (value) => numberOf(value) % 2 === 0,
  lower: (value) => /^[^\p{Lu}\p{Ll}]*\p{Ll}\P{Lu}*$/u.test(stringOf(textOf(value))),
  upper: (value) => /^[^\p{Lu}\p{Ll}]*\p{Lu}\P{Ll}*$/u.test(stringOf(textOf(value))),
};

/** A filter's first argument is the value that it filters. */
function filter(names: string[], body: (...values: Value[]) => Value): Callable {
  return withParameters(['value', ...names], body);
}

function textFilter(method: keyof typeof TEXT_METHODS): Callable {
  return ([value, ...given], named) => TEXT_METHODS[method](textOf(value))(given, named);
}

function selection(keeps: boolean, byAttribute: boolean): Callable {
  return ([value, ...given]) => {
    const [path, name, argument] = byAttribute ? given : [undefined, ...given];
    const test = name === undefined ? isTrue : builtin(TESTS, stringOf(name));
    return itemsOf(value ?? []).filter((item) => isTrue(test(follow(item, path), argument)) === keeps);
  };
}

const withDefault = filter(['default_value', 'boolean'], (value, otherwise = MarkedText.EMPTY, ifFalse) =>
  value === undefined || (isTrue(ifFalse) && !isTrue(value)) ? otherwise : value,
);

export const FILTERS: Record<string, Callable> = {
  default: withDefault,
  d: withDefault,
  string: filter([], textOf),
  safe: filter([], (value) => safe(textOf(value))),
  list: filter([], (value) => [...itemsOf(value)]),
  items: filter([], entriesOf),
  length: filter([], lengthOf),
  count: filter([], lengthOf),
  first: filter([], (value) => itemsOf(value)[0]),
  last: filter([], (value) => itemsOf(value).at(-1)),
  min: filter([], (value) => sorted(itemsOf(value), (item) => item)[0]),
  max: filter([], (value) => sorted(itemsOf(value), (item) => item, false, true)[0]),
  abs: filter([], (value) => arithmetic(Math.abs)(value, 0)),
  int: filter(['default'], (value, otherwise = 0) => converted(value, Math.trunc) ?? otherwise),
  float: filter(
    ['default'],
    (value, otherwise = Numeral.float(0)) => converted(value, (number) => Numeral.float(number)) ?? otherwise,
  ),
  trim: textFilter('strip'),
  upper: textFilter('upper'),
  lower: textFilter('lower'),
  title: filter([], (value) => capitalized(textOf(value), /(?<=^|[-\s({[<])./gu)),
  capitalize: textFilter('capitalize'),
  replace: textFilter('replace'),
  format: ([value, ...given]) => printf(textOf(value), given),
  select: selection(true, false),
  reject: selection(false, false),
  selectattr: selection(true, true),
  rejectattr: selection(false, true),
  reverse: filter([], (value) => {
    const items = itemsOf(value).toReversed();
    return value instanceof MarkedText ? MarkedText.join(items.map(textOf)) : items;
  }),
  join: filter(['d', 'attribute'], (value, separator, path) =>
    MarkedText.join(
      itemsOf(value).map((item) => textOf(follow(item, path))),
      textOf(separator),
    ),
  ),
  map: ([value, name, ...given], named) =>
    itemsOf(value ?? []).map((item) => {
      spend(1);
      if (name !== undefined) return builtin(FILTERS, stringOf(name))([item, ...given], named);
      const found = follow(item, named.get('attribute'));
      return found === undefined ? named.get('default') : found;
    }),
  unique: filter(['case_sensitive', 'attribute'], (value, keepsCase, path) => {
    const groups = Map.groupBy(itemsOf(value), (item) => keyOf(folded(follow(item, path), keepsCase)));
    return Array.from(groups.values(), ([first]) => first);
  }),
  sort: filter(['reverse', 'case_sensitive', 'attribute'], (value, reverse, keepsCase, path) =>
    sorted(itemsOf(value), (item) => follow(item, path), keepsCase, reverse),
  ),
  dictsort: filter(['case_sensitive', 'by', 'reverse'], (value, keepsCase, by, reverse) =>
    sorted(entriesOf(value), (entry) => entry[textOf(by).value === 'value' ? 1 : 0], keepsCase, reverse),
  ),
  indent: filter(['width', 'first', 'blank'], (value, width = 4, first, blank) => {
    const lines = split(textOf(value), /\r\n?|[\n\v\f\x85\u2028\u2029]/g).map((line, index) => {
      const indents = index === 0 ? isTrue(first) : isTrue(blank) || line.length > 0;
      return indents ? indentOf(width).concat(line) : line;
    });
    return MarkedText.join(lines, NEWLINE);
  }),
  tojson: filter(['ensure_ascii', 'indent', 'separators', 'sort_keys'], toJson),
  from_json: filter([], (value) => {
    spend(stringOf(value).length);
    return fromData(parseExact(stringOf(value)));
  }),
};

export const GLOBALS: Record<string, Value> = {
  true: true,
  True: true,
  false: false,
  False: false,
  none: null,
  None: null,
  dict: (given, named) => merged(given[0], named),
  namespace: (given, named) => new Namespace(Object.fromEntries(merged(given[0], named))),
  range(given) {
    const [start = 0, stop = 0, step = 1] = (given.length === 1 ? [0, ...given] : given).map(numberOf);
    const length = Math.max(Math.ceil((stop - start) / step), 0);
    if (length > LONGEST_RANGE) throw new RunawayError('it asks for too long a range');
    spendOnList(length);
    return Array.from({ length }, (_, index) => start + index * step);
  },
  raise_exception([message]) {
    throw new Error(stringOf(textOf(message)).slice(0, 500));
  },
  strftime_now: ([format]) => strftime(textOf(format), new Date()),
};

export function builtin<Entry>(table: Record<string, Entry>, name: string): Entry {
  const entry = lookUp(table, name);
  if (entry === undefined) throw new Error(`there is no filter or test called ${name}`);
  return entry;
}

function safe(text: MarkedText): MarkedText {
  const copy = text.slice(0);
  markup.add(copy);
  return copy;
}

function asHtml(text: MarkedText): MarkedText {
  return markup.has(text)
    ? text
    : substitute(text, /[&<>"']/g, ([sign]) => MarkedText.foreign(ENTITIES[sign] ?? sign));
}

function merged(base: Value, named: Dict): Dict {
  const pairs = base instanceof Map ? entriesOf(base) : itemsOf(base).map(itemsOf);
  return new Map([...pairs.map(([key, value]) => [keyOf(key), value] as const), ...named]);
}

/** A path such as `function.name`. With none, the item itself. */
function follow(item: Value, path: Value): Value {
  spend(1);
  if (path === undefined || path === null) return item;
  return split(textOf(path), /\./g).reduce<Value>(
    (found, step) => itemOf(found, /^\d+$/.test(step.value) ? Number(step.value) : step),
    item,
  );
}

function folded(value: Value, keepsCase: Value): Value {
  return value instanceof MarkedText && !isTrue(keepsCase) ? TEXT_METHODS.lower(value)() : value;
}

function sorted<Item>(items: Item[], key: (item: Item) => Value, keepsCase?: Value, reverse?: Value): Item[] {
  const direction = isTrue(reverse) ? -1 : 1;
  return items.toSorted((first, second) => {
    spend(1);
    return direction * compare(folded(key(first), keepsCase), folded(key(second), keepsCase));
  });
}

/** Undefined for what does not spell a number. */
function converted(value: Value, convert: (number: number) => Value): Value {
  const number = isNumber(value) ? numberOf(value) : Number(stringOf(textOf(value)).trim() || NaN);
  return Number.isNaN(number) ? undefined : convert(number);
}

function indentOf(width: Value): MarkedText {
  return width instanceof MarkedText ? width : SPACE.repeat(Math.max(numberOf(width), 0));
}

function printf(format: MarkedText, values: Value[]): MarkedText {
  let next = 0;
  return substitute(format, /%(.?)/g, ([whole, letter]) => {
    if (letter === '%') return format.respelt(letter);
    if (letter !== 's' && letter !== 'd')
      throw new Error(`it formats with ${whole}, where only %s and %d work`);
    return textOf(values[next++]);
  });
}

/** Python's `json.dumps`. */
function toJson(
  value: Value,
  ascii: Value,
  indent: Value = null,
  separators?: Value,
  sortsKeys?: Value,
): Value {
  const quote = (text: string): string =>
    isTrue(ascii)
      ? JSON.stringify(text).replace(/[^ -~]/g, (unit) => {
          spend(1);
          return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
        })
      : JSON.stringify(text);
  const [comma = indent === null ? ', ' : ',', colon = ': '] = itemsOf(separators ?? []).map(stringOf);
  const json = write(value, {
    comma,
    colon,
    indent: indent === null ? undefined : stringOf(indentOf(indent)),
    sortsKeys: isTrue(sortsKeys),
    key: (key) => quote(String(key)),
    scalar(each) {
      if (each instanceof MarkedText) return quote(stringOf(each));
      if (each instanceof Namespace || typeof each === 'function') throw wrongType(each, 'JSON');
      return each instanceof Numeral ? each.text : JSON.stringify(each ?? null);
    },
  });
  return value instanceof MarkedText ? value.respelt(json) : MarkedText.foreign(json);
}

const DATE_FIELDS: Record<string, Intl.DateTimeFormatOptions> = {
  Y: { year: 'numeric' },
  y: { year: '2-digit' },
  B: { month: 'long' },
  b: { month: 'short' },
  m: { month: 'numeric' },
  d: { day: 'numeric' },
  A: { weekday: 'long' },
  a: { weekday: 'short' },
  H: { hour: 'numeric', hourCycle: 'h23' },
  M: { minute: 'numeric' },
  S: { second: 'numeric' },
};

/** In English, whatever the user's language, as the model saw dates in training. */
function strftime(format: MarkedText, date: Date): MarkedText {
  return substitute(format, /%(-?)(.)/g, ([whole, unpadded, letter = '']) => {
    // Formatting a date takes as long as a thousand steps.
    spend(1000);
    const options = lookUp(DATE_FIELDS, letter);
    if (!options) return format.respelt(letter === '%' ? letter : whole);
    return MarkedText.own(date.toLocaleString('en-US', options).padStart(unpadded ? 0 : 2, '0'));
  });
}
