import { copyFileSync, cpSync, globSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { textOf } from '../../contract/parts.ts';
import { openDatabase } from '../../main/store/format/open.ts';
import { CUT_MARK } from '../../main/store/recovery/b-trees.ts';
import { prepareReplacement } from '../../main/store/recovery/damage.ts';
import { summarize } from '../../main/store/recovery/report.ts';
import { listBackups } from '../../main/store/sqlite/backups.ts';
import { readTables } from '../../main/store/sqlite/schema.ts';
import { erase } from '../../main/store/tables/erasure.ts';
import { gesso, temporaryHome } from '../support/home.ts';
import { drawShape } from '../support/pictures.ts';
import { storeChat } from '../workspace/chats/support.ts';
import { overwritePages, PAGE_SIZE } from './support/broken-homes.ts';
import { contentsOf } from './support/contents.ts';
import { expectedContents, fixtureHome, FORMATS, openHome } from './support/fixtures.ts';
import { addChat, addMessages, chatsIn, history } from './support/history.ts';

let base: ReturnType<typeof history>;
beforeAll(() => {
  base = history(200);
});

const pathIn = (home: string) => join(home, 'gesso.db');
const pagesOf = (table: string, kind = 'leaf') =>
  base.pages.filter(({ name, type }) => name === table && type === kind);

/** Changes the file and takes no backup, as if Gesso had died before the next one. */
function change(home: string, work) {
  const database = openDatabase(pathIn(home));
  work(database);
  const chats = chatsIn(database);
  database.close();
  return chats;
}

async function backedUp() {
  const home = base.copy();
  await openHome(home).close();
  return home;
}

describe('with no backup', () => {
  it('a zeroed page of messages costs those messages, and the command line names their chats', async () => {
    const home = base.copy();
    const page = pagesOf('messages')[4];
    overwritePages(home, [page.number]);
    const { code, stdout, stderr } = await gesso(['chat', 'list', '--json'], { home });
    expect([code, JSON.parse(stdout).length]).toEqual([0, 200]);
    const lost = Map.groupBy(page.chats, (id) => base.chats.get(id).title);
    expect(stderr).toContain(
      `${200 - lost.size} chats came through untouched. Missing: ${page.chats.length} messages.`,
    );
    for (const [title, { length }] of lost)
      expect(stderr).toContain(`The chat “${title}”: ${length} message`);
    const exported = await gesso(['chat', 'export', '--all'], { home });
    expect([exported.stderr, JSON.parse(exported.stdout).length]).toEqual(['', 200]);
    // A title is the start of a prompt.
    expect(readFileSync(join(home, 'logs', 'gesso.log'), 'utf8')).not.toContain('“Chat');
  });

  it('a chat that has lost its start opens with the rest, and says so', () => {
    const home = base.copy();
    overwritePages(home, [pagesOf('messages')[0].number]);
    const { messages } = openHome(home).chats.get('chat-3');
    expect(messages.map(({ parts }) => textOf(parts))).toEqual(base.chats.get('chat-3').texts.slice(2));
    expect(messages[1].notices).toEqual([expect.stringContaining('before this one were lost')]);
  });

  it('a picture whose link is lost stays with its message, and is not erased as unused', async () => {
    const home = temporaryHome();
    const { attachments, database, close } = openHome(home);
    const [{ hash }] = await attachments.add('dot.png', drawShape('circle', 'red', { width: 8, height: 8 }));
    storeChat(database, [{ parts: [{ type: 'image', hash, name: 'dot.png' }] }]);
    const links = database
      .prepare(`SELECT rootpage FROM sqlite_schema WHERE name = 'message_pictures'`)
      .pluck()
      .get();
    await close();
    rmSync(join(home, 'backups'), { recursive: true });
    overwritePages(home, [links]);
    const recovered = openHome(home);
    await recovered.trash.erase([]);
    expect(recovered.attachments.picture(hash).width).toBe(8);
  });

  it('a chat that has lost its own row keeps its messages, under a new title', () => {
    const home = base.copy();
    const page = pagesOf('chats')[1];
    overwritePages(home, [page.number]);
    const { chats, store } = openHome(home);
    const { title, messages } = chats.get(page.chats[0]);
    expect(messages.map(({ parts }) => textOf(parts))).toEqual(base.chats.get(page.chats[0]).texts);
    expect(store.notice.value.details).toContain(`The chat “${title}”: title and settings missing.`);
    expect(store.notice.value.message).toContain(
      `Missing: the titles and settings of ${page.chats.length} chats.`,
    );
  });

  it('a long message whose last page is zeroed, which SQLite does not notice, keeps its start', () => {
    const home = base.copy();
    const page = pagesOf('messages', 'overflow').at(-1);
    overwritePages(home, [page.number]);
    const { database, store } = openHome(home);
    const cut = chatsIn(database)
      .get(page.chats[0])
      .texts.find((text) => text.endsWith('was damaged.]'));
    expect(
      base.chats
        .get(page.chats[0])
        .texts.some((text) => text.startsWith(cut.replace(CUT_MARK, '').replace(/\uFFFD$/, ''))),
    ).toBe(true);
    expect(store.notice.value.message).toContain('Cut short: 1 message.');
  });

  it('a damaged frame in the log does not take the commits after it', () => {
    const [live, home] = [base.copy(), temporaryHome()];
    const chats = change(live, (database) => {
      for (const title of ['First', 'Second', 'Third']) addChat(database, title, ['Only in the log']);
      for (const name of ['gesso.db', 'gesso.db-wal']) copyFileSync(join(live, name), join(home, name));
    });
    const log = readFileSync(`${pathIn(home)}-wal`);
    writeFileSync(`${pathIn(home)}-wal`, log.fill(0, 0, PAGE_SIZE));
    const { database, store } = openHome(home);
    expect(chatsIn(database)).toEqual(chats);
    expect(store.notice.value.message).toContain('log of recent changes was damaged');
  });

  it('a chat that the first release erased stays erased, though the list of free pages is lost', () => {
    const { chats, pages, copy } = history(20, 7);
    const home = copy();
    const indexes = pages.filter(({ name }) => name.includes('autoindex')).map(({ number }) => number);
    overwritePages(home, [1, ...indexes]);
    expect(chatsIn(openHome(home).database)).toEqual(chats);
  });

  it('an emptied file is not a fresh start in silence, but a first start is', () => {
    const home = temporaryHome();
    writeFileSync(pathIn(home), '');
    expect(openHome(home).store.notice.value.message).toContain('The database was empty.');
    expect(openHome(temporaryHome()).store.notice.value).toBeNull();
  });

  describe.each(FORMATS)('a database of format %i opens whole', (format) => {
    it.each([
      ['its first page', (bytes: Buffer) => bytes.fill(0, 0, PAGE_SIZE)],
      ['the number of its format', (bytes: Buffer) => bytes.fill(0, 60, 64)],
    ])('without %s', async (_, spoil) => {
      const home = fixtureHome(format);
      writeFileSync(pathIn(home), spoil(readFileSync(pathIn(home))));
      const services = openHome(home);
      expect(services.store.notice.value.kind).toBe('recovered');
      expect(await contentsOf(services)).toMatchObject(expectedContents(format));
    });
  });
});

describe('with a backup', () => {
  it('what is lost comes from it, and what is newer stays', async () => {
    const home = await backedUp();
    const [messages, heads] = [pagesOf('messages')[4], pagesOf('chats')[0]];
    const chats = change(home, (database) => {
      addMessages(database, heads.chats[0], ['After the backup', 'And its reply']);
      addChat(database, 'Newer', ['Than the backup']);
    });
    overwritePages(home, [messages.number, heads.number]);
    const { database, store } = openHome(home);
    expect(chatsIn(database)).toEqual(chats);
    expect(store.notice.value.message).toMatch(
      new RegExp(
        `backup of .*: ${heads.chats.length} chats and ${messages.chats.length} messages. Nothing is missing.`,
      ),
    );
  });

  it('messages come back as parts from the backup of an earlier format', () => {
    const { chats, copy } = history(200, 11);
    const home = copy();
    let page;
    change(home, (database) => {
      const leaves = `SELECT pageno FROM dbstat WHERE name = 'messages' AND pagetype = 'leaf'`;
      page = database.prepare(leaves).pluck().all()[4];
    });
    overwritePages(home, [page]);
    const { database, store } = openHome(home);
    expect(store.notice.value.message).toContain('backup');
    expect(listBackups(pathIn(home))).toEqual([expect.stringContaining('format-11')]);
    expect(chatsIn(database)).toEqual(chats);
  });

  it('a file that has lost its last 4 KB is whole again', async () => {
    const home = await backedUp();
    truncateSync(pathIn(home), (base.pages.length - 1) * PAGE_SIZE);
    const { database, store } = openHome(home);
    expect([chatsIn(database), store.notice.value.kind]).toEqual([base.chats, 'recovered']);
  });

  it.each([
    ['empty', (path: string) => truncateSync(path), 'What was written after that is missing.'],
    ['missing', (path: string) => rmSync(path), 'If you meant to start afresh, quit Gesso and delete'],
  ])('a file that is %s goes back to it, and can be searched', async (state, spoil, advice) => {
    const home = await backedUp();
    spoil(pathIn(home));
    const { database, store, chats } = openHome(home);
    expect(chatsIn(database)).toEqual(base.chats);
    expect(store.notice.value.message).toMatch(
      new RegExp(`^The database was ${state}.*200 chats.*${advice}`),
    );
    expect(JSON.stringify(await chats.search.find('1393'))).toContain('chat-199');
  });

  it('a backup that is damaged too gives way to the one before it', async () => {
    const home = await backedUp();
    const newer = join(home, 'backups', '2999-01-01T000000.000Z-routine.db');
    writeFileSync(newer, readFileSync(listBackups(pathIn(home))[0]).fill(0, 40 * PAGE_SIZE, 50 * PAGE_SIZE));
    truncateSync(pathIn(home));
    const { database, store } = openHome(home);
    expect(chatsIn(database)).toEqual(base.chats);
    expect(store.notice.value.message).toContain(`${newer} could not be used.`);
  });

  it('what was erased since does not come back, and what was in the Trash waits there anew', async () => {
    const home = base.copy();
    const first = openHome(home);
    first.database.exec(`UPDATE chats SET deleted_at = 1 WHERE id = 'chat-6'`);
    await first.close();
    const chats = change(home, (database) => erase(database, 'FROM chats WHERE id = ?', 'chat-5'));
    truncateSync(pathIn(home));
    await openHome(home).close();
    expect(chatsIn(openHome(home).database)).toEqual(chats);
  });
});

it.each(['before', 'after'])(
  'a recovery that was killed %s it moved the damaged file is finished',
  (when) => {
    const home = base.copy();
    overwritePages(home, [1]);
    prepareReplacement(pathIn(home));
    if (when === 'after') {
      cpSync(pathIn(home), join(home, globSync('damaged/*', { cwd: home })[0], 'gesso.db'));
      rmSync(pathIn(home));
    }
    const { database, store } = openHome(home);
    expect([chatsIn(database), store.notice.value.kind]).toEqual([base.chats, 'recovered']);
    expect(globSync('damaged/*/*.db', { cwd: home })).toHaveLength(1);
  },
);

it('every table has a rowid and a primary key, which recovery and erasure go by', () => {
  const { database } = openHome(temporaryHome());
  for (const { name, columns } of readTables(database)) {
    expect(database.prepare(`SELECT count(rowid) FROM ${name}`).pluck().get()).toBeTypeOf('number');
    expect(
      columns.some(({ pk }) => pk > 0),
      name,
    ).toBe(true);
  }
});

it('lost frames of a canvas are counted as replay steps', () => {
  const tables = [{ name: 'frames', fromBackup: [], missing: 2, torn: 0 }];
  const rest = { isLogBroken: false, salvagedRows: 1, chats: 0, fates: [], backup: undefined, unusable: [] };
  expect(summarize({ state: 'damaged', tables, ...rest }, 'damaged')).toContain('Missing: 2 replay steps.');
});
