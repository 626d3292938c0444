import type { GgufFileInfo } from 'node-llama-cpp';
import type { LoadOptions } from '../../../../contract/engine.ts';

/** The last token of a reply and the guesses that follow it. */
export const ROWS_PER_SLOT = 16;
/** How many requests from the API, and how many from the app, may wait for a slot. */
export const QUEUE_LENGTH = 64;

export const SLOTS = 8;
/** A sliding window or a recurrent state takes memory for each slot, whether it is used or not. */
const COSTLY_SLOTS = 4;
const COSTLY_KEY = /"(sliding_window|ssm|shortconv|wkv|kda)":/;

/** How many requests an autoregressive model answers at once. */
export function slotsFor(file: GgufFileInfo, options: LoadOptions): number {
  const keys = JSON.stringify(file.architectureMetadata, (_, value: unknown) =>
    typeof value === 'bigint' ? Number(value) : value,
  );
  return options.parallel ?? (COSTLY_KEY.test(keys) ? COSTLY_SLOTS : SLOTS);
}
