import { ANY_CHARACTER, complement, subtract, type Ranges } from './ranges.ts';

/** A grammar reads symbols: the 256 bytes, then one for any token that has no text, then each token by its id. */
export const SILENT = 256;
export const FIRST_TOKEN = 257;

/** The first state of a list is where it starts. */
export interface AutomatonState<Label> {
  accepts: boolean;
  edges: { label: Label; to: number }[];
}

/** It is compiled once however often it is used, and its body is asked for late, so it may refer to itself. */
export interface Rule {
  type: 'rule';
  body: () => Expression;
  /** What to tell the user, if no text matches it. */
  refusal?: string;
  /** What takes its place, if no text matches it. */
  otherwise?: () => Expression;
}

export type Expression =
  | Rule
  | { type: 'symbol'; ranges: Ranges }
  | { type: 'sequence'; items: Expression[] }
  | { type: 'choice'; options: Expression[] }
  | { type: 'repeat'; item: Expression; min: number; max: number }
  | { type: 'automaton'; states: AutomatonState<Expression>[] };

export const rule = (body: () => Expression): Rule => ({ type: 'rule', body });
export const essential = (body: Expression, refusal: string): Rule => ({ ...rule(() => body), refusal });
export const symbol = (ranges: Ranges): Expression => ({ type: 'symbol', ranges });
export const sequence = (items: Expression[]): Expression => ({ type: 'sequence', items });
export const choice = (options: Expression[]): Expression => ({ type: 'choice', options });
export const automaton = (states: AutomatonState<Expression>[]): Expression => ({
  type: 'automaton',
  states,
});
export const optional = (item: Expression): Expression => repeat(item, 0, 1);

export const EMPTY = sequence([]);
export const IMPOSSIBLE = choice([]);

/** Longer runs are counted in blocks of this many, so that the grammar grows with the logarithm of a count. */
const BLOCK = 256;

export function repeat(body: Expression, min = 0, max = Infinity): Expression {
  if (min > max) return IMPOSSIBLE;
  const copies = max === Infinity ? min + 1 : max;
  const item = copies > 1 && body.type !== 'symbol' && body.type !== 'rule' ? rule(() => body) : body;
  if (min <= BLOCK && (max <= BLOCK || max === Infinity)) return { type: 'repeat', item, min, max };

  const block = rule(() => repeat(item, BLOCK, BLOCK));
  const [blocks, left] = [Math.floor((min || max) / BLOCK), (min || max) % BLOCK];
  if (min > 0) {
    return sequence([repeat(block, blocks, blocks), repeat(item, left, left), repeat(item, 0, max - min)]);
  }
  return choice([
    sequence([repeat(block, 0, blocks - 1), repeat(item, 0, BLOCK - 1)]),
    sequence([repeat(block, blocks, blocks), repeat(item, 0, left)]),
  ]);
}

export function literal(text: string): Expression {
  return sequence(Array.from(Buffer.from(text), (byte) => symbol([[byte, byte]])));
}

/** One character of the set, in UTF-8. */
export function character(set: Ranges): Expression {
  return choice(subtract(set, complement(ANY_CHARACTER)).flatMap(([low, high]) => encode(low, high)));
}

/** Splits a range of code points until each byte of their encoding is a range of its own. */
function encode(low: number, high: number): Expression[] {
  const splitAfter = (last: number): Expression[] => [...encode(low, last), ...encode(last + 1, high)];
  const lastOfItsLength = [0x7f, 0x7ff, 0xffff].find((last) => low <= last && last < high);
  if (lastOfItsLength) return splitAfter(lastOfItsLength);
  for (const tail of high > 0x7f ? [0x3f, 0xfff, 0x3ffff] : []) {
    if ((low | tail) === (high | tail)) break;
    if ((low & tail) !== 0) return splitAfter(low | tail);
    if ((high & tail) !== tail) return splitAfter((high & ~tail) - 1);
  }
  const last = Buffer.from(String.fromCodePoint(high));
  const first = Buffer.from(String.fromCodePoint(low));
  return [sequence(Array.from(first, (byte, index) => symbol([[byte, last.readUInt8(index)]])))];
}
