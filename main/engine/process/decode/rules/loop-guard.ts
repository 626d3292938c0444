import { lettersOf, type LoopWatch } from '../../jobs/reply-job.ts';
import { Repetition, type Stretch } from './repetition.ts';

/** The excess, in tokens, that makes a loop. `npm run bench -- loops` measures these. */
const LIMITS = {
  /** A long refrain stays under this limit. */
  prose: 200,
  /** Code, tables, figures, and words that the user gave. */
  structured: 640,
  /** Numbers and drawings, which are often all alike. */
  wordless: 2048,
};
/** The same where phrases come back in no fixed order. In an answer, only prose can be such a loop. */
const SHUFFLED_LIMITS = { prose: 280, reasoning: 1024 };
const CYCLE_GRAM = 64;
const PHRASE_GRAM = 8;
/** Judging reads the whole run, so a run is judged again only when it has grown by this share. */
const JUDGING_GROWTH = 1 / 16;
/** The most tokens that are kept from a reader who cannot take any back. */
export const MOST_HELD = 256;
/** Stands for any item's number, so that a list which only counts on is seen to go round. */
const NUMBERING = -1;

const SYNTAX = /[{}[\]<>=|;_\\/()`$\t\d]|,(?=\S)/g;
/** The share of a text's characters that is syntax or digits in code and data, and that is letters in any with words. */
const SYNTAX_SHARE = 0.04;
const LETTER_SHARE = 0.2;

/** Where a loop is to be cut, by places in the reply. */
export interface Loop {
  /** The start of the line or sentence with which it first goes round again. */
  start: number;
  /** The first word there, after any item's number. */
  word: number;
}

/** Tells a reply that is stuck in a loop from one that has reason to repeat itself. */
export class LoopGuard {
  readonly #watch: LoopWatch;
  readonly #piece: (token: number) => Uint8Array;
  readonly #hasFormat: boolean;
  readonly #cycles = new Repetition(CYCLE_GRAM);
  readonly #phrases = new Repetition(PHRASE_GRAM);
  /** Each token's bytes, one character each, and whether its line so far holds nothing but an item's number. */
  readonly #spellings: string[] = [];
  readonly #inMargin: boolean[] = [];
  readonly #known = new Map<number, string>();
  /** Repetition before this place does not count. */
  #floor = 0;
  /** How many tokens have gone to a reader who cannot take them back. */
  #shown = 0;
  /** The reply's length when it was last judged. */
  #judged = 0;

  /** `hasFormat` says that a grammar holds the reply. */
  constructor(watch: LoopWatch, piece: (token: number) => Uint8Array, hasFormat = false) {
    this.#hasFormat = hasFormat;
    this.#watch = watch;
    this.#piece = piece;
  }

  /** Whether the last tokens have come before, and so may be part of a loop. */
  get isRepeating(): boolean {
    return this.#spellings.length - this.#run >= PHRASE_GRAM;
  }

  /** Adds a token. Returns the loop that the reply is now known to be in, if any. */
  push(token: number): Loop | undefined {
    const spelling = this.#spell(token);
    const inMargin = (this.#inMargin.at(-1) ?? true) && /^[\s\d]*$/.test(spelling);
    const symbol = inMargin && /\d/.test(spelling) ? NUMBERING : token;
    this.#cycles.push(symbol);
    this.#phrases.push(symbol);
    this.#inMargin.push(inMargin || /\n\s*$/.test(spelling));
    const length = this.#spellings.push(spelling);
    const run = length - this.#run;
    if (run < LIMITS.prose || length - this.#judged < JUDGING_GROWTH * run) return undefined;
    this.#judged = length;
    return this.#judge();
  }

  /** Returns how many tokens may be shown now. */
  release(): number {
    const { length } = this.#spellings;
    if (this.#watch.retracts) return length;
    return (this.#shown = Math.max(this.#shown, this.#run, length - MOST_HELD));
  }

  /** Nothing that the reply holds now will be cut. */
  settle(): void {
    this.#floor = this.#spellings.length;
  }

  rewind(tokens: number): void {
    this.#spellings.length = this.#inMargin.length = tokens;
    this.#floor = Math.min(this.#floor, tokens);
    this.#shown = Math.min(this.#shown, tokens);
    this.#judged = Math.min(this.#judged, tokens);
    this.#cycles.rewind(tokens);
    this.#phrases.rewind(tokens);
  }

  /** The earliest place at which a loop may have begun. */
  get #run(): number {
    return Math.max(this.#phrases.run, this.#floor);
  }

  #judge(): Loop | undefined {
    const phrases = this.#phrases.stretch(this.#floor);
    if (phrases.excess < LIMITS.prose) return undefined;
    const [before, span] = [this.#text(0, phrases.start), this.#text(phrases.start)];
    const isAnswer = !this.#endsInReasoning(before);
    const isGiven = isAnswer && this.#isGiven(phrases);
    const found = kindOf(span, before);
    const kind = found === 'prose' && isGiven ? 'structured' : found;
    const isNumbered = countsOn(span);
    if (isNumbered && kind !== 'prose') return undefined;

    // Few phrases in ever new orders may also be a truth table, or the moves of a game.
    const elsewhere = isAnswer ? Infinity : SHUFFLED_LIMITS.reasoning;
    const isShuffled =
      !isNumbered && phrases.excess >= (kind === 'prose' ? SHUFFLED_LIMITS.prose : elsewhere);
    const { start, period, excess } = isShuffled ? phrases : this.#cycles.stretch(this.#floor);
    if (excess < LIMITS[kind]) return undefined;

    // Models count badly, so they get twice the rounds that were asked for. If they go on even then, those rounds stay.
    const { count, countOfGiven } = this.#watch;
    const wanted = period * (isGiven ? countOfGiven : isAnswer ? count : 0);
    if (this.#spellings.length - this.#run < 2 * wanted) return undefined;
    const from = Math.max(start, this.#run + wanted - period, this.#shown);
    const comma = this.#hasFormat && kind !== 'prose' ? this.#outermostComma(from, period) : undefined;
    return comma === undefined ? this.#cut(from, period) : { start: comma, word: comma };
  }

  /** A format forces an item's first word. Its real choice is between the comma before the item and the list's end. */
  #outermostComma(from: number, period: number): number | undefined {
    let [depth, least] = [0, Infinity];
    let place: number | undefined;
    for (const [offset, spelling] of this.#spellings.slice(from, from + period).entries()) {
      for (const character of spelling) {
        depth += Number('[{'.includes(character)) - Number(']}'.includes(character));
        if (character === ',' && depth < least) [least, place] = [depth, from + offset];
      }
    }
    return place;
  }

  /** A run often starts with the last words of the sentence before, and another token there would garble those. */
  #cut(from: number, period: number): Loop {
    const find = (first: number, test: (at: number) => boolean): number | undefined => {
      const end = Math.min(first + period, this.#spellings.length);
      for (let at = first; at < end; at++) if (test(at)) return at;
      return undefined;
    };
    const spelt = (pattern: RegExp) => (at: number) => pattern.test(this.#spellings[at] ?? '');
    const opens = (at: number): boolean => {
      const [last, next] = [this.#text(at - 4, at), this.#text(at, at + 1)];
      if (/\n\s*$/.test(last)) return next.trim() !== '';
      return /(\D[.!?]["”]?|[。！？])$/.test(last) && /^ ?[\p{L}\uFFFD]/u.test(next);
    };
    // No character is cut in two: its later bytes are those from 80 to BF.
    const start = find(from, opens) ?? find(from, spelt(/^[^\x80-\xBF]/)) ?? from;
    return { start, word: find(start, spelt(/[a-zA-Z\xC0-\xFF]/)) ?? start };
  }

  /** Whether the words that go round are the user's own. */
  #isGiven({ start, period }: Stretch): boolean {
    const { word } = this.#cut(start, period);
    const [clause = ''] = this.#text(word, word + period).split(/[\n.!?,;。！？，、]/);
    const letters = lettersOf(clause);
    return letters !== '' && this.#watch.given.includes(letters);
  }

  #endsInReasoning(text: string): boolean {
    const { reasoning } = this.#watch;
    if (!reasoning || text.includes(reasoning.close)) return false;
    return reasoning.opened || text.trimStart().startsWith(reasoning.open);
  }

  #text(start: number, end?: number): string {
    return Buffer.from(this.#spellings.slice(Math.max(start, 0), end).join(''), 'latin1').toString();
  }

  #spell(token: number): string {
    const spelling = this.#known.get(token) ?? Buffer.from(this.#piece(token)).toString('latin1');
    this.#known.set(token, spelling);
    return spelling;
  }
}

function kindOf(span: string, before: string): keyof typeof LIMITS {
  const text = span.replaceAll(/^ *\d+[.)]/gm, '');
  const { length } = text.replaceAll(/\s/g, '');
  if (lettersOf(text).length <= LETTER_SHARE * length) return 'wordless';
  const isFenced = before.split(/^ *```/m).length % 2 === 0;
  const isCode = (text.match(SYNTAX)?.length ?? 0) > SYNTAX_SHARE * length;
  // As base64 is.
  const isUnspaced = /[!-~]{100}/.test(text);
  // One word to a line, as in an answer key or a rota.
  const lines = new Set(
    text
      .split('\n')
      .slice(1, -1)
      .map((line) => line.trim())
      .filter(Boolean),
  );
  const isColumn = lines.size > 1 && lines.values().every((line) => /^\w+$/.test(line));
  return isFenced || isCode || isUnspaced || isColumn ? 'structured' : 'prose';
}

/** Whether the lines of a span begin with numbers that are mostly new. */
function countsOn(span: string): boolean {
  const numbers = span.match(/^[ \t]*\d[\d \t]*/gm) ?? [];
  return numbers.length > 1 && new Set(numbers).size > numbers.length / 2;
}
