// What the thread that loads a model is told about the CPU's kernels, and what it answers.
import type { Outcome } from '../../../../contract/activity.ts';
import type { Packing, Work } from '../addon/cpu-kernels.ts';

/** The passes that the CPU makes: prompts and replies, replies alone, or batches alone. */
export type Use = 'chats' | 'replies' | 'batches';

export interface Situation {
  use: Use;
  /** Whether the weights that are multiplied will have been packed, by either side. */
  isPacked: boolean;
}

/** Why some work is left to ggml. */
export type Cause = 'off' | 'self-test' | 'slower';

/** What a model's header, its options and its place in memory say about the CPU's kernels. */
export interface KernelPlan extends Situation {
  /** The load option. True skips the calibration. */
  wanted: boolean | undefined;
  /** The work that the model has, and how many weights each kind concerns. */
  weights: Record<Work, number>;
  packing: Packing;
  threads: number;
  findingsPath: string | undefined;
  outcomes: Outcome[];
}

export interface KernelChoice {
  /** Why ggml does the work that we have a kernel for, where it does. */
  causes: Record<Work, Cause>;
  outcomes: Outcome[];
}
