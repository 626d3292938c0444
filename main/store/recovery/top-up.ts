import { MIGRATIONS } from '../format/migrations.ts';
import { upgrade } from '../format/open.ts';
import { copyDatabase, editDatabase, listBackups } from '../sqlite/backups.ts';
import { inTransaction, type Database } from '../sqlite/database.ts';
import { faultOf } from '../sqlite/failures.ts';
import { checkIntegrity } from '../sqlite/integrity.ts';
import { isRowid, keyOf, type Table } from '../sqlite/schema.ts';
import { applyTombstones, listTombstones } from '../tables/erasure.ts';
import { checkFormat } from './formats.ts';
import { keyText, type Harm } from './salvage.ts';

/**
 * Copies the newest sound backup to `copy`, less what has been erased since, and brings that up to date.
 * Returns which backup it was, and the newer ones that could not be used.
 */
export function prepareBackup(path: string, copy: string): { backup?: string; unusable: string[] } {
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
export function topUp(target: Database, backup: Database, table: Table, harm: Harm): number[] {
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
