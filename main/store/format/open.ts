import { rmSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { hasCode } from '../../support/errors.ts';
import { saveKey } from '../keys/keys.ts';
import { backUp, pruneBackups } from '../sqlite/backups.ts';
import { BUSY_TIMEOUT_MS, inTransaction, type Database } from '../sqlite/database.ts';
import { explain, faultOf } from '../sqlite/failures.ts';
import { createPrivate, sizeOf } from '../sqlite/files.ts';
import { checkIntegrity } from '../sqlite/integrity.ts';
import { MIGRATIONS } from './migrations.ts';
import { extractKeys, KEYLESS_FORMAT } from './migrations/012-keys.ts';

/**
 * Opens the file, creating it or bringing it up to date. Several processes may do so at once. `check` may
 * refuse it first. A file that is refused is left as it was.
 */
export function openDatabase(
  path: string,
  migrations = MIGRATIONS,
  check?: (database: Database) => void,
): Database {
  let database: Database | undefined;
  try {
    createPrivate(path);
    database = new Sqlite(path, { timeout: BUSY_TIMEOUT_MS });
    // Before anything is written, so that a newer file is refused untouched.
    const outdated = formatOf(database, migrations) < migrations.length;
    check?.(database);
    useWriteAheadLog(database);
    // A commit is on the disk when it returns. On macOS that takes more than fsync.
    database.pragma('synchronous = FULL');
    database.pragma('fullfsync = ON');
    database.pragma('foreign_keys = ON');
    // What is erased or replaced is overwritten with zeros.
    database.pragma('secure_delete = ON');
    if (outdated) migrate(database, migrations);
    return database;
  } catch (error) {
    if (database) closeUntouched(database);
    throw cannotOpen(path, error);
  }
}

/** The database as a copy in memory, brought up to date. It needs no room on the disk, and no write reaches the file. */
export function openCopy(path: string): Database {
  try {
    const bytes = readAll(path);
    // These say that the file has a write-ahead log, which a database in memory cannot have.
    bytes.fill(1, 18, 20);
    const copy = new Sqlite(bytes);
    copy.pragma('temp_store = MEMORY');
    inTransaction(copy, () => upgrade(copy));
    return copy;
  } catch (error) {
    throw cannotOpen(path, error);
  }
}

function readAll(path: string, lockingMode: 'NORMAL' | 'EXCLUSIVE' = 'NORMAL'): Buffer {
  const database = new Sqlite(path, { timeout: BUSY_TIMEOUT_MS, fileMustExist: true });
  try {
    database.pragma(`locking_mode = ${lockingMode}`);
    // Only a query says why a file cannot be read.
    database.pragma('user_version');
    return database.serialize();
  } catch (error) {
    if (faultOf(error) !== 'full' || lockingMode === 'EXCLUSIVE') throw error;
  } finally {
    database.close();
  }
  // A connection that shuts out all others needs no file of shared memory.
  return readAll(path, 'EXCLUSIVE');
}

export function cannotOpen(path: string, cause: unknown): Error {
  return new Error(`Cannot open ${path}: ${explain(cause)}`, { cause });
}

/** The last connection to close writes the log into the file, unless it is read-only. So one such closes last. */
export function closeUntouched(database: Database): void {
  let reader: Database | undefined;
  try {
    if (sizeOf(`${database.name}-wal`) > 0) reader = new Sqlite(database.name, { readonly: true });
    reader?.pragma('user_version');
  } catch {
    // It has joined the log's readers even if it could read nothing.
  }
  database.close();
  reader?.close();
}

function formatOf(database: Database, migrations: readonly string[]): number {
  const format = Number(database.pragma('user_version', { simple: true }));
  refuseNewer(format, migrations);
  return format;
}

export function refuseNewer(format: number, migrations = MIGRATIONS): void {
  if (format <= migrations.length) return;
  throw new Error(
    `a newer Gesso wrote it (format ${format}; this one reads up to ${migrations.length}). Update Gesso; the file is unchanged.`,
  );
}

/** Call it inside a transaction. Keys are on the disk in their new place before it can commit. */
export function upgrade(database: Database, migrations = MIGRATIONS): void {
  const format = formatOf(database, migrations);
  if (format < KEYLESS_FORMAT && migrations.length >= KEYLESS_FORMAT) {
    for (const [name, key] of extractKeys(database)) if (!database.memory) saveKey(database, name, key);
  }
  for (const migration of migrations.slice(format)) database.exec(migration);
  database.pragma(`user_version = ${migrations.length}`);
}

function migrate(database: Database, migrations: readonly string[]): void {
  const taken: { backup?: string } = {};
  try {
    inTransaction(database, () => {
      // Asked again under the lock: another process may have got here first.
      const format = formatOf(database, migrations);
      if (format === migrations.length) return;
      if (format > 0) taken.backup = backUp(database.name, `format-${format}`, checkIntegrity);
      upgrade(database, migrations);
    });
  } catch (error) {
    // A copy from every failed start would fill the disk. But where the file is in doubt, it may be the last sound one.
    const fault = faultOf(error);
    if (taken.backup && fault !== 'damaged' && fault !== 'failing') rmSync(taken.backup, { force: true });
    throw error;
  }
  if (taken.backup) pruneBackups(database.name, taken.backup);
}

/** When two processes switch a new file to WAL at once, SQLite fails one of them instead of making it wait. */
function useWriteAheadLog(database: Database): void {
  const deadline = Date.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      database.pragma('journal_mode = WAL');
      return;
    } catch (error) {
      if (!hasCode(error, 'SQLITE_BUSY') || Date.now() > deadline) throw error;
    }
  }
}
