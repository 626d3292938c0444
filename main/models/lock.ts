import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { lockFile } from '../store/sqlite/lock.ts';
import type { Task } from './progress.ts';

const POLL_MS = 200;

/** Runs `work` while it holds the lock at `path`, and tells the user if it has to wait for that. */
export async function withLock<T>(path: string, task: Task, work: () => Promise<T>): Promise<T> {
  let lock;
  while (!(lock = lockFile(path, 'exclusive'))) {
    task.note('This model is already being fetched elsewhere in Gesso. Waiting for that to finish.');
    await sleep(POLL_MS, undefined, { signal: task.signal });
  }
  try {
    return await work();
  } finally {
    lock.release();
  }
}

/** A short name for a folder that stands for all of `parts`. */
export function digestOf(...parts: string[]): string {
  return createHash('sha256').update(parts.join('\n')).digest('hex').slice(0, 12);
}
