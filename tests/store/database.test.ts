import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, it } from 'vitest';
import { dataFolder, prepareDataFolder } from '../../main/store/data-folder.ts';
import { openDatabase } from '../../main/store/format/open.ts';
import { tryLock } from '../../main/store/sqlite/lock.ts';
import { NODE_PATH } from '../../main/support/installation.ts';
import { temporaryHome } from '../support/home.ts';

const newPath = () => join(temporaryHome(), 'gesso.db');
const FIRST = 'CREATE TABLE notes (text TEXT)';

describe('the database', () => {
  it('opens with WAL, foreign keys and a busy timeout', () => {
    const database = openDatabase(newPath());
    const pragmas = ['journal_mode', 'foreign_keys', 'busy_timeout'];
    expect(pragmas.map((name) => database.pragma(name, { simple: true }))).toEqual(['wal', 1, 5000]);
    database.close();
  });

  it('runs only the migrations that a file lacks, and keeps its rows', () => {
    const path = newPath();
    openDatabase(path, [FIRST]).exec(`INSERT INTO notes VALUES ('kept')`).close();
    const database = openDatabase(path, [FIRST, 'ALTER TABLE notes ADD COLUMN stars INTEGER DEFAULT 3']);
    expect(database.prepare('SELECT * FROM notes').all()).toEqual([{ text: 'kept', stars: 3 }]);
    database.close();
  });

  it('rolls a failed migration back whole', () => {
    const path = newPath();
    openDatabase(path, [FIRST]).close();
    expect(() => openDatabase(path, [FIRST, 'DROP TABLE notes; NONSENSE'])).toThrow(path);
    const database = openDatabase(path, [FIRST]);
    expect(database.prepare('SELECT * FROM notes').all()).toEqual([]);
    database.close();
  });

  it('refuses a newer file, and changes no byte of it', () => {
    const path = newPath();
    new Sqlite(path).exec(`${FIRST}; PRAGMA user_version = 999`).close();
    const before = readFileSync(path);
    expect(() => openDatabase(path)).toThrow(/a newer Gesso wrote it.*Update Gesso/);
    expect(readFileSync(path).equals(before)).toBe(true);
  });

  it('names a file that is no database, and leaves it as it is', () => {
    const path = newPath();
    const text = 'not a database '.repeat(100);
    writeFileSync(path, text);
    expect(() => openDatabase(path)).toThrow(`Cannot open ${path}: it is damaged`);
    expect(readFileSync(path, 'utf8')).toBe(text);
  });

  it('lets several processes create the same files at the same moment', async () => {
    const paths = Array.from({ length: 25 }, newPath);
    const script = `
      const { openDatabase } = await import(${JSON.stringify(new URL('../../main/store/format/open.ts', import.meta.url))});
      process.on('message', (path) => {
        try { openDatabase(path).close(); process.send('opened'); } catch (error) { process.send(error.message); }
      });
      process.send('ready');`;
    const children = [1, 2, 3].map(() =>
      spawn(NODE_PATH, ['--input-type=module', '-e', script], {
        stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
      }),
    );
    const answers = async () =>
      (await Promise.all(children.map((child) => once(child, 'message')))).map(([text]) => text);
    try {
      await answers();
      for (const path of paths) {
        for (const child of children) child.send(path);
        expect(await answers()).toEqual(['opened', 'opened', 'opened']);
      }
    } finally {
      for (const child of children) child.kill();
    }
  });
});

describe('the data folder', () => {
  it.each([
    ['linux', { GESSO_HOME: 'here', XDG_DATA_HOME: '/data' }, resolve('here')],
    ['linux', { GESSO_HOME: '', XDG_DATA_HOME: '/data' }, join('/data', 'gesso')],
    ['linux', { XDG_DATA_HOME: '' }, join(homedir(), '.local', 'share', 'gesso')],
    ['darwin', {}, join(homedir(), 'Library', 'Application Support', 'Gesso')],
    ['win32', { LOCALAPPDATA: 'C:/Local' }, join('C:/Local', 'Gesso')],
  ] as const)('on %s with %o', (platform, env, folder) => {
    expect(dataFolder(env, platform)).toBe(folder);
  });

  it('says what to do when it cannot be created', () => {
    const file = newPath();
    writeFileSync(file, '');
    expect(() => prepareDataFolder(join(file, 'inside'))).toThrow(
      /Cannot create the data folder.*GESSO_HOME/,
    );
  });
});

it('gives a lock to one holder at a time', () => {
  const folder = temporaryHome();
  const lock = tryLock(folder, 'a');
  expect(tryLock(folder, 'a')).toBeUndefined();
  lock?.release();
  const again = tryLock(folder, 'a');
  expect(again).toBeDefined();
  again?.release();
});
