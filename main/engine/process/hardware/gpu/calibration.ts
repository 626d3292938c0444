import { z } from 'zod';
import type { Outcome } from '../../../../../contract/activity.ts';
import type { Family } from '../../../../../contract/canvas.ts';
import type { Placement } from '../../../../../contract/engine.ts';
import { loadAddon } from '../../addon/addon.ts';
import { KERNEL_NAMES, offOutcome } from '../../../../sampler/outcomes.ts';
import type { Workload } from '../../../../sampler/types.ts';
import { messageOf } from '../../../../support/errors.ts';
import { info } from '../../../../support/outcomes.ts';
import type { Findings } from '../findings.ts';

export type Challenger = 'accelerate' | 'metal';
type Times = Partial<Record<Challenger | 'cpu', number>>;

/** Enough to fill a GPU, and few enough to time in a moment. */
export const TIMED_CANVAS_ROWS = 32;
/** Timings this short are noisy, so the plainest path keeps the job unless it clearly loses. */
const LEAST_GAIN = 1.1;

const timesSchema = z.partialRecord(z.enum(['cpu', 'accelerate', 'metal']), z.number().positive());

/** What could beat the CPU's own vector code. Elsewhere than on a Mac, the choice needs no measuring. */
export function challengersFor(
  placement: Placement,
  family: Family,
  platform = process.platform,
): Challenger[] {
  if (platform !== 'darwin') return [];
  const isShared = placement.backend === 'metal' && placement.logits === 'in-place' && family !== 'masked-lm';
  return isShared ? ['accelerate', 'metal'] : ['accelerate'];
}

/** Picks the quickest sampler for a workload, from what was measured before or else by timing each now. */
export function calibrate(
  challengers: Challenger[],
  workload: Workload,
  findings: Findings,
): { sampler: Challenger | 'cpu'; outcomes: Outcome[] } {
  const { vocabularySize, canvasRows, threads } = workload;
  const work = canvasRows > 0 ? `${canvasRows} rows of a canvas on ${threads} threads` : 'a token';
  const key = `sampling ${work} from ${vocabularySize} logits against ${challengers.join(' and ')}`;
  const remembered = findings.get(key, timesSchema);
  const { times, outcomes } = remembered
    ? { times: remembered, outcomes: [] }
    : measure(challengers, workload);
  // A back end that is off may work again at the next load.
  if (!remembered && outcomes.length === 0) findings.set(key, times);

  const cost = (name: keyof Times): number => (times[name] ?? Infinity) * (name === 'cpu' ? 1 : LEAST_GAIN);
  const entrants = (['cpu', ...challengers] as const).filter((name) => name in times);
  const [sampler = 'cpu'] = entrants.toSorted((first, second) => cost(first) - cost(second));
  const results = entrants.map((name) => `${nameOf(name)} ${Math.round(times[name] ?? NaN)} µs`).join(', ');
  const when = remembered ? 'As measured earlier' : 'As measured now';
  const message = `${when}, sampling ${canvasRows > 0 ? 'a canvas' : 'a token'} goes to ${nameOf(sampler)}: ${results}`;
  return { sampler, outcomes: [...outcomes, info(`sampler.calibration.${sampler}`, message)] };
}

function measure(challengers: Challenger[], workload: Workload): { times: Times; outcomes: Outcome[] } {
  const times: Times = {};
  const outcomes: Outcome[] = [];
  for (const name of ['cpu', ...challengers] as const) {
    try {
      times[name] = loadAddon().timeSampler(name, workload);
    } catch (error) {
      outcomes.push(offOutcome(name === 'cpu' ? widest() : name, messageOf(error)));
    }
  }
  return { times, outcomes };
}

function widest(): keyof typeof KERNEL_NAMES {
  return loadAddon().instructionSets().at(-1) ?? 'portable';
}

function nameOf(name: keyof Times): string {
  return KERNEL_NAMES[name === 'cpu' ? widest() : name];
}
