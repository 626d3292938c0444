import { KalmanFilter, type Unknown } from './kalman-filter.ts';

/** The drafted tokens up to each of these have a price of their own: a CPU's first rows are cheap, and a GPU has cliffs. */
const BANDS = [1, 3, 7, 15, Infinity];
/** What verifying a drafted token is taken to cost, as a share of a plain step, until it has been timed. */
const FIRST_PRICE = 0.25;
const LEAST_PRICE = 0.002;
/** A price so high that nobody drafts is never timed again, and may come from a stall, so it drifts to FIRST_PRICE. */
const DRIFT = 0.02;
/** Drafts of one length time only the sum of their bands' prices, so these level out, until a shorter draft looks worth trying. */
const LEVELLING = 0.03;
/** How far one timing is usually off, as a logarithm. */
const NOISE = 0.08;
/** Drafts of one length cannot tell a slower model from dearer drafts, so a run of them is broken by a plain step. Each run may be twice as long as the last. */
const [FIRST_RUN, LONGEST_RUN] = [8, 256];
const SMOOTHING = 0.25;

export function smoothed(average: number | undefined, sample: number): number {
  return average === undefined ? sample : average + SMOOTHING * (sample - average);
}

/** What a token takes in a plain step, and what drafts add to a step, in shares of that time. */
export interface StepCost {
  tokenMs: number;
  extra(drafted: number): number;
  /** For a change in the number of rows. A GPU builds its graph anew, and is slow for two steps. */
  switching: number;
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
  /** Whether it knows `most` tokens already, so that what one draft leaves out the next can have, at the same chances. */
  isChain?: boolean;
}

/**
 * The time of a step with some number of replies: `tokenMs` times the sum of the replies, the drafted tokens at their
 * bands' prices, and a surcharge on each of the first two steps of a new shape. `tokenMs` moves with the length of the
 * text and the load on the machine, and the rest hardly at all, which is how one timing can inform them all.
 */
class CostCurve implements StepCost {
  readonly #replies: number;
  readonly #filter: KalmanFilter;

  constructor(replies: number, plainMs: number) {
    const price: Unknown = { value: FIRST_PRICE, spread: 0.15, shared: 0.2, wander: 0.002 };
    const surcharge: Unknown = { value: 0, spread: 0.15, shared: 0, wander: 0.005 };
    const logTokenMs: Unknown = { value: Math.log(plainMs / replies), spread: 0.2, shared: 0, wander: 0.015 };
    this.#replies = replies;
    this.#filter = new KalmanFilter([logTokenMs, surcharge, surcharge, ...BANDS.map(() => price)]);
  }

  get tokenMs(): number {
    return Math.exp(this.#filter.values[0] ?? 0);
  }

  get switching(): number {
    const [, first = 0, second = 0] = this.#filter.values;
    return Math.max(0, first + second) / this.#replies;
  }

  extra(drafted: number): number {
    return this.#priced(amountsOf(drafted, Infinity));
  }

  /** `age` is how many steps of this shape came just before. */
  add(drafted: number, age: number, stepMs: number): void {
    const amounts = amountsOf(drafted, age);
    const size = Math.max(this.#replies + this.#priced(amounts), this.#replies / 2);
    const slopes = amounts.map((amount) => amount / size).with(0, 1);
    this.#filter.observe(slopes, Math.log(stepMs / (this.tokenMs * size)), NOISE);
    const { values } = this.#filter;
    const meanPrice = this.extra(drafted) / drafted;
    for (let index = values.length - BANDS.length; index < values.length; index++) {
      const price = Math.max(values[index] ?? 0, LEAST_PRICE);
      if (drafted === 0) values[index] = price - DRIFT * Math.max(0, price - FIRST_PRICE);
      else values[index] = amounts[index] ? price + LEVELLING * (meanPrice - price) : price;
    }
  }

  #priced(amounts: number[]): number {
    return amounts.reduce((sum, amount, index) => sum + amount * (this.#filter.values[index] ?? 0), 0);
  }
}

/** How many times a step pays each of a curve's unknowns. */
function amountsOf(drafted: number, age: number): number[] {
  const rows = BANDS.map((end, band) => Math.max(0, Math.min(drafted, end) - (BANDS[band - 1] ?? 0)));
  return [0, Number(age === 0), Number(age === 1), ...rows];
}

/** The cost of verifying drafts on this machine, as timed. It differs with the number of replies in a step. */
export class CostModel {
  readonly #byReplies = new Map<number, CostCurve>();
  #last = { replies: 0, drafted: 0, age: 0 };
  #sincePlain = 0;
  #run = FIRST_RUN;

  /** Nothing when a plain step has to be timed first. */
  estimate(replies: number): StepCost | undefined {
    return this.#sincePlain < this.#run ? this.#byReplies.get(replies) : undefined;
  }

  record(replies: number, drafted: number, stepMs: number): void {
    const last = this.#last;
    const age = last.replies === replies && last.drafted === drafted ? last.age + 1 : 0;
    this.#last = { replies, drafted, age };
    if (drafted === 0 && this.#sincePlain >= this.#run) this.#run = Math.min(2 * this.#run, LONGEST_RUN);
    this.#sincePlain = drafted > 0 ? this.#sincePlain + 1 : 0;
    if (stepMs <= 0) return;
    const curve = this.#byReplies.get(replies);
    if (curve) curve.add(drafted, age, stepMs);
    else if (drafted === 0) this.#byReplies.set(replies, new CostCurve(replies, stepMs));
  }
}
