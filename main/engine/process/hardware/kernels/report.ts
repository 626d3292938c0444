import type { Outcome } from '../../../../../contract/activity.ts';
import { info } from '../../../../support/outcomes.ts';
import { loadAddon } from '../../addon/addon.ts';
import { isProduct, type Sides, type Work } from '../../addon/cpu-kernels.ts';
import type { Cause, KernelChoice } from '../../jobs/kernels.ts';

const REASONS: Record<Cause | 'no-kernel' | 'shape', string> = {
  off: "Gesso's are turned off in the load options",
  'self-test': "Gesso's failed their self-test",
  slower: 'they were measured to be faster on this computer',
  'no-kernel': 'Gesso has none for that on this processor',
  shape: "Gesso's do not take tensors of that shape or layout",
};

const LIST = new Intl.ListFormat('en-GB');

/** Says whose kernels have run on the CPU, from the addon's counts of the operations that each computed. */
export class KernelReport {
  readonly #causes: KernelChoice['causes'] | undefined;
  readonly #reported = new Set<string>();

  /** There is no choice for a model that leaves nothing to the CPU. */
  constructor(choice: KernelChoice | undefined) {
    this.#causes = choice?.causes;
  }

  /** Covers all passes since the model was loaded. */
  outcomes(): Outcome[] {
    if (!this.#causes) return [];
    return describeCounts(loadAddon().kernelCounts(), loadAddon().offeredKernels(), this.#causes);
  }

  /** The outcomes that this method has not yet returned. */
  news(): Outcome[] {
    const news = this.outcomes().filter(({ message }) => !this.#reported.has(message));
    for (const { message } of news) this.#reported.add(message);
    return news;
  }
}

export function describeCounts(
  counts: Record<Work, Sides>,
  offered: Record<Work, string>,
  causes: KernelChoice['causes'],
): Outcome[] {
  const doneBy = (side: keyof Sides): Work[] => Object.keys(counts).filter((work) => counts[work]?.[side]);
  const ours = doneBy('ours');
  const sets = [...new Set(ours.map((work) => offered[work]))].join(', ');
  const left = Map.groupBy(doneBy('ggml'), (work) =>
    work in offered ? (causes[work] ?? 'shape') : 'no-kernel',
  );
  return [
    ...(ours.length > 0
      ? [info('kernels.gesso', `Gesso's kernels (${sets}) computed ${describe(ours)}`)]
      : []),
    ...[...left].map(([cause, work]) => {
      const share = work.some((each) => ours.includes(each)) ? 'some of ' : '';
      const message = `llama.cpp's kernels computed ${share}${describe(work)}, because ${REASONS[cause]}`;
      return info(`kernels.ggml.${cause}`, message);
    }),
  ];
}

function describe(work: Work[]): string {
  const types = work.filter(isProduct);
  const products = types.length > 0 ? [`the products of ${LIST.format(types)} weights`] : [];
  const others = work
    .filter((each) => !isProduct(each))
    .map((each) => (each === 'attention' ? each : `the ${each}`));
  return LIST.format([...others, ...products]);
}
