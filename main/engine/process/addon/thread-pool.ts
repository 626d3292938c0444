export interface PoolOptions {
  /** The calling thread is one of them. */
  threads: number;
  /** Each thread is pinned to one of these, going round again if they are too few. Empty pins none. */
  cpus: number[];
  /** Whether the threads spin for a moment between passes, and do not sleep at once. */
  spin: boolean;
}

export interface ThreadPoolAddon {
  /** Every context that this thread creates from now on computes on the pool. A thread opens at most one. */
  openThreadPool(options: PoolOptions): void;
}
