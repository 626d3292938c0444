import { statSync, utimesSync } from 'node:fs';
import { messageOf } from '../support/errors.ts';
import {
  backUp,
  editDatabase,
  isRoutine,
  listBackups,
  pruneBackups,
  removeDatabase,
  takenAt,
} from './sqlite/backups.ts';
import { emptyLog, inTransaction, type Database } from './sqlite/database.ts';
import {
  applyTombstones,
  isRewriteDue,
  listTombstones,
  removeTombstones,
  rewrite,
} from './tables/erasure.ts';
import { faultOf } from './sqlite/failures.ts';
import { sizeOf } from './sqlite/files.ts';
import { checkIntegrity } from './sqlite/integrity.ts';
import { lockFile } from './sqlite/lock.ts';

const MEGABYTE = 2 ** 20;
const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;
/** A copy of up to this size takes a moment, so one is made at every quit. */
const QUICK_BYTES = 8 * MEGABYTE;

/** A backup waits a minute for each megabyte of the last one, so that they write little however large the database. */
export function isBackupDue(path: string, { quitting = false } = {}): boolean {
  const newest = listBackups(path).find(isRoutine);
  if (newest === undefined || listTombstones(path).length > 0) return true;
  if (modifiedAt(newest) === changedAt(path)) return false;
  const bytes = sizeOf(newest);
  const intervalMs = Math.min(Math.ceil(bytes / MEGABYTE) * MINUTE_MS, DAY_MS);
  return (quitting && bytes <= QUICK_BYTES) || Math.abs(Date.now() - takenAt(newest).getTime()) >= intervalMs;
}

/**
 * Checks the database, copies it, checks the copy, and takes what was erased out of the other backups. It throws
 * damage only if the database itself has some. Nothing is done while another process is at it.
 */
export function backUpRoutinely(path: string): void {
  const lock = lockFile(`${path}.backup.lock`, 'exclusive');
  if (!lock) return;
  try {
    editDatabase(path, (database) => {
      // Listed under the write lock, so that each of these erasures has been committed.
      const tombstones = inTransaction(database, () => listTombstones(path));
      // When the erasure tried this, an earlier backup may have been reading.
      if (tombstones.length > 0) emptyLog(database);
      const stamp = new Date(changedAt(path));
      checkIntegrity(database);
      let backup: string | undefined;
      try {
        backup = backUp(path, 'routine', finishCopy);
        utimesSync(backup, stamp, stamp);
        pruneBackups(path, backup);
      } finally {
        if (tombstones.length > 0) forgetErased(path, tombstones, backup);
      }
      removeTombstones(tombstones);
    });
  } finally {
    lock.release();
  }
}

function finishCopy(copy: Database): void {
  try {
    if (isRewriteDue(copy)) rewrite(copy);
    checkIntegrity(copy);
  } catch (error) {
    if (faultOf(error) !== 'damaged') throw error;
    // eslint-disable-next-line preserve-caught-error -- With its cause, it would pass for damage to the database.
    throw new Error(`the copy came out damaged (${messageOf(error)}). Check the disk.`);
  }
}

/** The routine backups give way to `fresh`, if there is one. The others are edited. */
function forgetErased(path: string, tombstones: string[], fresh: string | undefined): void {
  for (const backup of listBackups(path).filter((other) => other !== fresh)) {
    try {
      if (fresh !== undefined && isRoutine(backup)) removeDatabase(backup);
      else
        editDatabase(backup, (copy) => {
          if (applyTombstones(copy, tombstones)) rewrite(copy);
        });
    } catch (error) {
      if (faultOf(error) !== 'damaged') throw error;
      // No recovery could use it, and nothing can be erased from it.
      removeDatabase(backup);
    }
  }
}

/** When the database was last written. A backup carries that as its own time of modification. */
function changedAt(path: string): number {
  const log = `${path}-wal`;
  return Math.max(modifiedAt(path), sizeOf(log) > 0 ? modifiedAt(log) : 0);
}

function modifiedAt(file: string): number {
  return Math.round(statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);
}

export interface BackupFailure {
  damaged: boolean;
  explanation: string;
}
