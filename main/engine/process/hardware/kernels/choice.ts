import type { Outcome } from '../../../../../contract/activity.ts';
import { info, warning } from '../../../../support/outcomes.ts';
import { loadAddon } from '../../addon/addon.ts';
import type { KernelTrial, Work } from '../../addon/cpu-kernels.ts';
import { Findings } from '../findings.ts';
import { isSlower, measureSpeedup, selfTestFault, speedupSchema } from './trials.ts';

/** No further kind of work is timed after this long. It waits for the next load, and is ours until then. */
const TIMING_BUDGET_MS = 200;
/** Timing would take longer than it could save on fewer weights than this. */
const LEAST_TIMED_WEIGHTS = 16e6;

/** Why some work is left to ggml. */
export type Cause = 'off' | 'mapped' | 'beside-gpu' | 'self-test' | 'slower';

/** What a model's header, its options and its place in memory say about the CPU's kernels. */
export interface KernelPlan {
  /** The load option. True skips the calibration. */
  wanted: boolean | undefined;
  /** The work that the model has, and how many weights each kind concerns. */
  weights: Record<Work, number>;
  /** Work that may not be ours, however fast. */
  barred: Record<Work, Cause>;
  /** False where packed weights would not fit in memory. */
  mayPack: boolean;
  /** Whether llama.cpp may keep weights as they are stored, in order to send them to a GPU. */
  isBesideGpu: boolean;
  writesTokens: boolean;
  threads: number;
  llamaRelease: string;
  findingsPath: string | undefined;
}

export interface KernelChoice {
  /** Why ggml does the work that we have a kernel for, where it does. */
  causes: Record<Work, Cause>;
  outcomes: Outcome[];
}

/** Chooses whose kernels do each kind of work, for what this process loads next. The thread's pool must be open. */
export function chooseKernels(plan: KernelPlan): KernelChoice {
  const addon = loadAddon();
  const { weights, barred, threads } = plan;
  const candidates = Object.keys(addon.offeredKernels())
    .filter((work) => work in weights && !(work in barred))
    .sort((first, second) => (weights[second] ?? 0) - (weights[first] ?? 0));
  const trial = new addon.KernelTrial(threads);
  try {
    const { causes, outcomes } = tryEach(trial, candidates, plan);
    const work = candidates.filter((each) => !(each in causes));
    const besideGpu = plan.wanted === true && plan.mayPack;
    addon.useKernels({ work, threads, ggmlPacks: plan.mayPack, besideGpu });
    const sent = plan.isBesideGpu ? work.filter((each) => each !== 'attention') : [];
    const whereSent = Object.fromEntries(sent.map((each): [Work, Cause] => [each, 'beside-gpu']));
    return { causes: { ...whereSent, ...barred, ...causes }, outcomes };
  } finally {
    trial.close();
  }
}

function tryEach(trial: KernelTrial, candidates: Work[], plan: KernelPlan): KernelChoice {
  const { wanted, weights, writesTokens, threads, llamaRelease, findingsPath } = plan;
  const findings = new Findings(findingsPath);
  const deadline = performance.now() + TIMING_BUDGET_MS;
  const choice: KernelChoice = { causes: {}, outcomes: [] };
  const results = { earlier: [] as string[], now: [] as string[], undecided: [] as string[] };
  for (const work of candidates) {
    const use = writesTokens ? 'replies' : 'batches';
    const key = `speed-up of ${work} for ${use} on ${threads} threads over llama.cpp ${llamaRelease}`;
    // Only a kernel that passed its self-test has been timed.
    const remembered = findings.get(key, speedupSchema);
    const fault = remembered === undefined ? selfTestFault(trial, work) : null;
    if (fault !== null) {
      const message = `Gesso's kernel for ${work} failed its self-test (${fault}), so llama.cpp's does that work. Please report this, with the output of \`gesso doctor\`.`;
      choice.outcomes.push(warning('kernels.self-test.failed', message));
      choice.causes[work] = 'self-test';
      continue;
    }
    // A result that could not be kept would be measured at every load, and might differ between them.
    if (wanted || findingsPath === undefined || (weights[work] ?? 0) < LEAST_TIMED_WEIGHTS) continue;
    const speedup =
      remembered ??
      (performance.now() < deadline ? measureSpeedup(trial, work, writesTokens, deadline) : null);
    if (speedup === null) {
      results.undecided.push(work);
      continue;
    }
    if (remembered === undefined) findings.set(key, speedup);
    results[remembered === undefined ? 'now' : 'earlier'].push(`${work} ${speedup.toFixed(1)}`);
    if (isSlower(speedup)) choice.causes[work] = 'slower';
  }

  for (const when of ['earlier', 'now'] as const) {
    if (results[when].length === 0) continue;
    const message = `As measured ${when}, Gesso's kernels are this many times as fast as llama.cpp's: ${results[when].join(', ')}`;
    choice.outcomes.push(info(`kernels.calibration.${when}`, message));
  }
  if (results.undecided.length > 0) {
    const message = `The computer was too busy to time the kernels for ${results.undecided.join(', ')}. Gesso's are used, and the next load tries again.`;
    choice.outcomes.push(info('kernels.calibration.postponed', message));
  }
  return choice;
}
