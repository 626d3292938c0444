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

export interface Occupant {
  footprint: Footprint;
  requests: number;
  lastUsed: number;
}

/** For what comes and goes in a model's process, such as a prompt on its way to the disk. */
const HEADROOM_BYTES = 300e6;

export function ramOf({ memory, unified }: Footprint): number {
  return HEADROOM_BYTES + memory.ram + (unified ? memory.vram : 0);
}

/**
 * The occupants that must go for the newcomer to fit in `ramRoom` and on the GPU. The idle go before the busy,
 * and then the longest unused, but none whose going is of no use. A model too large to share gets all the room.
 */
export function mustLeave<T extends Occupant>(newcomer: Footprint, occupants: T[], ramRoom: number): T[] {
  const ramLeft = Math.max(0, ramRoom - ramOf(newcomer));
  const vramLeft = newcomer.memory.vram > 0 ? Math.max(0, newcomer.gpuRoom - newcomer.memory.vram) : Infinity;
  const dearestFirst = occupants.toSorted(
    (a, b) => Math.sign(b.requests) - Math.sign(a.requests) || b.lastUsed - a.lastUsed,
  );

  const kept = { ram: 0, vram: 0 };
  const leaving: T[] = [];
  for (const occupant of dearestFirst) {
    const ram = kept.ram + ramOf(occupant.footprint);
    const vram = kept.vram + occupant.footprint.memory.vram;
    if (ram <= ramLeft && vram <= vramLeft) Object.assign(kept, { ram, vram });
    else leaving.push(occupant);
  }
  return leaving;
}

/** The GPU memory of Gesso's other models: those that will stay, and those that would go if need be. */
export interface Neighbours {
  staying: number;
  leaving: number;
}

/** CUDA and Vulkan take other processes' memory off what is free. Metal does not, so the total bounds it too. */
export function gpuRoom(gpu: { freeBytes: number; totalBytes: number }, neighbours?: Neighbours): number {
  return Math.min(gpu.freeBytes + (neighbours?.leaving ?? 0), gpu.totalBytes - (neighbours?.staying ?? 0));
}
