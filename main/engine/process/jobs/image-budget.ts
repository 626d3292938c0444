import type { Placement } from '../../../../contract/engine.ts';
import type { LoadOptions } from '../../../../contract/load-options.ts';

/** An encoder's time grows faster than its tokens, and on a CPU it is most of the wait for a first token. */
const ON_CPU = 512;
const ON_GPU = 1024;
/** So that a few images, and a conversation about them, fit together. */
const MOST_OF_CONTEXT = 1 / 4;

/** The most cells that one picture is given. */
export function imageBudget(
  { imageTokens }: LoadOptions,
  { gpuLayers, contextLength }: Pick<Placement, 'gpuLayers' | 'contextLength'>,
): number {
  return (
    imageTokens ?? Math.min(gpuLayers > 0 ? ON_GPU : ON_CPU, Math.floor(contextLength * MOST_OF_CONTEXT))
  );
}
