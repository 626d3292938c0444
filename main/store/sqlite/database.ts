import type Sqlite from 'better-sqlite3';
import { translating } from './failures.ts';

export type Database = Sqlite.Database;

export const BUSY_TIMEOUT_MS = 5000;

const prepared = new WeakMap<Database, Map<string, Sqlite.Statement>>();

/** Compiles `sql` once for each database. For what is run thousands of times in a row. */
export function statement(database: Database, sql: string): Sqlite.Statement {
  const statements = prepared.get(database) ?? new Map<string, Sqlite.Statement>();
  const compiled = statements.get(sql) ?? database.prepare(sql);
  prepared.set(database, statements.set(sql, compiled));
  return compiled;
}

/** Runs `work` as one transaction. It takes the write lock first, since SQLite will not wait to upgrade a read. */
export function inTransaction<T>(database: Database, work: () => T): T {
  return translating(database, () => database.transaction(work).immediate());
}

/**
 * Runs `work` without waiting for the disk, for frequent writes that nobody was promised. They survive the death of
 * the process, and reach the disk with the next commit that does wait. Call it outside any transaction.
 */
export function unsynced<T>(database: Database, work: () => T): T {
  return withPragma(database, 'synchronous', 'NORMAL', work);
}

/** Writes the log into the file and empties it. False if a reader is in the way, for whom it does not wait. */
export function emptyLog(database: Database): boolean {
  const checkpoint = database.prepare('PRAGMA wal_checkpoint(TRUNCATE)').pluck();
  return withPragma(database, 'busy_timeout', '0', () => checkpoint.get() === 0);
}

function withPragma<T>(database: Database, name: string, value: string, work: () => T): T {
  const usual = Number(database.pragma(name, { simple: true }));
  database.pragma(`${name} = ${value}`);
  try {
    return work();
  } finally {
    database.pragma(`${name} = ${usual}`);
  }
}
