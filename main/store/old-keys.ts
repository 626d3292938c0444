import { globSync } from 'node:fs';
import { join } from 'node:path';
import { extractKeys, KEYLESS_FORMAT, KEYS_LINGER } from './format/migrations/012-keys.ts';
import { editDatabase } from './sqlite/backups.ts';
import { emptyLog, inTransaction, type Database } from './sqlite/database.ts';
import { faultOf } from './sqlite/failures.ts';
import { backupFolder } from './sqlite/files.ts';
import { readRow, writeRow } from './tables/preferences.ts';

/**
 * After the upgrade that takes the keys out of the database, takes their bytes out of its unused space, its log and
 * the backups of earlier formats, renamed ones included. If that is cut short, the next start does it.
 * Returns the backups that are too damaged to be changed.
 */
export function wipeOldKeys(database: Database): string[] {
  if (readRow(database, KEYS_LINGER) === undefined) return [];
  const cwd = backupFolder(database.name);
  const damaged = globSync('*.db', { cwd })
    .map((name) => join(cwd, name))
    .filter((backup) => !wipeBackup(backup));
  database.exec('VACUUM');
  if (emptyLog(database)) writeRow(database, KEYS_LINGER, null);
  return damaged;
}

function wipeBackup(path: string): boolean {
  try {
    editDatabase(path, (backup) => {
      if (Number(backup.pragma('user_version', { simple: true })) >= KEYLESS_FORMAT) return;
      inTransaction(backup, () => extractKeys(backup));
      backup.exec('VACUUM');
    });
    return true;
  } catch (error) {
    if (faultOf(error) !== 'damaged') throw error;
    return false;
  }
}
