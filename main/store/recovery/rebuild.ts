import { existsSync } from 'node:fs';
import { MIGRATIONS } from '../format/migrations.ts';
import { upgrade } from '../format/open.ts';
import { copyDatabase, editDatabase, listBackups, removeDatabase } from '../sqlite/backups.ts';
import { inTransaction, type Database } from '../sqlite/database.ts';
import { faultOf } from '../sqlite/failures.ts';
import { createPrivate, sizeOf } from '../sqlite/files.ts';
import { checkIntegrity } from '../sqlite/integrity.ts';
import { isRowid, keyOf, readTables, type Table } from '../sqlite/schema.ts';
import { applyTombstones, listTombstones } from '../tables/erasure.ts';
import { checkFormat } from './formats.ts';
import { mend } from './mend.ts';
import { Pages } from './pages.ts';
import type { Findings, TableFindings } from './report.ts';
import { DERIVED_TABLE, keyText, Salvage, type Harm } from './salvage.ts';

/**
 * Writes to `draft` a sound database of the current format, with all that can be read of the one at `path`, and what
 * the newest sound backup has of the rest. It changes neither. No process may have the database open.
 */
export function rebuild(path: string, draft: string): Findings {
  const backupCopy = `${draft}-backup`;
  removeDatabase(draft);
  createPrivate(draft);
  const pages = new Pages(path);
  try {
    return editDatabase(draft, (database) => {
      database.pragma('foreign_keys = OFF');
      // Before the file's own upgrade, so that the file's keys replace those of an old backup.
      const { backup, unusable } = prepareBackup(path, backupCopy);
      const found = inTransaction(database, () => fill(database, pages, backup && backupCopy));
      const state = !existsSync(path) ? 'missing' : sizeOf(path) === 0 ? 'empty' : 'damaged';
      return { ...found, state, backup, unusable, isLogBroken: pages.hasStalePages };
    });
  } finally {
    pages.close();
    removeDatabase(backupCopy);
  }
}

function fill(
  database: Database,
  pages: Pages,
  backupCopy: string | undefined,
): Pick<Findings, 'salvagedRows' | 'tables' | 'fates' | 'chats'> {
  const salvage = new Salvage(pages, database);
  upgrade(database);
  const harmed = readTables(database).flatMap((table) => {
    const harm = salvage.harmTo(table.name);
    return harm && table.name !== DERIVED_TABLE ? { table, harm } : [];
  });
  const restored = new Map<string, number[]>();
  if (backupCopy !== undefined) {
    editDatabase(backupCopy, (backup) => {
      for (const { table, harm } of harmed) restored.set(table.name, topUp(database, backup, table, harm));
    });
  }
  const fates = mend(database, salvage, restored);
  const tables = harmed.map(({ table, harm }) =>
    account(database, table, harm, restored.get(table.name) ?? []),
  );
  return {
    salvagedRows: salvage.rows,
    tables,
    fates,
    chats: count(database, 'chats WHERE deleted_at IS NULL'),
  };
}

function account(
  database: Database,
  { name, columns }: Table,
  harm: Harm,
  restored: number[],
): TableFindings {
  const label = columns.some((column) => column.name === 'name') ? 'name' : 'NULL';
  const fromBackup = database
    .prepare<[string], string | null>(
      `SELECT ${label} FROM "${name}" WHERE rowid IN (SELECT value FROM json_each(?))`,
    )
    .pluck()
    .all(JSON.stringify(restored));
  const missing = harm.keys ? Math.max(harm.keys.size - count(database, `"${name}"`), 0) : 'unknown';
  return { name, fromBackup, missing, torn: harm.torn.size };
}

function count(database: Database, from: string): number {
  return Number(database.prepare(`SELECT count(*) FROM ${from}`).pluck().get());
}

/**
 * Copies the newest sound backup to `copy`, less what has been erased since, and brings that up to date.
 * Returns which backup it was, and the newer ones that could not be used.
 */
function prepareBackup(path: string, copy: string): { backup?: string; unusable: string[] } {
  const unusable: string[] = [];
  for (const backup of listBackups(path)) {
    try {
      copyDatabase(backup, copy);
      if (editDatabase(copy, (database) => prepare(database, listTombstones(path))))
        return { backup, unusable };
    } catch (error) {
      if (faultOf(error) !== 'damaged') throw error;
    }
    unusable.push(backup);
  }
  return { unusable };
}

function prepare(backup: Database, tombstones: string[]): boolean {
  const format = Number(backup.pragma('user_version', { simple: true }));
  if (format === 0 || format > MIGRATIONS.length) return false;
  checkFormat(backup);
  checkIntegrity(backup);
  applyTombstones(backup, tombstones);
  inTransaction(backup, () => upgrade(backup));
  return true;
}

/** Copies from `backup` the rows that a table has lost or has only in part, and returns their rowids in `target`. */
function topUp(target: Database, backup: Database, table: Table, harm: Harm): number[] {
  const names = table.columns.map(({ name }) => `"${name}"`).join();
  const key = keyOf(table.columns);
  const match = key.map((name) => `"${name}" = :${name}`).join(' AND ');
  const find = target.prepare<[object], number>(`SELECT rowid FROM "${table.name}" WHERE ${match}`).pluck();
  const remove = target.prepare(`DELETE FROM "${table.name}" WHERE rowid = ?`);
  const insert = target.prepare(
    `INSERT OR IGNORE INTO "${table.name}" (rowid, ${names})
     VALUES (:rowid, ${table.columns.map(({ name }) => `:${name}`).join()})`,
  );
  const hasOwnRowid = !table.columns.some((column) => isRowid(table, column));
  const rows = backup.prepare<[], Record<string, unknown>>(`SELECT rowid AS rowid, * FROM "${table.name}"`);

  const restored: number[] = [];
  for (const row of rows.iterate()) {
    const text = keyText(key.map((name) => row[name]));
    // The index does not list it, so it was deleted after the backup was taken.
    if (harm.keys?.has(text) === false) continue;
    const present = find.get(row);
    if (present !== undefined && !harm.torn.delete(text)) continue;
    if (present !== undefined) remove.run(present);
    // The user may have restored it since, so its day in the Trash begins again.
    if (row.deleted_at) row.deleted_at = Date.now();
    let result = insert.run({ ...row, rowid: present ?? row.rowid });
    // A newer row has taken its rowid.
    if (result.changes === 0 && hasOwnRowid) result = insert.run({ ...row, rowid: null });
    if (result.changes > 0) restored.push(Number(result.lastInsertRowid));
  }
  return restored;
}
