/** What a guess is taken to cost until one has been timed. */
const FIRST_PRICE = 0.4;
const LEAST_PRICE = 0.01;
const MOST_PRICE = 1.5;
const SMOOTHING = 0.25;
/** A plain step counts as at most this many times the usual, so that one stall does not make guesses look cheap. */
const STALL = 1.5;
/** A price that keeps anyone from guessing is never timed again, and may come from one stall, so it drifts back to the first. */
const DRIFT = 0.03;
/** Plain steps are the yardstick, so one is taken at least this often. */
const LONGEST_RUN = 64;
/** Guessing must promise this much more than it costs, since both are estimates. */
const MARGIN = 1.15;
/** The chance of a hit follows about the last twenty guesses. */
const MEMORY = 0.95;
const PRIOR_WEIGHT = 2;

export function smoothed(average: number | undefined, sample: number): number {
  return average === undefined ? sample : average + SMOOTHING * (sample - average);
}

/** What a token takes in a plain step, and what verifying guesses adds, in shares of that. */
export interface Quote {
  tokenMs: number;
  /** For each guess. */
  price: number;
  /** Once, for a step with any guesses: on a CPU the first costs far more than the next. */
  fee?: number;
}

/** The line through recent steps: what each cost beyond a plain one, against its number of guesses. */
class Tariff implements Quote {
  tokenMs: number;
  price = FIRST_PRICE;
  fee = 0;
  #means: { guesses: number; extra: number } | undefined;
  #variance = 0;
  #covariance = 0;

  constructor(tokenMs: number) {
    this.tokenMs = tokenMs;
  }

  addPlain(tokenMs: number): void {
    this.tokenMs = smoothed(this.tokenMs, Math.min(tokenMs, STALL * this.tokenMs));
    const means = this.#means;
    if (!means || means.extra <= FIRST_PRICE * means.guesses) return;
    means.extra -= DRIFT * (means.extra - FIRST_PRICE * means.guesses);
    this.#covariance -= DRIFT * (this.#covariance - FIRST_PRICE * this.#variance);
    this.#fit(means);
  }

  addGuessing(guesses: number, timed: number): void {
    const extra = Math.min(Math.max(timed, LEAST_PRICE * guesses), MOST_PRICE * guesses);
    const means = (this.#means ??= { guesses, extra });
    const [moreGuesses, moreExtra] = [guesses - means.guesses, extra - means.extra];
    this.#variance = smoothed(this.#variance, (1 - SMOOTHING) * moreGuesses ** 2);
    this.#covariance = smoothed(this.#covariance, (1 - SMOOTHING) * moreGuesses * moreExtra);
    means.guesses += SMOOTHING * moreGuesses;
    means.extra += SMOOTHING * moreExtra;
    this.#fit(means);
  }

  /** Steps of one size cannot tell the fee from the price, so the slope leans to what it was. */
  #fit({ guesses, extra }: { guesses: number; extra: number }): void {
    const slope = (this.#covariance + this.price) / (this.#variance + 1);
    this.price = Math.min(Math.max(slope, LEAST_PRICE), extra / guesses);
    this.fee = extra - this.price * guesses;
  }
}

/** The cost of guesses on this machine, as timed. It differs with the number of replies in a step. */
export class Prices {
  readonly #byReplies = new Map<number, Tariff>();
  #sincePlain = 0;

  /** Nothing when a plain step has to be timed first. */
  quote(replies: number): Quote | undefined {
    return this.#sincePlain < LONGEST_RUN ? this.#byReplies.get(replies) : undefined;
  }

  record(replies: number, guesses: number, stepMs: number): void {
    const tariff = this.#byReplies.get(replies);
    this.#sincePlain = guesses > 0 ? this.#sincePlain + 1 : 0;
    if (guesses > 0) tariff?.addGuessing(guesses, stepMs / tariff.tokenMs - replies);
    else if (tariff) tariff.addPlain(stepMs / replies);
    else this.#byReplies.set(replies, new Tariff(stepMs / replies));
  }
}

/** How often guesses of one kind have lately been right. */
export class Odds {
  readonly #prior: number;
  #hits = 0;
  #trials = 0;

  constructor(prior: number) {
    this.#prior = prior;
  }

  get chance(): number {
    return (this.#hits + PRIOR_WEIGHT * this.#prior) / (this.#trials + PRIOR_WEIGHT);
  }

  record(hit: boolean): void {
    this.#hits = this.#hits * MEMORY + Number(hit);
    this.#trials = this.#trials * MEMORY + 1;
  }
}

/** The number of guesses that gives the most tokens for the time. Each counts only if all before it are right. */
export function worthGuessing(
  chanceOf: (index: number) => number,
  price: number,
  most: number,
  fee = 0,
): number {
  let [best, bestRate] = [0, 1];
  let [chance, tokens] = [1, 1];
  for (let count = 1; count <= most; count++) {
    chance *= chanceOf(count - 1);
    tokens += chance;
    const rate = tokens / (1 + (fee + count * price) * MARGIN);
    if (rate > bestRate) [best, bestRate] = [count, rate];
  }
  return best;
}
