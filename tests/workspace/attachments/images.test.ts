import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test, vi } from 'vitest';
import { referenceTo } from '../../../contract/attachments.ts';
import { textOf, textParts } from '../../../contract/parts.ts';
import { applyTombstones, listTombstones } from '../../../main/store/tables/erasure.ts';
import { mockServer } from '../../inference/remotes/mock-server.ts';
import { drawShape } from '../../support/pictures.ts';
import { seeingModelIn } from '../../support/random-projector.ts';
import { eventually, finishedReply, SHORT, testServices } from '../../support/services.ts';
import { storeChat } from '../chats/support.ts';

const DAY = 24 * 60 * 60 * 1000;
const shape = (colour: string) => drawShape('circle', colour, { width: 64, height: 48 });

/** The tiny model, which cannot see, and a remote one whose server keeps what it is sent. */
async function withImages() {
  const services = await testServices();
  const server = await mockServer('vllm');
  await services.remotes.add({ url: server.url, name: 'box' });
  const [red] = await services.attachments.add('red dot.png', shape('red'));
  const [blue] = await services.attachments.add('blue.png', shape('blue'));
  const remote = services.remotes.list.value[0].models[0].name;
  const stored = () => services.database.prepare('SELECT hash FROM pictures ORDER BY rowid').pluck().all();
  /** The names of the pictures in each request that the server has had. */
  const sent = () =>
    server.bodies.map((body) =>
      (JSON.stringify(body).match(/(?<=base64,)[^"]+/g) ?? []).map(
        (data) =>
          [red, blue].find(({ hash }) =>
            Buffer.from(data, 'base64').equals(services.attachments.picture(hash).bytes),
          )?.name,
      ),
    );
  return { ...services, red, blue, remote, stored, sent };
}

test('images stay with their message through a reply, an edit and a comparison, and are stored once', async () => {
  const services = await withImages();
  const { attachments, chats, comparisons, red, blue, remote, sent } = services;
  expect(red).toEqual({ hash: expect.any(String), name: 'red dot.png', width: 64, height: 48, notes: [] });
  const both = [red, blue].map(referenceTo);
  const chatId = chats.start('', remote, SHORT, both);
  const reply = await finishedReply(services, chatId);
  expect(chats.get(chatId).title).toBe('red dot.png');
  chats.regenerate(chatId, reply.id, remote);
  await finishedReply(services, chatId);
  chats.edit(chatId, reply.parentId, 'Which is red?', remote);
  await finishedReply(services, chatId);
  chats.edit(chatId, reply.parentId, 'And this?', remote, [both[1]]);
  await finishedReply(services, chatId);
  chats.send(chatId, 'Sure?', remote);
  await finishedReply(services, chatId);
  const names = ['red dot.png', 'blue.png'];
  expect(sent()).toEqual([names, names, names, ['blue.png'], ['blue.png']]);

  comparisons.start({
    text: '',
    attached: both,
    contenders: [{ model: remote }, { model: remote }],
    seed: null,
  });
  await eventually(() => comparisons.latest.value.replies.every(({ status }) => status === 'complete'));
  expect(sent().slice(-2)).toEqual([names, names]);
  const kept = chats.get(comparisons.keep(comparisons.latest.value.id, 0));
  expect(kept.messages[0].parts).toEqual(both.map((image) => ({ type: 'image', ...image })));

  await attachments.add('a copy.png', shape('red'));
  expect(services.stored()).toEqual([red.hash, blue.hash]);
  expect(new Set((await chats.search.find('dot')).map((hit) => hit.chatId))).toEqual(
    new Set([chatId, kept.id]),
  );
  expect(await attachments.cost(both, remote, SHORT)).toMatchObject({ files: { [red.hash]: null } });
});

test('a model that cannot see refuses an image in the question, and is told the name of an earlier one', async () => {
  const services = await withImages();
  const { attachments, chats, inference, model, red } = services;
  const image = referenceTo(red);
  expect(await attachments.cost([image], model, SHORT)).toEqual({
    files: { [red.hash]: null },
    room: null,
    caveat: null,
  });
  const chatId = chats.start('What is it?', model, SHORT, [image]);
  expect((await finishedReply(services, chatId)).error).toContain(`${model} cannot see images`);

  const generate = vi.spyOn(inference, 'generate');
  chats.send(chatId, 'Never mind', model);
  expect(await finishedReply(services, chatId)).toMatchObject({
    status: 'length',
    notices: [`1 earlier image was left out, since ${model} cannot see.`],
  });
  expect(textOf(generate.mock.lastCall[1].messages[0].parts)).toBe(
    '[Image left out: red dot.png]\n\nWhat is it?',
  );
});

test('a chat with an image can be counted, and goes on, once "See images" is off', async () => {
  const services = await withImages();
  const { chats, database, inference, library, preferences, presets, red } = services;
  const { name } = await library.resolve(await seeingModelIn(services.home));
  preferences.update({ load: { contextLength: 512, vision: false } });
  const { id } = storeChat(database, [
    { parts: [{ type: 'image', ...referenceTo(red) }] },
    { role: 'assistant', parts: textParts('A dot.') },
  ]);
  await inference.load(presets.resolve({ model: name, audience: 'app' }).model);
  expect(await chats.context(id, name)).toMatchObject({ counted: true });
  chats.configure(id, SHORT);
  chats.send(id, 'Thanks', name);
  expect(await finishedReply(services, id)).toMatchObject({
    error: null,
    notices: expect.arrayContaining([`1 earlier image was left out, since ${name} cannot see.`]),
  });
});

test('a web page under the name of an image is attached as text, with a note', async () => {
  const { attachments } = await testServices();
  const notesOn = async (name: string) => (await attachments.add(name, Buffer.from('<p>Not found')))[0].notes;
  expect(await notesOn('cat.JPG')).toEqual([expect.stringContaining('named like an image, but holds text')]);
  expect(await notesOn('cat.html')).toEqual([]);
});

test('a picture whose bytes were damaged is never sent, and attaching it again mends it', async () => {
  const services = await withImages();
  const { attachments, chats, database, red, remote, sent } = services;
  const { id } = storeChat(database, [
    { parts: [{ type: 'image', ...referenceTo(red) }, ...textParts('Hi')] },
  ]);
  database.prepare('UPDATE pictures SET bytes = zeroblob(9) WHERE hash = ?').run(red.hash);
  chats.retry(id, remote);
  expect((await finishedReply(services, id)).error).toContain('red dot.png is missing');
  await attachments.add('red dot.png', shape('red'));
  chats.retry(id, remote);
  await finishedReply(services, id);
  expect(sent()).toEqual([['red dot.png']]);
  expect(() => chats.send(id, 'Hi', remote, [{ hash: 'unknown', name: 'a.png' }])).toThrow(
    'no longer stored',
  );
});

test('a picture leaves the database and its backups with its last chat, or after 30 days unsent', async () => {
  const { attachments, close, database, home, red, blue, stored, trash } = await withImages();
  const { bytes } = attachments.picture(red.hash);
  const chats = [1, 2].map(() => storeChat(database, [{ parts: [{ type: 'image', ...referenceTo(red) }] }]));
  await database.backup(join(home, 'before.db'));
  const removed = await Promise.all(chats.map(({ id }) => trash.remove({ kind: 'chat', id })));
  await trash.erase([removed[0]]);
  expect(stored()).toEqual([red.hash, blue.hash]);
  await trash.erase([removed[1]]);
  expect(stored()).toEqual([blue.hash]);

  const backup = new Sqlite(join(home, 'before.db'));
  applyTombstones(backup, listTombstones(database.name));
  expect(backup.prepare('SELECT hash FROM pictures').pluck().all()).toEqual([blue.hash]);
  backup.close();

  const later = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 31 * DAY);
  await trash.erase([]);
  later.mockRestore();
  expect(stored()).toEqual([]);
  await close();
  const files = globSync('{gesso.db*,backups/*}', { cwd: home });
  expect(files).toContain('gesso.db');
  expect(files.filter((name) => readFileSync(join(home, name)).includes(Buffer.from(bytes)))).toEqual([]);
});
