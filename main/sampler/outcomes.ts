import type { Outcome } from '../../contract/activity.ts';
import { info, warning } from '../support/outcomes.ts';
import type { Algorithm, CanvasReduction, Draw, Kernels, Route } from './types.ts';

type Reading = 'in-place' | 'copied';

const READINGS: Record<Reading, string> = {
  'in-place': 'reading logits in place',
  copied: 'reading a copy of the logits',
};

export const KERNEL_NAMES: Record<Kernels, string> = {
  reference: 'the plain reference',
  portable: 'the portable path',
  avx2: 'AVX2',
  avx512: 'AVX-512',
  neon: 'NEON',
  accelerate: 'Accelerate',
  metal: 'Metal',
  cuda: 'CUDA',
};

const ALGORITHMS: Record<Algorithm, string> = {
  'full-sort': 'sorting every token',
  argmax: 'taking the likeliest token',
  'select-first': 'selecting the few likely tokens first',
  'gumbel-max': 'drawing straight from the whole vocabulary',
  rejection: 'drawing from a wide support by rejection',
  dense: 'weighing every token, which these settings need and which is slower',
};

const MISMATCH = 'The sampler differed from the reference. GESSO_SAMPLER=reference avoids it.';
const CHECKED = info('sampler.check.steps', 'Checking each step against the reference sampler');

/** The stable name of the path that a draw took. */
export function routeKind(draw: Draw, logits: Reading): string {
  return `sampler.${draw.kernels}.${draw.algorithm}.${readingOf(draw, logits)}`;
}

/** What happened in one draw, for the log and the Activity panel. */
export function drawOutcomes(draw: Draw, logits: Reading): Outcome[] {
  const route = `Sampling ${describe(draw, logits)}, ${ALGORITHMS[draw.algorithm]}`;
  return [info(routeKind(draw, logits), route), ...drawIncidents(draw)];
}

/** What happened in one draw besides its route. */
export function drawIncidents(draw: Draw): Outcome[] {
  const outcomes = detourOutcomes(draw);
  if (draw.nanCount) outcomes.push(nanWarning(draw.nanCount));
  if (draw.capped) {
    const message =
      'Rejection sampling ran out of rounds, so the likeliest token was taken. Setting top_k avoids it.';
    outcomes.push(warning('sampler.round-cap', message));
  }
  if (draw.expected !== undefined) {
    outcomes.push(CHECKED);
    if (draw.expected !== draw.token) {
      const message = `The sampler drew token ${draw.token} where the reference drew ${draw.expected}. GESSO_SAMPLER=reference avoids it.`;
      outcomes.push(warning('sampler.check.mismatch', message, MISMATCH));
    }
  }
  return outcomes;
}

/** What happened in the reduction of one denoising step. */
export function canvasOutcomes(reduction: CanvasReduction, logits: Reading): Outcome[] {
  const { kernels, nanCount, mismatches } = reduction;
  const kind = `sampler.${kernels}.canvas.${readingOf(reduction, logits)}`;
  const outcomes = [
    info(kind, `Sampling a canvas ${describe(reduction, logits)}`),
    ...detourOutcomes(reduction),
  ];
  const total = nanCount.reduce((sum, count) => sum + count, 0);
  if (total > 0) outcomes.push(nanWarning(total));
  if (mismatches !== undefined) outcomes.push(CHECKED);
  if (mismatches) {
    const message = `${mismatches} of a canvas's ${nanCount.length} rows differed from the reference. GESSO_SAMPLER=reference avoids it.`;
    outcomes.push(warning('sampler.check.mismatch', message, MISMATCH));
  }
  return outcomes;
}

/** `logits` is how the forward pass left them. */
function readingOf({ copied }: Route, logits: Reading): Reading {
  return copied ? 'copied' : logits;
}

function describe(route: Route, logits: Reading): string {
  const preposition = route.kernels === 'reference' ? 'with' : 'on';
  return `${preposition} ${KERNEL_NAMES[route.kernels]}, ${READINGS[readingOf(route, logits)]}`;
}

/** `reason` is a clause. */
export function offOutcome(backend: Kernels, reason: string): Outcome {
  const message = `Sampling on ${KERNEL_NAMES[backend]} is off, because ${reason.trim().replace(/\.$/, '')}. Another sampler does its work, and replies are the same.`;
  return warning(`sampler.${backend}.off`, message);
}

function detourOutcomes({ kernels, detour }: Route): Outcome[] {
  if (!detour) return [];
  const { from, cause, reason } = detour;
  if (cause === 'off') return [offOutcome(from, reason)];
  const message = `${KERNEL_NAMES[from]} left a step's logits to ${KERNEL_NAMES[kernels]}, because ${reason}`;
  return [info(`sampler.${from}.declined.${cause}`, message)];
}

function nanWarning(count: number): Outcome {
  const message = (share: string): string =>
    `NaN in ${share} of a step's logits: those tokens were skipped. If it goes on, the model file or its back end is faulty.`;
  return warning('sampler.nan', message(String(count)), message('some'));
}
