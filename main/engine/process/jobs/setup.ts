// What the decode thread is started with.
import type { GgufFileInfo } from 'node-llama-cpp';
import type { CanvasSettings, Family } from '../../../../contract/canvas.ts';
import type { LoadOptions } from '../../../../contract/load-options.ts';
import type { ContextOptions, PoolOptions } from '../addon/llama.ts';
import type { ModelOptions } from '../addon/model-options.ts';
import type { KernelPlan } from './kernels.ts';

export type DecodeSetup = AutoregressiveSetup | DenoiserSetup;

export interface ModelSetup {
  path: string;
  /** Where the weights go. */
  weights: Omit<ModelOptions, 'onProgress'>;
  context: ContextOptions;
  pool?: PoolOptions;
  kernels?: KernelPlan;
}

export interface AutoregressiveSetup extends ModelSetup {
  kind: 'autoregressive';
  /** The tokens in a step of a prompt, until steps have been timed. The context's batch may hold more. */
  usualStep: number;
  /** Whether to draft tokens, by prompt lookup and by the draft model if there is one. */
  speculation?: boolean;
  draft?: { path: string; gpuLayers: number };
  /** Without one, no KV cache is kept on disk. `key` stands for the load options that shape that cache. */
  cache?: { folder: string; capBytes: number; keepsApi?: boolean; key: string };
}

export interface DenoiserSetup extends ModelSetup {
  kind: 'denoising';
  traits: Traits;
  /** The architecture to load the file as, if not its own. */
  twin: string | undefined;
}

export type DiffusionFamily = Exclude<Family, 'autoregressive'>;

/** What a model's file says of how it is to be denoised. */
export interface Traits {
  family: DiffusionFamily;
  /** -1 for `uniform`, which has no use for one. */
  maskToken: number;
  /** Whether a position is predicted by the row before it, as in the autoregressive model that this one began as. */
  shift: boolean;
  /** How many masks a step reveals: an even share, or as many as a falling time says. */
  count: 'fixed' | 'timestep';
  /** Whether a pass can start from what an earlier one computed. */
  hasCache: boolean;
  /** The tokens that a `masked-lm` wants after its text. */
  closing: number[];
  /** The most positions that one step predicts. For `uniform`, the length of each canvas. */
  rows: number;
  /** For `uniform`, how many steps in a row must change nothing before a canvas is done. */
  stableSteps: number;
  /** What stands in for the family's defaults. */
  defaults: CanvasSettings;
}

/** The last token of a reply and the draft that follows it. */
export const ROWS_PER_SLOT = 16;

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
