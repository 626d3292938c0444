import {
  chmodSync,
  copyFileSync,
  globSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { MIGRATIONS } from '../../main/store/format/migrations.ts';
import { openDatabase } from '../../main/store/format/open.ts';
import { editDatabase, listBackups, pruneBackups, takenAt } from '../../main/store/sqlite/backups.ts';
import { erase } from '../../main/store/tables/erasure.ts';
import { Upkeep } from '../../main/store/upkeep.ts';
import { temporaryHome } from '../support/home.ts';
import { storeChat } from '../workspace/chats/support.ts';
import { crashedHome, openUnchecked, spoiltHome } from './support/broken-homes.ts';
import { contentsOf, rowsOf } from './support/contents.ts';
import { NO_POSIX } from './support/disk.ts';
import { expectedContents, fixtureHome, openHome } from './support/fixtures.ts';

const tables = (count: number) => Array.from({ length: count }, (_, index) => `CREATE TABLE t${index} (x)`);
const formatsIn = (path: string) => listBackups(path).map((backup) => Number(/(\d+)\.db$/.exec(backup)[1]));

/** A folder of format 11, which kept keys in the database. Its last commit is in the log alone. */
function outdatedHome() {
  const home = temporaryHome();
  const database = openDatabase(join(temporaryHome(), 'gesso.db'), MIGRATIONS.slice(0, 11));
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

it('a file of an old format that is damaged where only a write looks is upgraded whole', async () => {
  const home = fixtureHome(7);
  const path = join(home, 'gesso.db');
  const bytes = readFileSync(path);
  // The header's list of free pages: its first page, and its length.
  bytes.writeUInt32BE(1, bytes.writeUInt32BE(0xffffff, 32));
  writeFileSync(path, bytes);
  const services = openHome(home);
  expect(services.store.notice.value.message).toContain('Nothing is missing.');
  expect(await contentsOf(services)).toMatchObject(expectedContents(7));
});

it('a backup opens in the place of the database, and finds its keys', async () => {
  const home = outdatedHome();
  const path = join(home, 'gesso.db');
  await openHome(home).close();
  const backups = listBackups(path).map((backup) => readFileSync(backup));
  expect(backups).toHaveLength(2);
  for (const backup of backups) {
    writeFileSync(path, backup);
    const { remotes, store, close } = openHome(home);
    expect([(await remotes.server('box')).key, store.notice.value]).toEqual(['secret', null]);
    await close();
  }
});

describe('routine backups', () => {
  const titlesIn = (backup: string) =>
    editDatabase(backup, (copy) => copy.prepare('SELECT title FROM chats ORDER BY title').pluck().all());

  function openWithUpkeep(home = temporaryHome()) {
    const services = openHome(home);
    const upkeep = new Upkeep(services.store, services.activity.log);
    onTestFinished(() => upkeep.close());
    return { ...services, upkeep, backups: () => listBackups(services.paths.database) };
  }

  it('begin while a young database is still open, and go on for days, with one kept for each of three', async () => {
    const { database, upkeep, backups } = openWithUpkeep();
    const minutes = [0, 0, 2, 26 * 60, 26 * 60];
    const newest = [];
    for (const [index, passed] of minutes.entries()) {
      // The backups are made to look that much older.
      for (const backup of backups().reverse()) {
        const time = new Date(takenAt(backup).getTime() - passed * 60_000).toISOString().replaceAll(':', '');
        renameSync(backup, join(dirname(backup), `${time}-routine.db`));
      }
      storeChat(database, ['Hello'], `Chat ${index}`);
      await upkeep.backUpIfDue();
      newest.push(titlesIn(backups()[0]).length);
    }
    expect(newest).toEqual([1, 1, 3, 4, 5]);
    expect(backups().map((backup) => titlesIn(backup).length)).toEqual([5, 4, 3]);
  });

  it('are taken by the app on its own', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const { database, paths } = openHome(temporaryHome());
    storeChat(database, ['Hello'], 'Young');
    vi.advanceTimersByTime(20_000);
    await expect.poll(() => listBackups(paths.database).map(titlesIn)).toEqual([['Young']]);
  });

  it('are taken at quit, unless nothing has changed', async () => {
    const home = temporaryHome();
    const path = join(home, 'gesso.db');
    await openHome(home).close();
    const services = openHome(home);
    storeChat(services.database, ['Hello'], 'Kept');
    await services.close();
    const [backup] = listBackups(path);
    expect(titlesIn(backup)).toEqual(['Kept']);
    await openHome(home).close();
    expect(listBackups(path)[0]).toBe(backup);
  });

  it('stay under a gigabyte together, apart from the newest', () => {
    const home = temporaryHome();
    mkdirSync(join(home, 'backups'));
    const backups = [3, 2, 1].map((day) => join(home, 'backups', `2020-01-0${day}T120000.000Z-routine.db`));
    for (const backup of backups) {
      writeFileSync(backup, '');
      truncateSync(backup, 400 * 2 ** 20);
    }
    pruneBackups(join(home, 'gesso.db'), backups[0]);
    expect(listBackups(join(home, 'gesso.db'))).toEqual(backups.slice(0, 2));
  });

  it('never copy a damaged database, and report damage that no query has met', async () => {
    const home = spoiltHome('messages_by_parent');
    const before = listBackups(join(home, 'gesso.db'));
    const services = openUnchecked(home);
    const upkeep = new Upkeep(services.store, services.activity.log);
    expect(services.store.notice.value).toBeNull();
    await upkeep.backUpIfDue();
    await upkeep.close();
    expect(services.store.notice.value?.kind).toBe('damaged');
    await services.close();
    expect(listBackups(join(home, 'gesso.db'))).toEqual(before);
  });

  it('forget an erased chat, and so does the copy from before the upgrade', async () => {
    const home = fixtureHome(11);
    const { chats, database, upkeep, backups } = openWithUpkeep(home);
    const { id } = chats.list.value.find(({ title }) => title === 'Branches, and a stop');
    await chats.search.find('once');
    await upkeep.backUpIfDue();
    const holding = () =>
      backups().map((backup) => /Stop at once|Branches, and/.test(readFileSync(backup, 'latin1')));
    expect(holding()).toEqual([true, true]);
    erase(database, 'FROM chats WHERE id = ?', id);
    await upkeep.backUpIfDue();
    expect(holding()).toEqual([false, false]);
    expect(backups().map((backup) => titlesIn(backup).length)).toEqual([2, 2]);
    expect(readdirSync(join(home, 'backups'))).toHaveLength(2);
  });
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
      globSync('{gesso.db,gesso.db-*,keys.json,backups/*,logs/*}', { cwd: home }).map((name) =>
        join(home, name),
      ),
    )
    .map((path) => statSync(path).mode & 0o777);
  expect(modes).toEqual(Array(10).fill(0o600));
});
