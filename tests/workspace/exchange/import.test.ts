import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MessageChannel } from 'node:worker_threads';
import { createORPCClient } from '@orpc/client';
import { RPCLink } from '@orpc/client/message-port';
import { zipSync } from 'fflate';
import iconv from 'iconv-lite';
import { describe, expect, onTestFinished, test } from 'vitest';
import { describeImport } from '../../../contract/chat-files.ts';
import { textOf, textParts } from '../../../contract/parts.ts';
import type { Client } from '../../../contract/rpc/contract.ts';
import { createRouter } from '../../../main/frontends/rpc/router.ts';
import { servePort } from '../../../main/frontends/rpc/transports.ts';
import { readTree } from '../../../main/store/tables/chat-trees.ts';
import { FULL } from '../../support/full.ts';
import { gesso, temporaryHome } from '../../support/home.ts';
import { chatGptExport, conversation, thread, TRIP } from './chatgpt-export.ts';
import { bytesOf, emptyApp, joined, source } from './support.ts';

const SHORT = conversation('short', thread(2));
const messageCounts = ({ database }) =>
  database.prepare('SELECT DISTINCT count(*) FROM messages GROUP BY chat_id').pluck().all();

describe('a second import', () => {
  test('adds only what is new, keeps the user’s changes, and reaches an open window', async () => {
    const { take, chats } = emptyApp();
    const { id } = (await take([SHORT])).latest;
    chats.rename(id, 'Mine');
    expect(await take([SHORT, TRIP, TRIP])).toMatchObject({ added: 1, updated: 0, unchanged: 2 });
    const events = chats.watch(id);
    await events.next();
    expect(await take([conversation('short', thread(4))])).toMatchObject({ added: 0, updated: 1 });
    expect((await events.next()).value.chat).toMatchObject({ title: 'Mine', messages: { length: 4 } });
    expect(await take([SHORT])).toMatchObject({ unchanged: 1 });
    expect(chats.get(id).messages).toHaveLength(4);
  });

  test('keeps the rest of a reply that was unfinished the first time, as a version of it', async () => {
    const { take, chats, database } = emptyApp();
    const saying = (content: string) => ({
      gessoChat: 1,
      id: 'count',
      updatedAt: 1,
      messages: [
        { id: 'question', content: 'Count.' },
        { id: 'reply', content },
      ],
    });
    const { id } = (await take(saying('1, 2'))).latest;
    expect(await take(saying('1, 2, 3.'))).toMatchObject({ updated: 1 });
    expect(await take(['1, 2, 3.', '1, 2', '1'].map(saying))).toMatchObject({ unchanged: 3 });
    expect(chats.get(id).messages.map(({ parts }) => textOf(parts))).toEqual(['Count.', '1, 2, 3.']);
    expect(readTree(database, id).messages).toHaveLength(3);
  });

  test('brings back a deleted chat, and takes a copy under another id once', async () => {
    const { take, chats, chatFiles } = emptyApp();
    const { id } = (await take([TRIP])).latest;
    const own = JSON.parse(await joined(chatFiles.export(id, 'json')));
    chats.remove(id);
    expect(await take(own)).toMatchObject({ added: 1 });
    const copy = { ...own, id: randomUUID() };
    expect(await take([copy, copy, TRIP])).toMatchObject({ added: 1, unchanged: 2, problems: [] });
    const texts = (chatId: string) => chats.get(chatId).messages.map(({ parts }) => textOf(parts));
    expect(texts(copy.id)).toEqual(texts(id));
  });
});

