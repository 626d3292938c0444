import { formatBytes } from '../../contract/format.ts';
import { COMFORTABLE_SHARE, type Machine } from '../support/machine.ts';

// Whether this machine has room for a model that is not here yet, going by its size alone.

/** Allowances for a short context and llama.cpp's buffers. The engine makes the exact sum when it loads. */
const WORKING_SHARE = 0.1;
const WORKING_BYTES = 500e6;
/** Chats must still be saved after a download. */
const SPARE_DISK_BYTES = 200e6;

/** This model cannot be had, though another one might: the hub refuses it, or the machine has no room for it. */
export class UnavailableError extends Error {}

function memoryToRun(modelBytes: number): number {
  return modelBytes * (1 + WORKING_SHARE) + WORKING_BYTES;
}

export function fits(machine: Machine, modelBytes: number): boolean {
  return memoryToRun(modelBytes) <= machine.memoryBytes;
}

export function fitsComfortably(machine: Machine, modelBytes: number): boolean {
  return memoryToRun(modelBytes) <= machine.memoryBytes * COMFORTABLE_SHARE;
}

export function describeShortfall(machine: Machine, title: string, modelBytes: number): string {
  const needed = formatBytes(memoryToRun(modelBytes));
  return `${title} needs about ${needed} of memory, and this computer has ${formatBytes(machine.memoryBytes)}.`;
}

export class DiskError extends UnavailableError {}

export function fitsOnDisk(freeBytes: number, bytes: number): boolean {
  return bytes + SPARE_DISK_BYTES <= freeBytes;
}

export async function checkDisk(
  machine: Machine,
  folder: string,
  title: string,
  bytes: number,
): Promise<void> {
  const free = await machine.freeDiskBytes(folder);
  if (fitsOnDisk(free, bytes)) return;
  throw new DiskError(
    `${title} needs ${formatBytes(bytes + SPARE_DISK_BYTES)} of disk space, and the disk that holds ${folder} has ${formatBytes(free)} free. Make room, or choose a smaller model.`,
  );
}
