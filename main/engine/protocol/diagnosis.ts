import type { Outcome } from '../../../contract/activity.ts';
import type { Placement } from '../../../contract/engine.ts';
import type { Kernels, SelfTestResult } from '../../sampler/types.ts';

/** Medians in microseconds, on logits that the sampler reads in place. */
export interface SamplerTiming {
  name: Kernels;
  vocabulary_size: number;
  token_us: number;
  canvas_rows: number;
  canvas_us: number;
}

/** What the engine finds on this machine, with no model loaded. */
export interface Diagnosis {
  node: string;
  llamaRelease: string;
  libraryFolder: string;
  backend: Placement['backend'];
  gpus: string[];
  gpuMemoryBytes: number;
  /** The threads that a model gets by default. */
  threads: number;
  /** Why a faster back end is not in use, and the cure. */
  fallbacks: Outcome[];
  selfTests: SelfTestResult[];
  /** Of each sampler that passed. */
  timings: SamplerTiming[];
}

export const VISUAL_CPP_CURE =
  'llama.cpp needs Microsoft’s Visual C++ runtime, 14.40 or later: run `winget install Microsoft.VCRedist.2015+.x64`';
