import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MIGRATIONS } from '../../../main/store/format/migrations.ts';
import { openDatabase } from '../../../main/store/format/open.ts';
import { wipeOldKeys } from '../../../main/store/old-keys.ts';
import type { Database } from '../../../main/store/sqlite/database.ts';
import { lockFile } from '../../../main/store/sqlite/lock.ts';
import { temporaryHome } from '../../support/home.ts';
import { fixtureHome, openHome } from './fixtures.ts';

export const PAGE_SIZE = 4096;

/** Hashes of the database in a folder, and of its write-ahead log. */
export function snapshot(folder: string) {
  const [database, log] = ['gesso.db', 'gesso.db-wal']
    .map((name) => join(folder, name))
    .map((path) =>
      existsSync(path) ? createHash('sha256').update(readFileSync(path)).digest('hex') : undefined,
    );
  return { database, log };
}

const rename = (database: Database): unknown => database.exec(`UPDATE chats SET title = 'Only in the log'`);

/** The first fixture as a crash would leave it, with its last change in the log alone. */
export function crashedHome(change = rename, migrations = MIGRATIONS) {
  const [live, crashed] = [fixtureHome(7), temporaryHome()];
  const database = openDatabase(join(live, 'gesso.db'), migrations);
  database.pragma('wal_checkpoint(TRUNCATE)');
  change(database);
  for (const name of ['gesso.db', 'gesso.db-wal']) copyFileSync(join(live, name), join(crashed, name));
  database.close();
  return crashed;
}

/** The first fixture, brought up to date, with rubbish over the pages of one table or index. */
export function spoiltHome(table = 'messages', name = 'data') {
  const home = join(temporaryHome(), name);
  mkdirSync(home);
  const database = openDatabase(join(fixtureHome(7, home), 'gesso.db'));
  // A start erases a chat that was deleted over a day ago, and would meet the damage sooner than the test means it to.
  database.prepare('UPDATE chats SET deleted_at = ? WHERE deleted_at NOT NULL').run(Date.now());
  wipeOldKeys(database);
  const pages = database.prepare('SELECT pageno FROM dbstat WHERE name = ?').pluck().all(table);
  database.close();
  overwritePages(home, pages, 0xa5);
  return home;
}

export function overwritePages(home: string, pages: number[], fill: number | Buffer = 0) {
  const path = join(home, 'gesso.db');
  const bytes = readFileSync(path);
  for (const page of pages) bytes.fill(fill, (page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  writeFileSync(path, bytes);
}

/** Opens the folder as if another Gesso were there already, so that the start does not check the file. */
export function openUnchecked(home: string) {
  const other = lockFile(join(home, 'gesso.db.lock'), 'shared');
  try {
    return openHome(home);
  } finally {
    other.release();
  }
}
