import { messageOf } from '../../../../support/errors.ts';
import type { KernelTrial, Work } from '../../addon/cpu-kernels.ts';

/** Each side rounds activations to 8 bits in its own way, which parts them by up to about 0.02. */
const MOST_DIFFERENCE = 0.08;

/** What is wrong with our kernel for this work, beside ggml's, as a clause. */
export function selfTestFault(trial: KernelTrial, work: Work): string | null {
  try {
    const difference = trial.difference(work);
    if (difference <= MOST_DIFFERENCE) return null;
    return Number.isFinite(difference)
      ? `a result is off by ${Math.round(100 * difference)}%`
      : 'a result is not a number';
  } catch (error) {
    return messageOf(error).replace(/\.$/, '');
  }
}
