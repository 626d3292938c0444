import { statfs } from 'node:fs/promises';
import { totalmem } from 'node:os';

export interface Machine {
  memoryBytes: number;
  freeDiskBytes(folder: string): Promise<number>;
}

/** The share of memory that models may take. The rest is for the system and the user's other programs. */
export const COMFORTABLE_SHARE = 0.6;

export function thisMachine(): Machine {
  return {
    // A container's limit is 0 or enormous where there is none.
    memoryBytes: Math.min(totalmem(), process.constrainedMemory() || Infinity),
    async freeDiskBytes(folder: string): Promise<number> {
      const { bavail, bsize } = await statfs(folder);
      return bavail * bsize;
    },
  };
}
