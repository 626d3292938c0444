// What the decode thread is started with.
import type { GgufFileInfo } from 'node-llama-cpp';
import type { CanvasSettings, Family } from '../../../../contract/canvas.ts';
import type { LoadOptions } from '../../../../contract/load-options.ts';
import type { DrafterKind } from '../../../../contract/models.ts';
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
  /** Without it, no token is drafted. */
  speculation?: SpeculationSetup;
  /** Without one, no KV cache is kept on disk. `key` stands for the load options that shape that cache. */
  cache?: { folder: string; capBytes: number; keepsApi?: boolean; key: string };
}

export interface SpeculationSetup {
  /** The longest draft that a recurrent state can take back. */
  rollback: number;
  /** Besides the drafters that need no model. */
  drafter?: DrafterSetup;
}

export interface DrafterSetup {
  kind: DrafterKind;
  /** None for an MTP head in the model's own file. */
  path?: string;
  gpuLayers: number;
  /** Whether the user named it. If so, the model does not load without it. */
  isNamed: boolean;
  /** The layers whose inputs a head reads. With none, it reads the final state. */
  targetLayers: number[];
  /** Of what it reads for each token, and of its own hidden state. */
  stateWidth: number;
  ownWidth: number;
  block?: BlockTraits;
}

/** DFlash's block: the last token drawn, and then masks. */
export interface BlockTraits {
  size: number;
  maskToken: number;
  causal: boolean;
}

/** The most tokens in a head's pass. Some heads reserve a row of logits for each. */
export const HEAD_BATCH = 64;
/** llama.cpp keeps host memory for a row of logits for each row that an encoder has taken at once. */
export const ENCODER_ROWS = 32;
/** A head's cache holds what its target's does, and then a draft. */
export const HEAD_SPARE_CELLS = 256;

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
export const ROWS_PER_SLOT = 32;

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
