import type { CanvasSettings, Family } from '../../../../../contract/canvas.ts';
import type { CanvasReduction, SamplerBackend } from '../../../../sampler/types.ts';
import type { DecoderSetup } from '../../jobs/messages.ts';
import type { Place } from './canvas.ts';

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

export interface DenoiserSetup extends DecoderSetup {
  traits: Traits;
  /** The architecture to load the file as, if not its own. */
  twin: string | undefined;
}

/** Positions of the canvas that are denoised together. A block may begin in the prompt, or run past the canvas. */
export interface Block {
  start: number;
  end: number;
}

/** One request, in tokens. */
export interface CanvasJob {
  id: number;
  prompt: Int32Array;
  /** The canvas: a pinned token, or GAP. */
  template: Int32Array;
  /** In order. Together they hold every gap, and each holds at least one. */
  blocks: Block[];
  /** Those that do not apply to the family are neutral. */
  settings: Required<CanvasSettings>;
  /** Whether to leave what earlier requests have read unused. */
  reproducible: boolean;
  backend: SamplerBackend;
  endTokens: readonly number[];
  /** Tokens that are never written. */
  banned: Int32Array;
  /** What was read for one origin is never reused for the other. */
  origin: 'app' | 'api';
}

export interface StepEvent {
  type: 'step';
  /** The block's part of the canvas, from position `start` on. */
  places: Place[];
  start: number;
  /** The positions before this one will not change again. */
  final: number;
  /** The mean, in nats, over the positions that were predicted and are not pinned. */
  entropy: number;
  reduction: CanvasReduction;
  /** When the step's forward pass began, when it was over, and when the step was. */
  startedAt: number;
  predictedAt: number;
  endedAt: number;
}

export type CanvasEvent =
  | { type: 'started'; reused: number; lost: number }
  | { type: 'reading'; completed: number; total: number }
  | StepEvent
  | { type: 'end' };
