import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { hasCode } from '../../support/errors.ts';

export interface Lock {
  release: () => void;
}

const TAKE = {
  exclusive: 'PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE',
  shared: 'BEGIN; SELECT 1 FROM sqlite_schema',
};

/**
 * Locks a file against this process and others, or returns undefined if it is still taken after `waitMs`.
 * The operating system frees it when its holder dies, so unlike a process id it cannot outlive a crash or a
 * reboot. Node has no file locks of its own: this one is an open transaction on an empty SQLite file.
 * The file stays, or a waiter and a newcomer could each lock a different one.
 */
export function lockFile(path: string, mode: keyof typeof TAKE, waitMs = 0): Lock | undefined {
  mkdirSync(dirname(path), { recursive: true });
  const file = new Sqlite(path, { timeout: waitMs });
  try {
    file.exec(TAKE[mode]);
    return { release: () => void file.close() };
  } catch (error) {
    file.close();
    if (hasCode(error, 'SQLITE_BUSY')) return undefined;
    throw error;
  }
}

/** An exclusive lock whose name is used only once, so that nobody waits for it and its file can go with it. */
export function tryLock(folder: string, name: string): Lock | undefined {
  const path = join(folder, `${encodeURIComponent(name)}.lock`);
  const lock = lockFile(path, 'exclusive');
  return (
    lock && {
      release: (): void => {
        lock.release();
        // Windows refuses to delete a file for the instant that another process is trying its lock.
        rmSync(path, { force: true, maxRetries: 3, recursive: true });
      },
    }
  );
}
