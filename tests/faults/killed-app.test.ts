import { copyFileSync, globSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, it } from 'vitest';
import type { Services } from '../../main/services/services.ts';
import { MIGRATIONS } from '../../main/store/format/migrations.ts';
import { openDatabase } from '../../main/store/format/open.ts';
import { listBackups } from '../../main/store/sqlite/backups.ts';
import { sourcesAt } from '../../main/workspace/exchange/sources.ts';
import { FULL } from '../support/full.ts';
import { temporaryHome } from '../support/home.ts';
import { testServices } from '../support/services.ts';
import { chatGptExport } from '../workspace/exchange/chatgpt-export.ts';
import { NO_POSIX } from './support/disk.ts';
import { openHome } from './support/fixtures.ts';
import { killApp } from './support/kill-app.ts';
import { slowCheckpoint } from './support/large.ts';
import { moments } from './support/moments.ts';
import { messagesIn } from './support/history.ts';
import { byKind } from '../support/parts.ts';

/** Past the second that may be lost, so that an app that saved too seldom would show. */
const STREAM_MS = 1500;
const MESSAGES = 4000;
const CHATS = 200;
/** What an activity is taken to last in `npm test`, which does not spend a run on timing it. */
const GUESS = { elapsedMs: 100 };

/** Starts the app again, which must find its database sound, and runs `check` on it. */
async function afterRestart(home: string, check: (services: Services) => unknown) {
  const services = openHome(home);
  expect(services.store.notice.value).toBeNull();
  expect(services.database.pragma('integrity_check', { simple: true })).toBe('ok');
  expect(services.database.pragma('foreign_key_check')).toEqual([]);
  await check(services);
  await services.close();
}

