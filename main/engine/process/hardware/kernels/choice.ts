import type { Outcome } from '../../../../../contract/activity.ts';
import { info, warning } from '../../../../support/outcomes.ts';
import { loadAddon } from '../../addon/addon.ts';
import type { KernelTrial, Work } from '../../addon/cpu-kernels.ts';
import type { KernelChoice, KernelPlan } from '../../jobs/kernels.ts';
import { Findings } from '../findings.ts';
import { calibrate, describeSpeedups, isSlower, type Calibration } from './calibration.ts';
import { selfTestFault } from './self-test.ts';

/** Timing would take longer than it could save on fewer weights than this. */
const LEAST_TIMED_WEIGHTS = 16e6;

/** Chooses whose kernels do each kind of work, for what this process loads next. The thread's pool must be open. */
export function chooseKernels(plan: KernelPlan): KernelChoice {
  const addon = loadAddon();
  const { weights, threads } = plan;
  const candidates = Object.keys(addon.offeredKernels()).filter((work) => work in weights);
  const trial = new addon.KernelTrial(threads, plan.isPacked);
  try {
    const choice = tryKernels(trial, candidates, plan);
    const work = candidates.filter((each) => !(each in choice.causes));
    addon.useKernels({ work, threads, ...plan.packing });
    return choice;
  } finally {
    trial.close();
  }
}

export function tryKernels(trial: KernelTrial, candidates: Work[], plan: KernelPlan): KernelChoice {
  const { wanted, weights, findingsPath } = plan;
  const causes: KernelChoice['causes'] = {};
  const outcomes = [...plan.outcomes];
  for (const work of candidates) {
    const fault = wanted === false ? null : selfTestFault(trial, work);
    if (wanted === false) causes[work] = 'off';
    if (fault === null) continue;
    const message = `Gesso's kernel for ${work} failed its self-test (${fault}), so llama.cpp's does that work. Please report this, with the output of \`gesso doctor\`.`;
    outcomes.push(warning('kernels.self-test.failed', message));
    causes[work] = 'self-test';
  }
  if (wanted !== undefined || findingsPath === undefined) return { causes, outcomes };

  const timed = candidates.filter((work) => !(work in causes) && (weights[work] ?? 0) >= LEAST_TIMED_WEIGHTS);
  const calibration = calibrate(trial, timed, plan, new Findings(findingsPath));
  for (const [work, speedup] of Object.entries({ ...calibration.earlier, ...calibration.now })) {
    if (isSlower(speedup)) causes[work] = 'slower';
  }
  return { causes, outcomes: [...outcomes, ...outcomesOf(calibration)] };
}

function outcomesOf({ postponed, ...results }: Calibration): Outcome[] {
  const outcomes = Object.entries(results)
    .filter(([, speedups]) => Object.keys(speedups).length > 0)
    .map(([when, speedups]) => {
      const message = `As measured ${when}, Gesso's kernels are this many times as fast as llama.cpp's: ${describeSpeedups(speedups)}`;
      return info(`kernels.calibration.${when}`, message);
    });
  const message = `No steady timing of the kernels for ${postponed.join(', ')} could be taken and kept. Gesso's are used, and the next load tries again.`;
  return postponed.length > 0 ? [...outcomes, info('kernels.calibration.postponed', message)] : outcomes;
}
