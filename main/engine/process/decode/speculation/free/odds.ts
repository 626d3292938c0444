/**
 * What each fact about a guess adds to the log-odds that the model draws it, before anything has been learnt. These
 * were fitted to replies by SmolLM2-1.7B (edits, JSON, tool calls and chat), and to edits from the history of this code.
 */
const PRIOR = {
  any: -2.4,
  // How many tokens before it are the same where it was found.
  match1: 0.8,
  match2: 1.5,
  match3: 1.4,
  match5: 0.9,
  match10: 1.8,
  match20: 2.5,
  match40: 3,
  // Where it was found.
  prediction: 1,
  prompt: 1.1,
  reply: -0.1,
  earlier: -0.5,
  severalPlaces: 0.5,
  // How it compares with the other tokens that were found.
  alone: 0.3,
  tied: -1.5,
  outmatched: -4.1,
  // How it lies in a passage that the reply has been copying.
  follows: 1.6,
  resumes: 1,
  afterInsertion: -1.2,
  afterReplacement: 0.4,
  faithful: 1.4,
  afterKnownEdit: 0.5,
  replaced: -0.8,
  replacement: 0,
  // What the grammar says.
  forced: 3.4,
  compact: -1.1,
  inline: 0.4,
  indented: 1.9,
  endOfForced: -1,
  notForced: -1.4,
  fewChoices: 1.1,
};

export type Fact = keyof typeof PRIOR;

/** A token that may come next, and what speaks for and against it. */
export interface Guess {
  token: number;
  facts: Set<Fact>;
}

const LEARNING_RATE = 0.05;
/** The share of what one reply has taught that the next ones start with. */
const CARRIED_OVER = 0.25;

/** The chance of a guess, by a logistic regression that learns from every token, whether it was drafted or not. */
export class Odds {
  readonly #parent: Odds | undefined;
  readonly #weights: Record<Fact, number>;

  constructor(parent?: Odds) {
    this.#parent = parent;
    this.#weights = { ...(parent ? parent.#weights : PRIOR) };
  }

  likeliestOf(guesses: readonly Guess[]): { best: Guess; chance: number } | undefined {
    const chances = guesses.map((guess) => this.#chanceOf(guess));
    const highest = Math.max(...chances);
    const best = guesses[chances.indexOf(highest)];
    // Each guess is judged by itself, but only one can be right.
    const total = chances.reduce((sum, chance) => sum + chance, 0);
    return best && { best, chance: highest / Math.max(1, total) };
  }

  #chanceOf({ facts }: Guess): number {
    let logOdds = 0;
    for (const fact of facts) logOdds += this.#weights[fact];
    return 1 / (1 + Math.exp(-logOdds));
  }

  learn(guesses: readonly Guess[], drawn: number): void {
    for (const guess of guesses) {
      const error = Number(guess.token === drawn) - this.#chanceOf(guess);
      for (const fact of guess.facts) this.#weights[fact] += LEARNING_RATE * error;
    }
  }

  teachParent(): void {
    if (!this.#parent) return;
    const taught = this.#parent.#weights;
    for (const fact of Object.keys(taught) as Fact[])
      taught[fact] += CARRIED_OVER * (this.#weights[fact] - taught[fact]);
  }
}
