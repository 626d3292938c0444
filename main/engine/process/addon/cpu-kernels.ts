/** A kind of work: `attention`, or the products of the weights of one type, such as `Q4_K`. */
export type Work = string;

export interface Sides {
  ours: number;
  ggml: number;
}

export interface KernelOptions {
  /** What goes to Gesso's kernels. */
  work: Work[];
  /** How many pack the weights. */
  threads: number;
  /** Whether ggml may pack the weights that are left to it. Otherwise they stay in the mapped file. */
  ggmlPacks: boolean;
  /** Whether layers beside a GPU with its own host memory are packed too. It can then take none of their batches. */
  besideGpu: boolean;
}

/** Gives our kernels and ggml's the same work, on this thread's pool. */
export interface KernelTrial {
  /** The largest difference between their results, as a share of the results' root mean square. */
  difference(work: Work): number;
  /** In milliseconds, from cold caches. */
  time(work: Work, rows: number): Sides;
  /** The milliseconds in which the pool's threads all meet. */
  meetingTime(): number;
  /** Frees the memory now, and not when the object is collected. */
  close(): void;
}

/** `openLlama` comes before any of these. */
export interface CpuKernelsAddon {
  /** The work that we have a kernel for on this processor, and the instruction set of each. */
  offeredKernels(): Record<Work, string>;
  /** The buffer type in which ggml would pack the weights for this work, if any. */
  ggmlPacking(work: Work): string | null;
  /** Holds for the models and contexts that the process makes from now on, and resets the counts. */
  useKernels(options: KernelOptions): void;
  /** How many operations of each kind the CPU has computed, on any thread. */
  kernelCounts(): Record<Work, Sides>;
  KernelTrial: new (threads: number) => KernelTrial;
}
