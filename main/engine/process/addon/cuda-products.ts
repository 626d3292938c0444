import type { Outcome } from '../../../../contract/activity.ts';
import { info, warning } from '../../../support/outcomes.ts';

/** Gesso's kernels, or why llama.cpp's are used. */
type Verdict = 'gesso' | 'no-kernel' | 'shape' | 'slower';

interface Work {
  experts: boolean;
  /** Of the weights, such as `q4_K`. */
  type: string;
  verdict: Verdict;
}

/** Whose kernels multiply a model's quantised weights on an NVIDIA card. */
export interface CudaProducts {
  /** Why none of Gesso's is used, as a clause. If there is a reason, the rest means nothing. */
  obstacle: string | null;
  /** The time of llama.cpp's kernels over that of Gesso's, in a trial as the model loaded. */
  denseSpeedup: number;
  expertSpeedup: number;
  work: Work[];
}

const REASONS: Record<Exclude<Verdict, 'gesso'>, string> = {
  'no-kernel': 'Gesso has none for that type',
  shape: "Gesso's do not take tensors of that shape",
  slower: 'they were measured to be faster on this card',
};

const LIST = new Intl.ListFormat('en-GB');

export function cudaOutcomes(products: CudaProducts | null): Outcome[] {
  if (!products) return [];
  const { obstacle, denseSpeedup, expertSpeedup, work } = products;
  if (obstacle !== null) {
    const message = `Gesso's CUDA kernels are not used, because ${obstacle}. llama.cpp's take their place, and each step may take longer.`;
    return [warning('kernels.cuda.off', message)];
  }
  const trial = `In a trial, Gesso's CUDA kernels ran at ${expertSpeedup.toFixed(1)} times the speed of llama.cpp's on experts, and ${denseSpeedup.toFixed(1)} times on other weights`;
  const shares = [...Map.groupBy(work, ({ verdict }) => verdict)].map(([verdict, share]) =>
    verdict === 'gesso'
      ? info('kernels.cuda.gesso', `Gesso's CUDA kernels multiply ${describe(share)}`)
      : info(
          `kernels.cuda.ggml.${verdict}`,
          `llama.cpp's CUDA kernels multiply ${describe(share)}, because ${REASONS[verdict]}`,
        ),
  );
  return [info('kernels.cuda.trial', trial), ...shares];
}

function describe(work: Work[]): string {
  return LIST.format(work.map(({ type, experts }) => `${type} ${experts ? 'experts' : 'matrices'}`));
}
