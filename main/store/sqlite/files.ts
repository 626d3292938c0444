import { chmodSync, closeSync, fsyncSync, openSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode } from '../../support/errors.ts';
import { PRIVATE_FILE, renameFileSync } from '../../support/files.ts';

/** A database and what SQLite keeps beside it. Its newest commits are in the write-ahead log alone. */
export function filesOf(path: string): string[] {
  return ['', '-wal', '-shm', '-journal'].map((suffix) => path + suffix);
}

export function backupFolder(path: string): string {
  return join(dirname(path), 'backups');
}

export function damagedFolder(path: string): string {
  return join(dirname(path), 'damaged');
}

export function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

/** The present time, in a form that sorts and that every system allows in a file's name. */
export function timestamp(): string {
  return new Date().toISOString().replaceAll(':', '');
}

/**
 * Creates an empty file for its owner alone, unless there is one. SQLite would let every account read it.
 * An existing file is never opened: on POSIX, closing it would drop the locks that SQLite holds on it.
 */
export function createPrivate(path: string): void {
  try {
    writeFileSync(path, '', { flag: 'wx', mode: PRIVATE_FILE });
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw error;
  }
}

/** Gives a finished file its name. After a power cut, that name has either the whole file or what it had before. */
export function publish(draft: string, path: string): void {
  sync(draft, 'r+');
  renameFileSync(draft, path);
  // Windows cannot sync a folder.
  if (process.platform !== 'win32') sync(dirname(path), 'r');
}

/** Writes or replaces a file that is for its owner alone. */
export function writeDurably(path: string, text: string): void {
  const draft = `${path}.unfinished`;
  try {
    writeFileSync(draft, text, { mode: PRIVATE_FILE });
    publish(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

function sync(path: string, flags: string): void {
  const file = openSync(path, flags);
  try {
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}

/** Takes other accounts' rights to a file away. False where its disk or its owner does not allow that. */
export function keepPrivate(path: string): boolean {
  const modeOf = (): number => statSync(path, { throwIfNoEntry: false })?.mode ?? 0;
  // Windows has no such bits: a file takes the access list of its folder.
  const isPrivate = (): boolean => process.platform === 'win32' || (modeOf() & 0o077) === 0;
  try {
    if (!isPrivate()) chmodSync(path, modeOf() & PRIVATE_FILE);
  } catch {
    // The answer below is all that matters.
  }
  return isPrivate();
}
