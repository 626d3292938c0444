import {
  chmodSync,
  copyFileSync,
  globSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, it } from 'vitest';
import { listBackups } from '../../main/store/backups.ts';
import { openDatabase } from '../../main/store/database.ts';
import { MIGRATIONS } from '../../main/store/migrations/index.ts';
import { temporaryHome } from '../support/home.ts';
import { contentsOf, rowsOf } from './support/contents.ts';
import { NO_POSIX } from './support/disk.ts';
import { expectedContents, fixtureHome, openHome } from './support/fixtures.ts';
import { crashedHome } from './support/broken-homes.ts';

const tables = (count: number) => Array.from({ length: count }, (_, index) => `CREATE TABLE t${index} (x)`);
const formatsIn = (path: string) => listBackups(path).map((backup) => Number(/(\d+)\.db$/.exec(backup)[1]));

/** A folder of the format before this one, whose last commit is in the log alone. */
function outdatedHome() {
  const home = temporaryHome();
  const database = openDatabase(join(temporaryHome(), 'gesso.db'), MIGRATIONS.slice(0, -1));
  database.exec(`INSERT INTO remotes VALUES ('box', 'http://box/v1', 'vllm', 'secret', '[]', NULL)`);
  for (const suffix of ['', '-wal']) copyFileSync(database.name + suffix, join(home, `gesso.db${suffix}`));
  database.close();
  return home;
}

it('the backup holds all that there was before the migration, what was only in the log included', () => {
  const path = join(crashedHome(), 'gesso.db');
  const reader = new Sqlite(path, { readonly: true });
  const rows = rowsOf(reader);
  reader.close();
  expect(rows.chats[0]).toMatchObject({ title: 'Only in the log' });

  openDatabase(path, [...MIGRATIONS, 'DELETE FROM chats']).close();
  const backup = new Sqlite(listBackups(path)[0]);
  expect(rowsOf(backup)).toEqual(rows);
  expect(backup.pragma('user_version', { simple: true })).toBe(MIGRATIONS.length);
  backup.close();
});

it('the newest three are kept, with whatever the user put beside them', () => {
  const home = temporaryHome();
  const path = join(home, 'gesso.db');
  for (const format of [1, 1, 2, 2]) openDatabase(path, tables(format)).close();
  expect(formatsIn(path)).toEqual([1]);
  writeFileSync(join(home, 'backups', 'mine.db'), '');
  for (const format of [3, 4, 6, 7]) openDatabase(path, tables(format)).close();
  expect(formatsIn(path)).toEqual([6, 4, 3]);

  expect(() => openDatabase(path, [...tables(7), 'NONSENSE'])).toThrow(path);
  expect(formatsIn(path)).toEqual([6, 4, 3]);
  expect(readdirSync(join(home, 'backups'))).toHaveLength(4);
});

it('an upgrade that fails only as it commits, as on a full disk, leaves no copy behind', () => {
  const path = join(temporaryHome(), 'gesso.db');
  const first = 'CREATE TABLE t (id PRIMARY KEY, parent REFERENCES t DEFERRABLE INITIALLY DEFERRED)';
  openDatabase(path, [first]).close();
  expect(() => openDatabase(path, [first, 'INSERT INTO t VALUES (1, 2)'])).toThrow('FOREIGN KEY');
  expect(listBackups(path)).toEqual([]);
});

it('an upgrade that meets damage keeps the sound copy that it had taken', async () => {
  const home = fixtureHome(7);
  const path = join(home, 'gesso.db');
  const bytes = readFileSync(path);
  // The header's list of free pages, which only a write follows: its first page, and its length.
  bytes.writeUInt32BE(1, bytes.writeUInt32BE(0xffffff, 32));
  writeFileSync(path, bytes);
  const afresh = openHome(home);
  const [newest] = listBackups(path);
  expect(afresh.store.notice.value.message).toContain(`The newest backup is ${newest}`);
  await afresh.close();
  copyFileSync(newest, path);
  expect(await contentsOf(openHome(home))).toMatchObject(expectedContents(7));
});

it('the news of a damaged file names the newest backup, which opens in its place', async () => {
  const home = outdatedHome();
  const path = join(home, 'gesso.db');
  await openHome(home).close();
  writeFileSync(path, 'not a database '.repeat(100));
  const afresh = openHome(home);
  const [, backup] = /The newest backup is (.+?\.db):/.exec(afresh.store.notice.value.message);
  await afresh.close();
  copyFileSync(backup, path);
  expect((await openHome(home).remotes.server('box')).key).toBe('secret');
});

it('only its owner can read the database, its log and its backups, even in an open folder', ({ skip }) => {
  skip(process.platform === 'win32', NO_POSIX);
  const [upgraded, fresh] = [outdatedHome(), temporaryHome()];
  for (const name of readdirSync(upgraded)) chmodSync(join(upgraded, name), 0o644);
  for (const home of [upgraded, fresh]) {
    chmodSync(home, 0o755);
    openHome(home).activity.log.info('A line');
  }
  const modes = [upgraded, fresh]
    .flatMap((home) =>
      globSync('{gesso.db,gesso.db-*,backups/*,logs/*}', { cwd: home }).map((name) => join(home, name)),
    )
    .map((path) => statSync(path).mode & 0o777);
  expect(modes).toEqual(Array(9).fill(0o600));
});
