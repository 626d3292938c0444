import { join } from 'node:path';
import { zipSync } from 'fflate';
import { marked } from 'marked';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { textParts } from '../../../contract/parts.ts';
import { readPicture } from '../../../main/images/read-picture.ts';
import { readTree } from '../../../main/store/tables/chat-trees.ts';
import { sourcesAt } from '../../../main/workspace/exchange/sources.ts';
import { put } from '../../models/other-apps.ts';
import { temporaryHome } from '../../support/home.ts';
import { drawShape } from '../../support/pictures.ts';
import { storeChat } from '../chats/support.ts';
import { TRIP } from './chatgpt-export.ts';
import { asked, BREAD, jsonLines, line, part, turn } from './other-apps.ts';
import { bytesOf, emptyApp, joined } from './support.ts';

const RED = drawShape('circle', 'red', { width: 64, height: 48 });
const { hash } = await readPicture(RED, 'red');
const image = (name: string) => ({ type: 'image', hash, name });

type App = ReturnType<typeof emptyApp>;
const shown = ({ chats }: App) => chats.get(chats.list.value[0].id).messages.map(({ parts }) => parts);
const stored = ({ database }: App) => database.prepare('SELECT hash FROM pictures').pluck().all();

async function illustrated() {
  const app = emptyApp();
  const [png] = await app.attachments.add('a [b].png', RED);
  const [jpeg] = await app.attachments.add('photo.jpg', await sharp(RED).jpeg().toBuffer());
  const parts = [png, jpeg].map(({ hash, name }) => ({ type: 'image', hash, name }));
  const chats = [1, 2].map(() =>
    storeChat(app.database, [{ parts: [...parts, ...textParts('Look')] }, 'Red.']),
  );
  app.chats.reread();
  return { app, chats, hashes: [png.hash, jpeg.hash] };
}

test('an export holds each picture once, and an import brings back the same bytes', async () => {
  const { app, chats, hashes } = await illustrated();
  const all = await joined(app.chatFiles.exportAll());
  expect(JSON.parse(all).map((item) => item.hash ?? item.id)).toEqual([
    ...hashes,
    ...chats.map(({ id }) => id),
  ]);

  const other = emptyApp();
  const one = await joined(app.chatFiles.export(chats[0].id, 'json'));
  expect(await other.take(one)).toMatchObject({ added: 1, leftOut: {}, problems: [] });
  expect(await other.take(all)).toMatchObject({ added: 1, unchanged: 1 });
  for (const { id } of chats) expect(readTree(other.database, id)).toEqual(readTree(app.database, id));
  expect(hashes.map((each) => other.attachments.picture(each))).toEqual(
    hashes.map((each) => app.attachments.picture(each)),
  );

  // A second import of the same chats must not make their pictures outlast them.
  await other.take(all);
  await other.trash.erase(await Promise.all(chats.map(({ id }) => other.trash.remove({ kind: 'chat', id }))));
  expect(stored(other)).toEqual([]);
});

test('a damaged picture in an export is counted, and one that no chat names is not kept', async () => {
  const { app, chats } = await illustrated();
  const [png, jpeg, chat] = JSON.parse(await joined(app.chatFiles.export(chats[0].id, 'json')));
  const other = emptyApp();
  await other.take([png]);
  await other.trash.erase([]);
  expect(stored(other)).toEqual([]);
  const report = await other.take([{ ...png, data: png.data.slice(0, 80) }, jpeg, chat]);
  expect(report).toMatchObject({ added: 1, leftOut: { images: 1 } });
  expect(stored(other)).toEqual([jpeg.hash]);
});

test('a Markdown export shows its images', async () => {
  const { app, chats } = await illustrated();
  const html = await marked(await joined(app.chatFiles.export(chats[0].id, 'markdown')));
  const data = Buffer.from(app.attachments.picture(hash).bytes).toString('base64');
  expect(html).toContain(`<img src="data:image/png;base64,${data}" alt="a [b].png">`);
});

test('the images of ChatGPT come from its archive, or from the folder that it was unpacked into', async () => {
  const files = {
    'conversations.json': bytesOf([TRIP]),
    'user-1/file_1-sanitized.png': RED,
    'file_10.png': bytesOf('No'),
  };
  const expected = [[image('Image'), ...textParts('Paint this')], [image('Image')]];
  const zipped = emptyApp();
  expect((await zipped.take(zipSync(files), 'export.zip')).leftOut.images).toBeUndefined();
  expect(shown(zipped).slice(-2)).toEqual(expected);

  const [folder, unpacked] = [temporaryHome(), emptyApp()];
  for (const [name, bytes] of Object.entries(files)) put(join(folder, name), bytes);
  await unpacked.chatFiles.import(await sourcesAt([folder]));
  expect(shown(unpacked).slice(-2)).toEqual(expected);
});

test('the images of LM Studio come from its user-files, and from nowhere else', async () => {
  const [folder, app] = [temporaryHome(), emptyApp()];
  const named = (fileIdentifier: string) => ({ type: 'file', fileType: 'image', fileIdentifier });
  const chat = { ...BREAD, messages: [turn(0, asked('Why?', named('1 - 2.png'), named('../other.png')))] };
  put(join(folder, 'conversations', 'Baking', '1.conversation.json'), bytesOf(chat));
  for (const path of ['user-files/1 - 2.png', 'other.png']) put(join(folder, path), RED);
  const report = await app.chatFiles.import(await sourcesAt([join(folder, 'conversations')]));
  expect(report.leftOut.images).toBe(1);
  expect(shown(app)).toEqual([
    [...textParts('Why?'), image('1 - 2.png'), ...textParts('\n\n[Image left out]')],
  ]);
});

test('the images of Jan come from its messages, and an address is never fetched', async () => {
  const app = emptyApp();
  const at = (url: string) => ({ type: 'image_url', image_url: { url } });
  const content = [
    at(`data:image/png;base64,${RED.toString('base64')}`),
    part('This'),
    at('https://example.invalid/a.png'),
  ];
  const lines = jsonLines([line('q', 'user', content)]);
  expect((await app.take(lines, 'messages.jsonl')).leftOut.images).toBe(1);
  expect(shown(app)).toEqual([[image('Image'), ...textParts('This\n\n[Image left out]')]]);
  expect(await app.take(lines, 'messages.jsonl')).toMatchObject({ unchanged: 1 });
});
