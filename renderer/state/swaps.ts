import { useRemote } from './remote.ts';
import { toasts } from '../components/toasts.ts';

/** Tells of a model that waits for room, or was put out for another. The Activity panel lists every swap. */
export function announceSwaps(): void {
  let shown: string | undefined;
  useRemote.subscribe(({ residency }, previous) => {
    if (!previous.ready || residency === previous.residency) return;
    const known = previous.residency.swaps.at(-1)?.id ?? 0;
    const swap = residency.swaps.findLast(
      ({ id, kind }) => id > known && (kind === 'waiting' || kind === 'evicted'),
    );
    if (!swap) return;
    // A client that keeps changing models must not bury the window.
    if (shown !== undefined) toasts.close(shown);
    shown = toasts.add({ title: swap.message });
  });
}
