/** What verifying a drafted token is taken to cost, as a share of a plain step, until one has been timed. */
const FIRST_COST = 0.4;
const LEAST_COST = 0.01;
const MOST_COST = 1.5;
const SMOOTHING = 0.25;
/** A plain step counts as at most this many times the usual, so that one stall does not make drafts look cheap. */
const STALL = 1.5;
/** A cost so high that nobody drafts is never timed again, and may come from one stall, so it drifts to FIRST_COST. */
const DRIFT = 0.03;
/** Plain steps are the yardstick, so one is taken at least this often. */
const LONGEST_RUN = 64;
/** A draft must promise this much more than it costs, since both are estimates. */
const MARGIN = 1.15;
/** An acceptance rate follows about the last twenty drafted tokens. */
const MEMORY = 0.95;
const PRIOR_WEIGHT = 2;

export function smoothed(average: number | undefined, sample: number): number {
  return average === undefined ? sample : average + SMOOTHING * (sample - average);
}

/** What a token takes in a plain step, and what verifying a draft adds, in shares of that time. */
export interface StepCost {
  tokenMs: number;
  /** For each drafted token. */
  perToken: number;
  /** Once, for a step with any draft: on a CPU the first drafted token costs far more than the next. */
  fixed: number;
}

/** What a drafter expects of the draft that it could make now. */
export interface Forecast {
  /** The chance that the token at `index` is accepted, if all before it are. */
  chance(index: number): number;
  /** What drafting one token takes. */
  tokenMs: number;
  /** What any draft takes once, as the one pass of a block drafter does. */
  fixedMs?: number;
  /** The longest draft that it can make. */
  most?: number;
}

/** The length of draft that gives the most tokens for the time, and its speed beside a plain step's. */
export function bestDraft(
  forecast: Forecast,
  cost: StepCost,
  most: number,
): { length: number; speedup: number } {
  const perToken = cost.perToken + forecast.tokenMs / cost.tokenMs;
  const fixed = cost.fixed + (forecast.fixedMs ?? 0) / cost.tokenMs;
  const best = { length: 0, speedup: 1 };
  let [chance, tokens] = [1, 1];
  for (let length = 1; length <= Math.min(most, forecast.most ?? most); length++) {
    chance *= forecast.chance(length - 1);
    tokens += chance;
    const speedup = tokens / (1 + (fixed + length * perToken) * MARGIN);
    if (speedup > best.speedup) [best.length, best.speedup] = [length, speedup];
  }
  return best;
}

/** The line through recent steps: what each cost beyond a plain one, against how many tokens it verified. */
class CostLine implements StepCost {
  tokenMs: number;
  perToken = FIRST_COST;
  fixed = 0;
  #means: { drafted: number; extra: number } | undefined;
  #variance = 0;
  #covariance = 0;

  constructor(tokenMs: number) {
    this.tokenMs = tokenMs;
  }

  addPlain(tokenMs: number): void {
    this.tokenMs = smoothed(this.tokenMs, Math.min(tokenMs, STALL * this.tokenMs));
    const means = this.#means;
    if (!means || means.extra <= FIRST_COST * means.drafted) return;
    means.extra -= DRIFT * (means.extra - FIRST_COST * means.drafted);
    this.#covariance -= DRIFT * (this.#covariance - FIRST_COST * this.#variance);
    this.#fit(means);
  }

  addVerifying(drafted: number, timed: number): void {
    const extra = Math.min(Math.max(timed, LEAST_COST * drafted), MOST_COST * drafted);
    const means = (this.#means ??= { drafted, extra });
    const [moreDrafted, moreExtra] = [drafted - means.drafted, extra - means.extra];
    this.#variance = smoothed(this.#variance, (1 - SMOOTHING) * moreDrafted ** 2);
    this.#covariance = smoothed(this.#covariance, (1 - SMOOTHING) * moreDrafted * moreExtra);
    means.drafted += SMOOTHING * moreDrafted;
    means.extra += SMOOTHING * moreExtra;
    this.#fit(means);
  }

  /** Drafts of one length cannot tell the fixed cost from the slope, so the slope leans to what it was. */
  #fit({ drafted, extra }: { drafted: number; extra: number }): void {
    const slope = (this.#covariance + this.perToken) / (this.#variance + 1);
    this.perToken = Math.min(Math.max(slope, LEAST_COST), extra / drafted);
    this.fixed = extra - this.perToken * drafted;
  }
}

/** The cost of verifying drafts on this machine, as timed. It differs with the number of replies in a step. */
export class CostModel {
  readonly #byReplies = new Map<number, CostLine>();
  #sincePlain = 0;

  /** Nothing when a plain step has to be timed first. */
  estimate(replies: number): StepCost | undefined {
    return this.#sincePlain < LONGEST_RUN ? this.#byReplies.get(replies) : undefined;
  }

  record(replies: number, drafted: number, stepMs: number): void {
    const line = this.#byReplies.get(replies);
    this.#sincePlain = drafted > 0 ? this.#sincePlain + 1 : 0;
    if (drafted > 0) line?.addVerifying(drafted, stepMs / line.tokenMs - replies);
    else if (line) line.addPlain(stepMs / replies);
    else this.#byReplies.set(replies, new CostLine(stepMs / replies));
  }
}

/** How often drafted tokens of one kind have lately been accepted. */
export class AcceptanceRate {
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
