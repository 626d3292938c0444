import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { PRIVATE_FOLDER } from '../../support/files.ts';
import { backupFolder, createPrivate, filesOf, publish, sizeOf, timestamp } from './files.ts';

/** Of each kind. */
const KEPT = 3;
/** Of all together. The newest is kept even if it is larger. */
const BUDGET_BYTES = 2 ** 30;
const NAME = /^(\d{4}-\d\d-\d\dT\d\d)(\d\d)(\d\d\.\d+Z)-(routine|format-\d+)\.db$/;

/**
 * Copies a database as of its last commit, and returns the copy's path. `finish` may change or check the copy, which
 * gets its name only once it is whole and on the disk. The caller's lock keeps out other copies of the same kind.
 */
export function backUp(
  path: string,
  kind: 'routine' | `format-${number}`,
  finish: (copy: Sqlite.Database) => void,
): string {
  const folder = backupFolder(path);
  const draft = join(folder, kind === 'routine' ? 'unfinished-routine' : 'unfinished');
  mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
  try {
    copyDatabase(path, draft);
    editDatabase(draft, finish);
    const backup = join(folder, `${timestamp()}-${kind}.db`);
    publish(draft, backup);
    return backup;
  } finally {
    removeDatabase(draft);
  }
}

/** On a connection of its own, since VACUUM cannot run inside the caller's transaction. */
export function copyDatabase(from: string, to: string): void {
  removeDatabase(to);
  createPrivate(to);
  editDatabase(from, (source) => source.prepare('VACUUM INTO ?').run(to));
}

export function editDatabase<T>(path: string, edit: (database: Sqlite.Database) => T): T {
  const database = new Sqlite(path, { fileMustExist: true });
  try {
    database.pragma('secure_delete = ON');
    return edit(database);
  } finally {
    database.close();
  }
}

export function removeDatabase(path: string): void {
  for (const file of filesOf(path)) rmSync(file, { force: true });
}

/** Newest first. A file that the user put there, or renamed, is not one. */
export function listBackups(path: string): string[] {
  const folder = backupFolder(path);
  try {
    const names = readdirSync(folder).filter((name) => NAME.test(name));
    return names
      .sort()
      .reverse()
      .map((name) => join(folder, name));
  } catch {
    return [];
  }
}

export function isRoutine(backup: string): boolean {
  return backup.endsWith('-routine.db');
}

export function takenAt(backup: string): Date {
  return new Date(basename(backup).replace(NAME, '$1:$2:$3'));
}

/** Keeps `latest`, whatever the clock said, and the newest of the others: of the routine ones, one for each day. */
export function pruneBackups(path: string, latest: string): void {
  const kept = [latest];
  const dayOf = (backup: string): string => takenAt(backup).toDateString();
  for (const backup of listBackups(path).filter((other) => other !== latest)) {
    const peers = kept.filter((other) => isRoutine(other) === isRoutine(backup));
    // One that is dated after the latest was taken by a clock that was wrong, and would pass for the newest.
    const isReplaced =
      isRoutine(backup) && peers.some((peer) => backup > peer || dayOf(backup) === dayOf(peer));
    const bytes = [...kept, backup].reduce((sum, file) => sum + sizeOf(file), 0);
    if (peers.length < KEPT && !isReplaced && bytes <= BUDGET_BYTES) kept.push(backup);
    else removeDatabase(backup);
  }
}
