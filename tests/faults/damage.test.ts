import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { gesso, temporaryHome } from '../support/home.ts';
import { fixtureHome, fixturePath, expectedContents, openHome } from './support/fixtures.ts';
import { contentsOf } from './support/contents.ts';
import { crashedHome, openUnchecked, overwritePages, snapshot, spoiltHome } from './support/broken-homes.ts';

const [CHAT] = expectedContents(7).chats;

function setAsideIn(home: string) {
  const folders = readdirSync(join(home, 'damaged'));
  expect(folders).toHaveLength(1);
  return join(home, 'damaged', folders[0]);
}

it.each([
  ['is no database', () => Buffer.from('not a database '.repeat(1000))],
  ['has lost all but its start', (bytes: Buffer) => bytes.subarray(0, 200)],
  ['is empty beside its log', () => Buffer.alloc(0)],
])('a file that %s is set aside with its log, byte for byte', (_, damage) => {
  const home = crashedHome();
  const path = join(home, 'gesso.db');
  writeFileSync(path, damage(readFileSync(path)));
  const before = snapshot(home);
  expect(before.log).toBeDefined();

  const services = openHome(home);
  const folder = setAsideIn(home);
  expect(snapshot(folder)).toEqual(before);
  expect(services.store.notice.value).toMatchObject({ kind: 'recovered' });
  // It has every chat's row, and nothing else.
  expect(services.chats.list.value.map(({ title }) => title)).toEqual(Array(3).fill('Only in the log'));
  expect(services.presets.create({ name: 'Afresh' }).name).toBe('Afresh');
});

it('the command line says where it went, and the app says so until that is dismissed', async () => {
  const home = temporaryHome();
  writeFileSync(join(home, 'gesso.db'), 'not a database '.repeat(100));
  const { code, stderr } = await gesso(['preset', 'list'], { home });
  expect(code).toBe(0);
  expect(stderr).toContain(setAsideIn(home));
  expect(stderr).toContain('There is no backup to go back to, so Gesso began a new one.');

  const app = openHome(home);
  expect(stderr).toContain(app.store.notice.value.message);
  app.store.dismissNotice();
  expect(app.store.notice.value).toBeNull();
  expect(openHome(home).store.notice.value).toBeNull();
});

it('a second damaged file does not take the place of the first', async () => {
  const home = temporaryHome();
  const texts = ['first '.repeat(100), 'second '.repeat(100)];
  for (const text of texts) {
    writeFileSync(join(home, 'gesso.db'), text);
    await openHome(home).close();
  }
  const folders = readdirSync(join(home, 'damaged')).sort();
  expect(folders.map((name) => readFileSync(join(home, 'damaged', name, 'gesso.db'), 'utf8'))).toEqual(texts);
});

it('damage that the start finds is mended in the same start', () => {
  const home = spoiltHome('canvases');
  const before = snapshot(home);
  expect(openHome(home).store.notice.value?.kind).toBe('recovered');
  expect(snapshot(setAsideIn(home)).database).toBe(before.database);
});

it('damage that one process meets stops the writing of another', () => {
  const home = spoiltHome();
  const [app, other] = [openUnchecked(home), openHome(home)];
  expect(() => other.chats.get(CHAT.id)).toThrow('is damaged');
  app.store.notice.refresh();
  expect(() => app.presets.create({ name: 'Too late' })).toThrow('is damaged');
});

it('damage that a query meets stops all writing, and is mended once no process has the file open', async () => {
  const home = spoiltHome();
  const app = openUnchecked(home);
  app.presets.create({ name: 'Only in the log' });
  const before = snapshot(home);
  expect(() => app.chats.get(CHAT.id)).toThrow(/gesso\.db is damaged.*start it again/);
  expect(app.store.notice.value?.kind).toBe('damaged');
  expect(() => app.presets.create({ name: 'Too late' })).toThrow('is damaged');

  const other = await gesso(['preset', 'list'], { home });
  expect(other).toMatchObject({ code: 1, stderr: `gesso: ${app.store.notice.value.message}\n` });
  expect(existsSync(join(home, 'damaged'))).toBe(false);

  await app.close();
  const { chats, presets } = await contentsOf(openHome(home));
  expect(chats).toMatchObject(expectedContents(7).chats);
  expect(presets.map(({ name }) => name)).toContain('Only in the log');
  expect(snapshot(setAsideIn(home))).toEqual(before);
});

it('so does damage that a search meets as it reads its matches', async () => {
  const home = fixtureHome(11);
  const first = openHome(home);
  expect(JSON.stringify(await first.chats.search.find('why'))).toContain('Why');
  const index = `SELECT pageno FROM dbstat WHERE name = 'search_index_idx'`;
  const pages = first.database.prepare(index).pluck().all();
  await first.close();
  overwritePages(home, pages);

  const app = openUnchecked(home);
  await expect(app.chats.search.find('why')).rejects.toThrow('is damaged');
  await app.close();
  const { chats, store } = openHome(home);
  expect(store.notice.value.message).toContain('Nothing is missing.');
  expect(JSON.stringify(await chats.search.find('why'))).toContain('Why');
});

it('a backup that is put in the place of a damaged file is kept', async () => {
  const home = spoiltHome();
  const app = openUnchecked(home);
  expect(() => app.chats.get(CHAT.id)).toThrow('is damaged');
  await app.close();
  copyFileSync(fixturePath(7, 'db'), join(home, 'gesso.db'));
  const restored = openHome(home);
  expect(restored.store.notice.value).toBeNull();
  expect(await contentsOf(restored)).toMatchObject(expectedContents(7));
});

it('a newer file is refused with its log unwritten, and is neither backed up nor set aside', () => {
  const home = crashedHome((database) => database.pragma('user_version = 999'));
  const before = snapshot(home);
  expect(() => openHome(home)).toThrow('a newer Gesso wrote it');
  expect(snapshot(home)).toEqual(before);
  expect(readdirSync(home).filter((name) => !name.startsWith('gesso.db'))).toEqual([]);
});