test.each([3, 599])('a chat that fails at message %i is not seen until it is whole', async (index) => {
  const { take, chats, database } = emptyApp();
  const file = [SHORT, conversation('long', thread(600), { current_node: 'n500' })];
  database.exec(`CREATE TEMP TRIGGER fault BEFORE INSERT ON messages WHEN new.parts ->> '$[0].text' = 'Message ${index}'
                 BEGIN SELECT raise(FAIL, 'No room.'); END`);
  const { problems } = await take(file);
  expect(problems).toEqual(['conversations.json was imported only in part (1 chat). No room.']);
  expect(chats.list.value).toHaveLength(1);
  expect(await chats.search.find('Message')).toHaveLength(2);

  database.exec('DROP TRIGGER fault');
  const { added, latest } = await take(file);
  expect([added, readTree(database, latest.id).messages.length]).toEqual([1, 600]);
  expect(chats.get(latest.id).messages).toHaveLength(501);
});

const DEPTH = FULL ? 50_000 : 2000;
test('a file in another encoding, or with a bad byte, is imported with a warning', async () => {
  const { take, chats } = emptyApp();
  const exported = (id: string) =>
    JSON.stringify({
      gessoChat: 1,
      id,
      messages: [{ id, parentId: null, role: 'user', content: '下周一开会#' }],
    });
  const damaged = Buffer.from(exported('b'));
  damaged[damaged.indexOf('#')] = 0xff;
  for (const [bytes, content, warning] of [
    [Buffer.from(iconv.encode(exported('a'), 'gb18030')), '下周一开会#', 'GB18030'],
    [damaged, '下周一开会\uFFFD', 'damaged'],
  ] as const) {
    const report = await take(bytes);
    expect(chats.get(report.latest.id).messages).toMatchObject([{ parts: textParts(content) }]);
    expect(describeImport(report)).toContain(warning);
  }
});

test(`a thread ${DEPTH} deep, listed leaf first, is imported and opens`, async () => {
  const { take, chats } = emptyApp();
  const rows = thread(DEPTH).reverse();
  const { latest } = await take([conversation('deep', rows, { current_node: rows[0][0] })]);
  const { messages } = chats.get(latest.id);
  expect([messages.length, textOf(messages.at(-1).parts)]).toEqual([DEPTH, `Message ${DEPTH - 1}`]);
});

describe('an archive', () => {
  const shards = {
    'export/conversations-000.json': bytesOf([TRIP]),
    'export/conversations-001.json': bytesOf([SHORT]),
  };

  test('is read through the page’s port, shards and all, without its pictures', async () => {
    const app = emptyApp();
    const zip = zipSync({
      ...shards,
      'export/file-1.png': [randomBytes(8e6), { level: 0 }],
      'export/shared_conversations.json': bytesOf([{ id: 'x' }]),
      '__MACOSX/export/conversations-000.json': bytesOf('junk'),
    });
    const { port1, port2 } = new MessageChannel();
    onTestFinished(() => port1.close());
    servePort(createRouter(app, { kind: 'desktop' }), port1);
    const client: Client = createORPCClient(new RPCLink({ port: port2 }));

    let sent = 0;
    let report;
    for await (const event of await client.chatFiles.import({
      files: [{ name: 'any name', size: zip.length }],
    })) {
      if (event.type === 'report') report = event.report;
      else {
        sent += event.end - event.start;
        await client.chatFiles.supply({
          readId: event.readId,
          bytes: new Blob([zip.subarray(event.start, event.end)]),
        });
      }
    }
    expect(report).toMatchObject({ added: 2, problems: [], share: 1 });
    expect(sent).toBeLessThan(zip.length / 2);
    expect(app.chats.list.value.map(({ title }) => title).sort()).toEqual(['A trip', 'Chat short']);
    expect(await client.attachments.add({ name: 'a.txt', content: new Blob(['é']) })).toMatchObject([
      { bytes: 2 },
    ]);

    // A page that goes away in the middle of a read does not hold up the next import.
    const gone = new AbortController();
    await (
      await client.chatFiles.import({ files: [{ name: 'a', size: 9 }] }, { signal: gone.signal })
    ).next();
    gone.abort();
    await expect
      .poll(() => app.chatFiles.import([source('b', [SHORT])]), { timeout: 60_000 })
      .toMatchObject({ unchanged: 1 });
  });

  const packed = zipSync({ 'conversations.json': bytesOf(chatGptExport(2, 2)) });
  test.each([
    [
      'Claude’s',
      zipSync({ 'conversations.json': bytesOf([{ chat_messages: [] }]) }),
      'an export from Claude',
    ],
    [
      'around another',
      zipSync({ 'Activity/Conversations__1.zip': packed }),
      'import Activity/Conversations__1.zip',
    ],
    ['of other things', zipSync({ 'notes.txt': bytesOf('Hi') }), 'holds no conversations.json'],
    ['cut short', packed.subarray(0, 200), 'damaged or cut short'],
    ['damaged', packed.slice().fill(255, 48, 60), 'damaged or cut short'],
  ])('that is %s is refused by name', async (_, zip, reason) => {
    expect((await emptyApp().take(zip, 'a.zip')).problems).toEqual([expect.stringContaining(reason)]);
  });
});

