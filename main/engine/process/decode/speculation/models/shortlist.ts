import type { DraftText } from '../drafter.ts';

/** The shares of the vocabulary that a head may score. */
const SHARES = [1 / 16, 1 / 8, 1 / 4, 1 / 2];
/** No packing of weights has taller tiles. */
const GRAIN = 256;
/** Fewer tokens than this cost next to nothing to score. */
const SHORTEST = 8192;
/** Scoring the whole vocabulary slows a reply about as much as missing this share of its tokens would. */
const WHOLE_COST = 0.3;
/** On a GPU a change slows the head's next passes, so it must promise this much. */
const WORTH_CHANGING = 0.015;
/** The shares that are missed follow about this many tokens. */
const MEMORY = 256;

/**
 * How many of the first tokens a head scores. The output matrix is most of a head's cost, and a vocabulary lists its
 * commonest tokens first. A text in a language whose tokens come late gets the whole vocabulary.
 */
export class Shortlist {
  readonly #choices: Choice[];
  #chosen: Choice;
  /** How many tokens of each text have been counted. */
  readonly #counted = new WeakMap<DraftText, number>();

  constructor(vocabularySize: number) {
    const whole = { size: vocabularySize, cost: WHOLE_COST, missed: 0 };
    const shorter = SHARES.map((share) => {
      const size = Math.ceil((share * vocabularySize) / GRAIN) * GRAIN;
      return { size, cost: share * WHOLE_COST, missed: 0 };
    });
    this.#choices = [...shorter.filter(({ size }) => size >= SHORTEST && size < vocabularySize), whole];
    this.#chosen = whole;
  }

  sizeFor(text: DraftText): number {
    const { tokens } = text;
    const from = this.#counted.get(text) ?? Math.max(0, tokens.length - MEMORY);
    this.#counted.set(text, tokens.length);
    for (const token of tokens.slice(from)) {
      for (const choice of this.#choices)
        choice.missed += (Number(token >= choice.size) - choice.missed) / MEMORY;
    }
    const loss = ({ cost, missed }: Choice): number => cost + missed;
    const best = this.#choices.reduce((first, second) => (loss(second) < loss(first) ? second : first));
    if (loss(this.#chosen) - loss(best) > WORTH_CHANGING) this.#chosen = best;
    return this.#chosen.size;
  }
}

interface Choice {
  size: number;
  cost: number;
  /** The share of recent tokens that lay beyond it. */
  missed: number;
}
