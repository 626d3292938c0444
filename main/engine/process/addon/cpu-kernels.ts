/** A kind of work: `attention`, `delta net`, or the products of the weights of one type, such as `Q4_K` or `Q4_K expert`. */
export type Work = string;

export function isProduct(work: Work): boolean {
  return work !== 'attention' && work !== 'delta net';
}

export interface Sides {
  ours: number;
  ggml: number;
}

/** Which weights are packed as they load. The others stay in the mapped file. */
export interface Packing {
  /** By either side. Otherwise each of our products packs as it goes, which is slower and gives the same bits. */
  packs: boolean;
  /** The token embedding too, so that one copy serves as both table and output head. */
  packsEmbedding: boolean;
}

/** By default both sides pack, and the embedding is left alone. */
interface KernelOptions extends Partial<Packing> {
  /** What goes to Gesso's kernels. */
  work: Work[];
  /** How many pack the weights. */
  threads: number;
}

/** Gives our kernels and ggml's the same work, on this thread's pool. */
export interface KernelTrial {
  /** The largest difference between their results, as a share of the results' root mean square. */
  difference(work: Work): number;
  /** In milliseconds, from cold caches. The delta net is not timed. */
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
  /** Holds for the models and contexts that the process makes from now on, and resets the counts. */
  useKernels(options: KernelOptions): void;
  /** How many operations of each kind the CPU has computed, on any thread. */
  kernelCounts(): Record<Work, Sides>;
  KernelTrial: new (threads: number, isPacked: boolean) => KernelTrial;
}