test('a cancelled import keeps whole chats and says how many, and the next one finishes the job', async () => {
  const app = emptyApp();
  const file = source('conversations.json', chatGptExport(150, 20));
  const stop = new AbortController();
  const read = (start: number, end: number) => {
    if (start === 0) return file.read(start, end);
    stop.abort();
    return new Promise<never>(() => undefined);
  };
  const running = app.chatFiles.import([{ ...file, read }], { signal: stop.signal });
  await expect(app.chatFiles.import([file])).rejects.toThrow('Another import is running');
  const { added, share, problems } = await running;
  expect([added > 0, share > 0 && share < 1, problems]).toEqual([true, true, []]);
  expect(app.chats.list.value).toHaveLength(added);
  expect(messageCounts(app)).toEqual([20]);

  const huge = {
    name: 'huge.json',
    size: 9e9,
    read: async (start: number, end: number) => Buffer.alloc(end - start, ' '),
  };
  expect(await app.chatFiles.import([huge, file])).toMatchObject({
    added: 150 - added,
    unchanged: added,
    problems: ['huge.json was not imported. It is over the limit of 8.0 GB.'],
  });
});

test('the command line imports a folder, lists, exports, and fails in one line', async () => {
  const { home, database, chats } = emptyApp();
  const folder = join(temporaryHome(), 'export');
  mkdirSync(folder);
  writeFileSync(join(folder, 'conversations-000.json'), bytesOf([TRIP, { ...SHORT, title: 'Bell\x07' }]));
  writeFileSync(join(folder, 'conversations-001.json'), bytesOf([{ chat_messages: [] }]));
  expect(await gesso(['chat', 'import', folder], { home })).toMatchObject({
    code: 1,
    stdout:
      'Imported 2 chats.\nLeft out: 2 images, 1 uploaded file, 3 tool steps, 1 citation, 1 custom instruction.\n',
    stderr: expect.stringMatching(
      /gesso: conversations-001.json was not imported. It is an export from Claude.*\n$/,
    ),
  });

  const { stdout } = await gesso(['chat', 'list'], { home });
  expect(stdout).toMatch(/^ID +UPDATED +TITLE\n\w{8} {2}2023-11-1\d {2}A trip\n.* Bell\n$/);
  expect((await gesso(['chat', 'export', 'a trip'], { home })).stdout).toMatch(
    /^# A trip\n\n## You\n\nWhere to/,
  );

  const backup = join(folder, 'all.json');
  await gesso(['chat', 'export', '--all', '-o', backup], { home });
  chats.reread();
  const { id } = chats.list.value[0];
  expect(JSON.parse(readFileSync(backup, 'utf8'))[1]).toMatchObject({
    id,
    leafId: readTree(database, id).leafId,
  });
  expect((await gesso(['chat', 'export', id.slice(0, 8), '-o', backup], { home })).stderr).toContain(
    'exists already',
  );
  expect(existsSync(backup)).toBe(true);
});
