import { existsSync } from 'node:fs';
import { upgrade } from '../format/open.ts';
import { editDatabase, removeDatabase } from '../sqlite/backups.ts';
import { inTransaction, type Database } from '../sqlite/database.ts';
import { createPrivate, sizeOf } from '../sqlite/files.ts';
import { readTables, type Table } from '../sqlite/schema.ts';
import { mend } from './mend.ts';
import { Pages } from './pages.ts';
import type { Findings, TableFindings } from './report.ts';
import { DERIVED_TABLE, Salvage, type Harm } from './salvage.ts';
import { prepareBackup, topUp } from './top-up.ts';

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
