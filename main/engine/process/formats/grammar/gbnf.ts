import { RequestError } from '../../../../inference/request-error.ts';
import type { Vocabulary } from '../vocabulary.ts';
import {
  character,
  choice,
  FIRST_TOKEN,
  repeat,
  rule,
  sequence,
  symbol,
  type Expression,
} from './expression.ts';
import { ANY_CHARACTER, complement, LAST_CODE_POINT, union, type Ranges } from './ranges.ts';

const MOST_CHARACTERS = 1_000_000;
const MOST_DEPTH = 64;

const SPACE = /(?:\s|#.*)*/y;
const RULE_HEAD = /([\w-]+)\s*::=/y;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' };
const QUANTIFIERS: Record<string, [number, number]> = { '*': [0, Infinity], '+': [1, Infinity], '?': [0, 1] };

type Tokens = Pick<Vocabulary, 'size' | 'controlTokens' | 'endTokens' | 'tokenize'>;

/** Reads llama.cpp's grammar notation. A mistake is refused with its line and column. */
export function parseGbnf(source: string, vocabulary: Tokens): Expression {
  if (source.length <= MOST_CHARACTERS) return new Parser(source, vocabulary).grammar();
  const most = MOST_CHARACTERS.toLocaleString('en-US');
  throw new RequestError('invalid', `The grammar is longer than ${most} characters.`);
}

class Parser {
  readonly #source: string;
  readonly #vocabulary: Tokens;
  readonly #bodies = new Map<string, Expression>();
  readonly #uses = new Map<string, { rule: Expression; at: number }>();
  #at = 0;

  constructor(source: string, vocabulary: Tokens) {
    this.#source = source;
    this.#vocabulary = vocabulary;
  }

  grammar(): Expression {
    this.#take(SPACE);
    while (this.#at < this.#source.length) {
      const start = this.#at;
      const [, name = ''] = this.#take(RULE_HEAD) ?? this.#fail('expected a rule, as in root ::= "text"');
      if (this.#bodies.has(name)) this.#fail(`the rule ${name} is defined twice`, start);
      this.#bodies.set(name, this.#alternatives(0));
    }
    if (!this.#bodies.has('root')) this.#fail('there is no rule called root');
    for (const [name, { at }] of this.#uses) {
      if (!this.#bodies.has(name)) this.#fail(`there is no rule called ${name}`, at);
    }
    return this.#use('root', 0);
  }

  #alternatives(depth: number): Expression {
    const options: Expression[] = [];
    do {
      const items: Expression[] = [];
      for (let item = this.#item(depth); item; item = this.#item(depth))
        items.push(this.#repeated(item, depth));
      options.push(sequence(items));
    } while (this.#take(/\|/y));
    return choice(options);
  }

  #item(depth: number): Expression | null {
    this.#take(SPACE);
    const start = this.#at;
    if (this.#take(/"/y)) return this.#text();
    if (this.#take(/\[/y)) return character(this.#set());
    if (this.#take(/\./y)) return character(ANY_CHARACTER);
    if (this.#take(/\(/y)) {
      this.#checkDepth(depth + 1);
      const group = this.#alternatives(depth + 1);
      return this.#take(/\)/y) ? group : this.#fail('this bracket is never closed', start);
    }
    const token = this.#take(/(!?)(<\[(\d+)\]>|<[^>\n]+>)/y);
    if (token) return this.#token(token, start);
    const name = this.#take(/[\w-]+(?![\w-]|\s*::=)/y);
    return name && this.#use(name[0], start);
  }

  #repeated(item: Expression, depth: number): Expression {
    this.#take(SPACE);
    const start = this.#at;
    const found = this.#take(/[*+?]|\{\s*(\d{1,9})\s*(,\s*(\d{1,9})?\s*)?\}/y);
    if (!found) return item;
    const [sign, least, comma, most] = found;
    const [min, max] = QUANTIFIERS[sign] ?? [Number(least), Number(comma ? (most ?? Infinity) : least)];
    if (min > max) this.#fail(`${sign} asks for at least ${min} and at most ${max}`, start);
    this.#checkDepth(depth + 1);
    return this.#repeated(repeat(item, min, max), depth + 1);
  }

  #text(): Expression {
    const start = this.#at - 1;
    const characters: Expression[] = [];
    while (!this.#take(/"/y)) {
      const point = this.#codePoint(start);
      characters.push(character([[point, point]]));
    }
    return sequence(characters);
  }

  #set(): Ranges {
    const start = this.#at - 1;
    const negated = this.#take(/\^/y);
    const ranges: [number, number][] = [];
    while (!this.#take(/\]/y)) {
      const low = this.#codePoint(start);
      const high = this.#take(/-(?!\])/y) ? this.#codePoint(start) : low;
      if (high < low) this.#fail('a range in this set runs backwards', start);
      ranges.push([low, high]);
    }
    return negated ? complement(union(ranges)) : union(ranges);
  }

  /** `start` is where the text or the set opened. */
  #codePoint(start: number): number {
    const at = this.#at;
    const number = this.#take(/\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})/y);
    if (number) {
      const point = parseInt(number[0].slice(2), 16);
      return point <= LAST_CODE_POINT ? point : this.#fail(`${number[0]} is not a character`, at);
    }
    if (at === this.#source.length) this.#fail(`this ${this.#source.charAt(start)} is never closed`, start);
    const [plain, escaped] = this.#take(/\\([nrt\W])|[^\\]/uy) ?? this.#fail('this escape is not known');
    return (escaped ? (ESCAPES[escaped] ?? escaped) : plain).codePointAt(0) ?? 0;
  }

  #token([, negated, spelling = '', id]: RegExpExecArray, start: number): Expression {
    const { size, controlTokens, endTokens } = this.#vocabulary;
    const named = id ? Number(id) : controlTokens.get(spelling)?.token;
    const [token = size, ...more] = named === undefined ? this.#vocabulary.tokenize(spelling) : [named];
    if (token >= size || more.length > 0) this.#fail(`${spelling} is not one token of this model`, start);
    if (!negated && endTokens.includes(token)) {
      this.#fail(`${spelling} is an end token. Leave it out: the reply ends where the grammar does`, start);
    }
    const ranges = negated ? complement([[token, token]], size - 1) : [[token, token] as const];
    return symbol(ranges.map(([low, high]) => [FIRST_TOKEN + low, FIRST_TOKEN + high]));
  }

  #use(name: string, at: number): Expression {
    const use = this.#uses.get(name) ?? { rule: rule(() => this.#bodies.get(name) ?? choice([])), at };
    this.#uses.set(name, use);
    return use.rule;
  }

  #checkDepth(depth: number): void {
    if (depth > MOST_DEPTH) this.#fail(`it nests more than ${MOST_DEPTH} levels deep`);
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#source);
    if (found) this.#at = pattern.lastIndex;
    return found;
  }

  #fail(problem: string, at = this.#at): never {
    const lines = this.#source.slice(0, at).split('\n');
    const place = `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
    throw new RequestError('invalid', `The grammar is not valid at ${place}: ${problem}.`);
  }
}
