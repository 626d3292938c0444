import type { Memory } from '../../../contract/engine.ts';

/** What a model takes of the machine, and what the machine has for all models together. */
export interface Footprint {
  memory: Memory;
  /** The GPU's memory that other programs leave to Gesso, within the GPU's own limit. */
  gpuRoom: number;
  /** Whether the GPU's memory is part of main memory. */
  unified: boolean;
  /** The threads that it keeps busy while it answers: 0 when it runs on a GPU alone. */
  busyThreads: number;
  /** How many threads the machine can run at once. */
  cores: number;
}

/** The GPU memory of Gesso's other models: those that will stay, and those that would go if need be. */
export interface Neighbours {
  staying: number;
  leaving: number;
}
