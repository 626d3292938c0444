import { randomUUID } from 'node:crypto';
import { globSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { PRIVATE_FOLDER } from '../../support/files.ts';
import { emptyLog, inTransaction, type Database } from '../sqlite/database.ts';
import { backupFolder, timestamp, writeDurably } from '../sqlite/files.ts';
import { jsonText } from '../sqlite/json.ts';
import { keyOf, readColumns } from '../sqlite/schema.ts';
import { readRow, writeRow } from './preferences.ts';

/** Set from an erasure until the file has been rewritten, by whichever process comes to do that. */
const DUE = 'erasure.rewrite';

/** Says which rows were erased, until no backup has them. It is a file, since it must outlast a damaged database. */
const tombstoneSchema = z.object({ table: z.string(), keys: z.array(z.array(z.unknown())) });

/**
 * Deletes the rows that `from`, a FROM clause on one table, picks, and returns whether there were any. SQLite
 * overwrites them with zeros. Call it outside any transaction.
 */
export function erase(database: Database, from: string, ...parameters: unknown[]): boolean {
  // Looks first: a DELETE takes the write lock even when it matches nothing.
  const look = database.prepare(`SELECT * ${from}`);
  if (look.get(...parameters) === undefined) return false;
  const table = look.columns()[0]?.table ?? '';
  const remove = database.prepare<unknown[], unknown[]>(
    `DELETE ${from} RETURNING ${keyList(database, table)}`,
  );
  eraseBy(database, table, () => remove.raw().all(...parameters));
  return true;
}

/** Runs `work`, which blanks or deletes rows of `table`, and returns the primary keys of those that backups must drop. */
export function eraseBy(database: Database, table: string, work: () => unknown[][]): void {
  inTransaction(database, () => {
    const keys = work();
    writeRow(database, DUE, 'true');
    if (database.memory) return;
    const folder = backupFolder(database.name);
    mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
    writeDurably(join(folder, `${timestamp()}-${randomUUID()}.erased`), JSON.stringify({ table, keys }));
  });
  // The zeros are only in the log so far, beside older pages that have the text.
  emptyLog(database);
}

/** Oldest first. */
export function listTombstones(path: string): string[] {
  const cwd = backupFolder(path);
  return globSync('*.erased', { cwd })
    .sort()
    .map((name) => join(cwd, name));
}

export function removeTombstones(tombstones: string[]): void {
  for (const tombstone of tombstones) rmSync(tombstone, { force: true });
}

/** Erases from a backup, of any format, what was erased from the database. Returns whether it had any of that. */
export function applyTombstones(backup: Database, tombstones: string[]): boolean {
  let erased = 0;
  inTransaction(backup, () => {
    // An attachment may be erased in the same moment as the chat that refers to it.
    backup.pragma('defer_foreign_keys = ON');
    for (const tombstone of tombstones) {
      const { data } = jsonText.pipe(tombstoneSchema).safeParse(readFileSync(tombstone, 'utf8'));
      const key = data && keyList(backup, data.table);
      if (!key) continue;
      const slots = key.replace(/"[^"]+"/g, '?');
      const remove = backup.prepare(`DELETE FROM "${data.table}" WHERE (${key}) = (${slots})`);
      for (const values of data.keys) erased += remove.run(values).changes;
    }
    if (erased === 0) return;
    // An old backup may link an erased attachment to a chat that went before tombstones were kept.
    for (const { table, rowid } of backup.pragma('foreign_key_check') as { table: string; rowid: number }[])
      backup.prepare(`DELETE FROM "${table}" WHERE rowid = ?`).run(rowid);
  });
  return erased > 0;
}

export function isRewriteDue(database: Database): boolean {
  return readRow(database, DUE) !== undefined;
}

/**
 * Removes what the zeros miss. The search index keeps no copy of its text, so it can only mark a row as deleted,
 * even with FTS5's secure-delete. And where SQLite has moved a row, the old page may still have some of it.
 */
export function rewrite(database: Database): void {
  const has = (table: string): boolean => readColumns(database, table).length > 0;
  if (has('search_index')) database.exec(`INSERT INTO search_index (search_index) VALUES ('optimize')`);
  database.exec('VACUUM');
  if (has('preferences')) writeRow(database, DUE, null);
}

function keyList(database: Database, table: string): string {
  return keyOf(readColumns(database, table))
    .map((name) => `"${name}"`)
    .join(', ');
}
