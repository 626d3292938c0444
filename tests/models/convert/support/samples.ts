import { FULL } from '../../../support/full.ts';

/** fast-check's settings: the same cases on every run. */
export const SAMPLES = { seed: 1, numRuns: FULL ? 2000 : 200 };
