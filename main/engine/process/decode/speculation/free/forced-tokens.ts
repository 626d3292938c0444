import type { ConstraintSpec, NativeConstraint } from '../../../addon/constraint.ts';
import type { NativeContext } from '../../../addon/llama.ts';
import { midText } from '../../../formats/long-text.ts';
import { FIRST_LINE, LAYOUTS, lineAfter, nextByte, type Layout, type Line } from './layout.ts';
import type { Fact, Guess } from './odds.ts';

export type Speller = Pick<NativeContext, 'piece' | 'tokenize'>;

const MOST_BYTES = 96;
/** Where more bytes than this may come next the text is free, and a space in it is not layout. */
const FEW_BYTES = 32;

/** What a grammar leaves no choice about from one place on, in each layout. */
export interface Ahead {
  runs: { layout: Layout; tokens: readonly number[] }[];
  hasFewChoices: boolean;
  line: Line;
}

/**
 * A grammar forces bytes, and allows any tokens that spell them. The model nearly always takes those of its own
 * tokeniser, except that the last of them may merge with what it chooses to write next.
 */
export class ForcedTokens {
  readonly #constraint: NativeConstraint;
  readonly #speller: Speller;
  readonly #tokenize: (text: string) => Int32Array;
  /** The control tokens that the grammar reads as their spelling. */
  readonly #controls: Map<string, number>;
  readonly #controlPattern: RegExp | undefined;
  /** The layouts that the reply has kept to. */
  #layouts = LAYOUTS;
  #line = FIRST_LINE;

  constructor(constraint: NativeConstraint, { shownTokens }: ConstraintSpec, speller: Speller) {
    this.#constraint = constraint;
    this.#speller = speller;
    this.#tokenize = midText((text) => speller.tokenize(text));
    this.#controls = new Map(
      Array.from(shownTokens, (token) => [Buffer.from(speller.piece(token, true)).toString(), token]),
    );
    const spellings = [...this.#controls.keys()].map((spelling) => RegExp.escape(spelling));
    this.#controlPattern = spellings.length > 0 ? new RegExp(`(${spellings.join('|')})`) : undefined;
  }

  /** Notes a token of the reply, and what had been thought to lie ahead before it. */
  learn(token: number, ahead: Ahead | undefined): void {
    this.#line = this.#speller.piece(token, true).reduce(lineAfter, this.#line);
    const runs = ahead?.runs.filter(({ tokens }) => tokens.length > 0) ?? [];
    const wrong = runs.filter(({ tokens }) => tokens[0] !== token);
    if (wrong.length < runs.length)
      this.#layouts = this.#layouts.filter((layout) => wrong.every((run) => run.layout !== layout));
    else if (wrong.some(({ tokens }) => tokens.length > 1)) this.#layouts = LAYOUTS;
  }

  /** From where the constraint stands: at the end of the reply, or after a `token` that was guessed for `before`. */
  ahead(guessed?: { before: Ahead; token: number }): Ahead {
    if (!guessed) return this.#explore(this.#layouts, this.#line);
    const { before, token } = guessed;
    const line = this.#speller.piece(token, true).reduce(lineAfter, before.line);
    const kept = before.runs.filter(({ tokens }) => tokens[0] === token);
    if (kept.length > 0 && kept.every(({ tokens }) => tokens.length > 1))
      return {
        runs: kept.map((run) => ({ ...run, tokens: run.tokens.slice(1) })),
        hasFewChoices: true,
        line,
      };
    return this.#explore(
      before.runs.map(({ layout }) => layout),
      line,
    );
  }

  #explore(layouts: Layout[], line: Line): Ahead {
    const runs = layouts.map((layout) => ({ layout, tokens: this.#run(layout, line) }));
    const { length } = this.#constraint.bytesAfter(new Uint8Array(0));
    return { runs, hasFewChoices: length > 0 && length <= FEW_BYTES, line };
  }

  #run(layout: Layout, line: Line): number[] {
    const bytes = new Uint8Array(MOST_BYTES);
    let length = 0;
    for (; length < MOST_BYTES; length++) {
      const choices = this.#constraint.bytesAfter(bytes.subarray(0, length));
      const byte = choices.length <= FEW_BYTES ? nextByte(layout, line, choices) : undefined;
      if (byte === undefined) break;
      bytes[length] = byte;
      line = lineAfter(line, byte);
    }
    // As a stream, so that a character whose end is not forced is left out.
    const text = new TextDecoder().decode(bytes.subarray(0, length), { stream: true });
    if (text === '') return [];
    // Most tokenisers give the last space of an indent to what follows it.
    return line.isBlank && line.indent > 0 ? this.#spell(`${text}"`).slice(0, -1) : this.#spell(text);
  }

  #spell(text: string): number[] {
    const pieces = this.#controlPattern ? text.split(this.#controlPattern) : [text];
    return pieces.flatMap((piece) => this.#controls.get(piece) ?? [...this.#tokenize(piece)]);
  }
}

/** The guesses that were found elsewhere and those of the grammar, each with what the grammar says of it. */
export function withForced(
  { runs, hasFewChoices }: Ahead,
  found: readonly Guess[],
  allows: (token: number) => boolean,
): Guess[] {
  const firsts = new Set(runs.flatMap(({ tokens }) => tokens.slice(0, 1)));
  const fresh = [...firsts].filter((token) => found.every((guess) => guess.token !== token) && allows(token));
  const guesses = [...found, ...fresh.map((token) => ({ token, facts: new Set<Fact>(['any']) }))];
  const isForced = runs.every(({ tokens }) => tokens.length > 1);
  for (const { token, facts } of guesses) {
    const own = runs.filter(({ tokens }) => tokens[0] === token);
    if (hasFewChoices) facts.add('fewChoices');
    if (own.length === runs.length) facts.add('forced');
    else for (const { layout } of own) facts.add(layout);
    if (own.length === 0 && isForced) facts.add('notForced');
    if (own.length > 0 && own.every(({ tokens }) => tokens.length === 1)) facts.add('endOfForced');
  }
  return guesses;
}