describe.skipIf(process.platform === 'win32')(`the app is killed. ${NO_POSIX}`, { timeout: 900_000 }, () => {
  it('while it streams: what it acknowledged is there, and all but a second of the reply', async () => {
    const { home, model, close } = await testServices();
    await close();
    const acknowledged = [];
    for (const delayMs of [...moments('stream', 24, 0).map((moment) => moment * STREAM_MS), STREAM_MS]) {
      const { facts, children } = await killApp(['stream', home, model], delayMs);
      expect(children).toBeGreaterThan(0);
      acknowledged.push(...facts.filter(({ stored }) => stored));
      const shown = facts.filter(({ endless }) => endless);
      const textUntil = (time: number) =>
        shown.flatMap((fact) => (fact.at <= time ? fact.shown : [])).join('');

      await afterRestart(home, ({ chats, database }) => {
        for (const [chatId, stored] of Map.groupBy(acknowledged, (fact) => fact.chatId)) {
          const messages = chats.get(chatId).messages.slice(0, stored.length);
          expect(messages).toEqual(stored.map((fact) => fact.stored));
        }
        const { text: content, error } = byKind(chats.get(shown[0].endless).messages.at(-1));
        const owed = textUntil(shown.at(-1).at - 1000);
        expect(content.slice(0, owed.length)).toBe(owed);
        expect(error).toContain('interrupted');
        expect(database.prepare(`SELECT id FROM messages WHERE status = 'streaming'`).all()).toEqual([]);
      });
    }
  });

  it('while it converts a model: that is listed whole or not at all, and the next try tidies up', async () => {
    const [folder, home] = [slowCheckpoint(), temporaryHome()];
    const files = () => globSync('models/.imported/*/*', { cwd: home }).map((name) => join(home, name));
    const { elapsedMs } = await killApp(['convert', home, folder]);
    const whole = readFileSync(files()[0]);
    let interrupted = 0;
    for (const [index, moment] of moments('convert', 20).entries()) {
      // A conversion either adds a model, or replaces one whose source has changed.
      if (index % 2 === 0)
        await afterRestart(home, ({ library }) =>
          library.remove(library.models.value[0]?.name).catch(() => null),
        );
      utimesSync(join(folder, 'config.json'), new Date(), new Date());
      const { done } = await killApp(['convert', home, folder], moment * elapsedMs * 1.2);
      interrupted += Number(files().some((path) => path.endsWith('.partial')));
      await afterRestart(home, ({ library }) => {
        const listed = library.models.value.map(({ path }) => readFileSync(path).equals(whole));
        expect(done ? [[true]] : [[true], []]).toContainEqual(listed);
      });
    }
    if (FULL) expect(interrupted).toBeGreaterThan(0);
    utimesSync(join(folder, 'config.json'), new Date(), new Date());
    await afterRestart(home, async ({ library }) => {
      const { path } = await library.resolve(folder);
      expect(files()).toEqual([path]);
    });
  });

  it('while it imports chats: each is whole or absent, and importing again adds just the rest', async () => {
    const file = join(temporaryHome(), 'conversations.json');
    writeFileSync(file, chatGptExport(CHATS, 6));
    const lengthsIn = ({ chats }: Services) =>
      chats.list.value.map(({ id }) => chats.get(id).messages.length);
    const { elapsedMs } = FULL ? await killApp(['importChats', temporaryHome(), file]) : GUESS;
    const counts = [];
    for (const moment of moments('import', 15)) {
      const home = temporaryHome();
      const { facts } = await killApp(['importChats', home, file], moment * elapsedMs);
      await afterRestart(home, async (services) => {
        const { length } = services.chats.list.value;
        counts.push(length);
        expect(length).toBeGreaterThanOrEqual(facts.findLast(({ begun }) => begun).added);
        expect(lengthsIn(services)).toEqual(Array(length).fill(6));
        const report = await services.chatFiles.import(await sourcesAt([file]));
        expect(report).toMatchObject({ added: CHATS - length, updated: 0, unchanged: length, problems: [] });
      });
    }
    if (FULL) expect(counts.some((count) => count > 0 && count < CHATS)).toBe(true);
  });

  it('while it migrates: the file is in one format or the other, and every backup is whole', async () => {
    const oldest = openDatabase(join(temporaryHome(), 'gesso.db'), MIGRATIONS.slice(0, 1)).exec(`
      INSERT INTO chats VALUES ('chat', 'Old', '', '{}', NULL, 1, 1, NULL);
      WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${MESSAGES})
      INSERT INTO messages (id, chat_id, role, status, notices, created_at, reasoning, content)
      SELECT 'm' || n, 'chat', 'user', 'complete', '[]', n, '', printf('%d %.1000c', n, 'x') FROM numbers`);
    const textIn = (database) =>
      messagesIn(database)
        .map(({ text }) => text)
        .join();
    const text = textIn(oldest);
    oldest.close();
    const migrate = async (delayMs?: number) => {
      const home = temporaryHome();
      copyFileSync(oldest.name, join(home, 'gesso.db'));
      return { home, ...(await killApp(['migrate', home], delayMs)) };
    };

    const { elapsedMs } = FULL ? await migrate() : GUESS;
    const formats = [];
    for (const moment of moments('migrate', 40)) {
      const { home } = await migrate(moment * elapsedMs);
      const path = join(home, 'gesso.db');
      const reader = new Sqlite(path, { readonly: true });
      formats.push(reader.pragma('user_version', { simple: true }));
      reader.close();
      await afterRestart(home, ({ database }) => expect(textIn(database) === text).toBe(true));
      const backups = listBackups(path).map((backup) => new Sqlite(backup));
      expect(new Set(backups.map((backup) => textIn(backup) === text))).toEqual(new Set([true]));
      expect(globSync('backups/*', { cwd: home })).toHaveLength(backups.length);
      for (const backup of backups) backup.close();
    }
    expect(formats.filter((format) => format !== 1 && format !== MIGRATIONS.length)).toEqual([]);
    if (FULL) expect(formats).toContain(1);
  });
});
