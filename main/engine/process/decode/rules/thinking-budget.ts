import type { ThinkingLimit } from '../../jobs/reply-job.ts';
import { unfinishedLength } from './characters.ts';

interface State {
  token: number;
  section: 'undecided' | 'reasoning' | 'answer';
  /** The last bytes, one character each: enough to find a marker in. */
  tail: string;
  spent: number;
}

/** A character that the budget cuts into may be finished first. */
const LONGEST_CHARACTER = 4;

const bytewise = (text: string | Uint8Array): string => Buffer.from(text).toString('latin1');

/** Counts the tokens of a reply's reasoning. As on the text thread, reasoning can only open a reply. */
export class ThinkingBudget {
  readonly #limit: ThinkingLimit;
  readonly #open: string;
  readonly #close: string;
  readonly #start: State;
  /** One for each token. */
  readonly #states: State[] = [];

  constructor(limit: ThinkingLimit) {
    this.#limit = limit;
    this.#open = bytewise(limit.open);
    this.#close = bytewise(limit.close);
    this.#start = { token: -1, section: limit.opened ? 'reasoning' : 'undecided', tail: '', spent: 0 };
  }

  /** The tokens that must come next, to close a reasoning that has spent its budget. */
  get owed(): readonly number[] {
    const { section, tail, spent } = this.#states.at(-1) ?? this.#start;
    const { budget, closeTokens } = this.#limit;
    if (section !== 'reasoning' || spent < budget) return [];
    if (spent < budget + LONGEST_CHARACTER - 1 && unfinishedLength(Buffer.from(tail, 'latin1')) > 0)
      return [];
    // The model may have begun to close it by itself.
    for (let written = Math.min(closeTokens.length - 1, spent); written > 0; written--) {
      const begun = this.#states.slice(-written).every(({ token }, index) => token === closeTokens[index]);
      if (begun) return closeTokens.slice(written);
    }
    return closeTokens;
  }

  push(token: number, piece: Uint8Array): void {
    const { section, tail, spent } = this.#states.at(-1) ?? this.#start;
    const text = section === 'answer' ? '' : tail + bytewise(piece);
    this.#states.push({
      token,
      spent: section === 'reasoning' ? spent + 1 : spent,
      ...this.#read(section, text),
    });
  }

  /** Adds one of the tokens that were owed. */
  pay(token: number): void {
    this.#states.push({ token, section: 'answer', tail: '', spent: 0 });
  }

  rewind(tokens: number): void {
    this.#states.length = tokens;
  }

  #read(section: State['section'], text: string): Pick<State, 'section' | 'tail'> {
    if (section === 'undecided') {
      const start = text.trimStart();
      if (start.startsWith(this.#open)) return this.#read('reasoning', start.slice(this.#open.length));
      if (this.#open.startsWith(start)) return { section, tail: start };
    }
    if (section !== 'reasoning' || text.includes(this.#close)) return { section: 'answer', tail: '' };
    return { section, tail: text.slice(-Math.max(this.#close.length, LONGEST_CHARACTER)) };
  }
}
