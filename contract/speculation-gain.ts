import type { Timings } from './engine.ts';

/** Any less is within the error of the estimate. */
const LEAST_GAIN = 1.1;

/** How many times as fast drafts made a reply's writing, by the engine's timings of plain steps. Null if they hardly did. */
export function gainOf({ decode_ms: spent, speculation }: Timings): number | null {
  const gain = speculation && spent > 0 ? 1 + speculation.saved_ms / spent : 1;
  return gain >= LEAST_GAIN ? gain : null;
}

/** In steps so coarse that replies of about one gain share their wording. */
export function roughGain(gain: number): string {
  if (gain < 1.375) return 'a little faster';
  const step = gain < 3 ? 0.5 : 1;
  return `about ${Math.round(gain / step) * step} times as fast`;
}
