import type { Effort } from '../protocol/calls.ts';

/** Call it on the text thread, whose own time it leaves out. */
export function effortSoFar(preparingMs: number): Effort {
  const { userCPUTime, systemCPUTime, majorPageFault, fsRead } = process.resourceUsage();
  const own = process.threadCpuUsage();
  const others = userCPUTime + systemCPUTime - own.user - own.system;
  return { processorMs: others / 1000 - preparingMs, diskReads: majorPageFault + fsRead };
}
