/** What the engine process has done since it started, by which the watchdog tells a hang from slow work. */
export interface Effort {
  /** Without that of the text and preparing threads, which go on counting tokens beside a decode thread that hangs. */
  processorMs: number;
  /** Page faults and reads that waited for a disk, as when a model is larger than the memory. */
  diskReads: number;
}

/** For the text thread to call. */
export function effortSoFar(preparingMs: number): Effort {
  const { userCPUTime, systemCPUTime, majorPageFault, fsRead } = process.resourceUsage();
  const own = process.threadCpuUsage();
  const others = userCPUTime + systemCPUTime - own.user - own.system;
  return { processorMs: others / 1000 - preparingMs, diskReads: majorPageFault + fsRead };
}
