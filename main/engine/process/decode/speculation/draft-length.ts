// How long a draft should be. Times are in plain steps.
import type { Forecast, StepCost } from './cost-model.ts';

/** A draft must promise this much more than it costs, since both are estimates. */
const MARGIN = 1.1;

export interface DraftPlan {
  /** The best length, which is 0 if no draft pays. */
  length: number;
  /** How many times as fast as plain steps it should be. */
  speedup: number;
  /** The time that keeping to another length would lose. Infinity if there can be no such draft. */
  lossAt(length: number): number;
}

export function planDraft(forecast: Forecast, cost: StepCost, room: number): DraftPlan {
  const most = Math.min(room, forecast.most ?? room);
  const times = Array.from({ length: most + 1 }, (_, length) => {
    const draftingMs = (forecast.fixedMs ?? 0) + length * forecast.tokenMs;
    return length === 0 ? 1 : 1 + MARGIN * (cost.extra(length) + draftingMs / cost.tokenMs);
  });
  const reach = [1];
  for (let index = 0; index < (forecast.isChain ? (forecast.most ?? most) : most); index++)
    reach.push((reach[index] ?? 0) * forecast.chance(index));
  return forecast.isChain ? alongChain(times, reach) : stepByStep(times, reach);
}

/**
 * Where every step has the same prospects, the best has the most tokens for its time. `times[length]` is what a step
 * with such a draft takes, and `reach[count]` the chance that its first `count` tokens are right.
 */
function stepByStep(times: number[], reach: number[]): DraftPlan {
  let tokens = 0;
  const speedups = times.map((time, length) => (tokens += reach[length] ?? 0) / time);
  const speedup = Math.max(...speedups);
  const length = speedups.indexOf(speedup);
  const lossAt = (other: number): number => (times[length] ?? 0) * (speedup / (speedups[other] ?? 0) - 1);
  return { length, speedup, lossAt };
}

/**
 * A chain goes wrong at the same token however it is cut into drafts, so the best cut is the one that gets there
 * soonest. That takes a doubtful token at the end of a sure run, and stops short of one in its middle.
 */
function alongChain(times: number[], reach: number[]): DraftPlan {
  const remaining = new Array<number>(reach.length).fill(0);
  let length = 0;
  for (let start = reach.length - 1; start >= 0; start--) {
    const totals = times
      .slice(0, reach.length - start)
      .map((time, drafted) => (reach[start] ?? 0) * time + (remaining[start + drafted + 1] ?? 0));
    const least = Math.min(...totals);
    [remaining[start], length] = [least, totals.indexOf(least)];
  }
  const [best = 1] = remaining;
  const stepsAt = (drafted: number): number =>
    reach.reduce((sum, chance, start) => (start % (drafted + 1) === 0 ? sum + chance : sum), 0);
  const lossAt = (other: number): number => stepsAt(other) * (times[other] ?? Infinity) - best;
  return { length, speedup: length === 0 ? 1 : stepsAt(0) / best, lossAt };
}

/** Where a change of length has a cost, a reply keeps to its length until that has lost it as much. */
export class SteadyLength {
  /** Nothing before a reply's first step, whose shape is new whatever its length. */
  #held: number | undefined;
  #lost = 0;

  choose(plan: DraftPlan, { switching }: StepCost): number {
    if (this.#held === undefined) return plan.length;
    this.#lost = plan.length === this.#held ? 0 : this.#lost + plan.lossAt(this.#held);
    // Plain steps that give way to a draft will have to be returned to.
    return this.#lost < (this.#held === 0 ? 3 : 1) * switching ? this.#held : plan.length;
  }

  /** For a step with nothing to draft, which breaks a run of losses. */
  reset(): void {
    this.#lost = 0;
  }

  hold(length: number): void {
    if (length !== this.#held) this.reset();
    this.#held = length;
  }
}
