import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  chownSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { textOf, textParts } from '../../contract/parts.ts';
import { MIGRATIONS } from '../../main/store/format/migrations.ts';
import { openDatabase } from '../../main/store/format/open.ts';
import { NODE_PATH } from '../../main/support/installation.ts';
import { sourcesAt } from '../../main/workspace/exchange/sources.ts';
import { gesso, temporaryHome } from '../support/home.ts';
import {
  ENDLESS,
  eventually,
  finishedReply,
  lastMessage,
  roomyModel,
  SHORT,
  testServices,
} from '../support/services.ts';
import { chatGptExport } from '../workspace/exchange/chatgpt-export.ts';
import { snapshot } from './support/broken-homes.ts';
import { contentsOf } from './support/contents.ts';
import { NO_MOUNT, NO_POSIX, smallDisk } from './support/disk.ts';
import { expectedContents, fixtureHome, openHome } from './support/fixtures.ts';

const FULL_DISK = 'the disk that holds it is full. Free some space and try again.';
const NOBODY = 65_534;

describe('a full disk', () => {
  it('ends a reply and refuses a message in plain words, and loses nothing once there is room', async ({
    skip,
  }) => {
    const disk = smallDisk(8);
    skip(!disk, NO_MOUNT);
    const services = await testServices(disk.folder);
    const { chats, model } = services;
    const chatId = chats.start('Go on', model, ENDLESS);
    await eventually(() => textOf(lastMessage(services, chatId).parts));
    disk.fill();
    const reply = await finishedReply(services, chatId);
    expect(reply).toMatchObject({ status: 'failed', error: expect.stringContaining(FULL_DISK) });
    expect(() => chats.start('Another', model, SHORT)).toThrow(FULL_DISK);

    disk.free();
    const next = await finishedReply(services, chats.start('Another', model, SHORT));
    expect(next.status).toBe('length');
    await services.close();
    const reopened = openHome(disk.folder);
    expect(reopened.chats.list.value).toHaveLength(2);
    expect(textOf(lastMessage(reopened, chatId).parts)).toBe(textOf(reply.parts));
  });

  it('ends an import of chats, which says how far it got', async ({ skip }) => {
    const disk = smallDisk(1);
    skip(!disk, NO_MOUNT);
    const file = join(temporaryHome(), 'conversations.json');
    writeFileSync(file, chatGptExport(100, 20));
    const { chats, chatFiles } = openHome(disk.folder);
    const { added, problems } = await chatFiles.import(await sourcesAt([file]));
    expect(problems).toEqual([expect.stringMatching(`imported only in part .*${FULL_DISK}`)]);
    expect(chats.list.value).toHaveLength(added);
  });

  it('is named in one line at the start, and is not taken for damage', async ({ skip }) => {
    const disk = smallDisk();
    skip(!disk, NO_MOUNT);
    const home = fixtureHome(7, disk.folder);
    disk.fill();
    const { code, stderr } = await gesso(['preset', 'list'], { home });
    expect([code, stderr]).toEqual([1, `gesso: Cannot open ${join(home, 'gesso.db')}: ${FULL_DISK}\n`]);
    disk.free();
    expect(await contentsOf(openHome(home))).toMatchObject(expectedContents(7));
  });

  it.for([11, 'the present one'])('does not stop an export, in format %s', async (format, { skip }) => {
    const disk = smallDisk();
    skip(!disk, NO_MOUNT);
    const home = fixtureHome(11, disk.folder);
    if (format !== 11) await openHome(home).close();
    disk.fill();
    const { code, stdout } = await gesso(['chat', 'export', '--all'], { home });
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toHaveLength(expectedContents(11).chats.length);
    disk.free();
    expect(await contentsOf(openHome(home))).toMatchObject(expectedContents(11));
  });

  /** Returns the path of the model's file. */
  function addLargeModel(home: string, format?: number) {
    const file = join(home, 'models', 'acme', 'large', 'large.gguf');
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, Buffer.alloc(4 << 20));
    openDatabase(join(home, 'gesso.db'), MIGRATIONS.slice(0, format))
      .exec(
        `INSERT INTO models (name, path, managed, bytes, architecture, family, parameters, quantization, added_at)
         VALUES ('large', 'acme/large/large.gguf', 1, ${4 << 20}, 'llama', 'autoregressive', 1, 'F32', 1)`,
      )
      .close();
    return file;
  }

  it.for(['alone', 'beside the app', 'before an upgrade'])(
    'is freed by gesso rm, %s',
    async (when, { skip }) => {
      const disk = smallDisk(8);
      skip(!disk, NO_MOUNT);
      const home = disk.folder;
      const file = addLargeModel(home, when === 'before an upgrade' ? 11 : undefined);
      if (when === 'beside the app') openHome(home);
      disk.fill();
      expect((await gesso(['models'], { home })).stdout).toContain('large');
      const { code, stdout, stderr } = await gesso(['rm', 'large'], { home });
      expect([code, stdout], stderr).toEqual([0, expect.stringContaining('Removed large')]);
      expect([existsSync(file), openHome(home).library.models.value]).toEqual([false, []]);
    },
  );

  it('is freed by emptying the Trash', async ({ skip }) => {
    const disk = smallDisk(8);
    skip(!disk, NO_MOUNT);
    const home = disk.folder;
    const file = addLargeModel(home);
    const { trash, presets, close } = openHome(home);
    await trash.remove({ kind: 'model', id: 'large' });
    await trash.remove({ kind: 'preset', id: presets.create({ name: 'Old' }).id });
    await close();
    disk.fill();
    expect((await gesso(['trash'], { home })).stdout).toContain('large');
    const { code, stdout, stderr } = await gesso(['trash', 'erase', '--all'], { home });
    expect([code, stdout], stderr).toEqual([0, 'Erased 2 items, which held 4.2 MB.\n']);
    expect([existsSync(file), openHome(home).trash.list.value]).toEqual([false, []]);
  });

  it('with no room for the backup leaves the file in its old format', ({ skip }) => {
    const disk = smallDisk(3);
    skip(!disk, NO_MOUNT);
    const path = join(disk.folder, 'gesso.db');
    openDatabase(path).exec('CREATE TABLE large AS SELECT randomblob(1000000)').close();
    copyFileSync(path, join(disk.folder, 'ballast'));
    const before = snapshot(disk.folder);
    expect(() => openDatabase(path, [...MIGRATIONS, 'DROP TABLE large'])).toThrow(FULL_DISK);
    expect(snapshot(disk.folder).database).toBe(before.database);
    expect(readdirSync(join(disk.folder, 'backups'))).toEqual([]);
  });

  it('costs the log its file, which is said once', ({ skip }) => {
    const disk = smallDisk();
    skip(!disk, NO_MOUNT);
    disk.fill();
    const script = `
      const { Log } = require(${JSON.stringify(join(import.meta.dirname, '../../main/activity/log.ts'))});
      const log = new Log({ file: ${JSON.stringify(join(disk.folder, 'log'))}, echo: ({ text }) => console.log(text) });
      log.info('One');
      log.info('Two');`;
    expect(execFileSync(NODE_PATH, ['-e', script], { encoding: 'utf8' })).toBe(
      'One\nThe log file cannot be written. Check that its disk has room.\nTwo\n',
    );
  });
});

it.for([
  ['folder', '', /^Cannot write to the data folder .*Set GESSO_HOME/],
  ['database', 'gesso.db', /^Cannot (open|use) .*gesso\.db: it is readonly.*set GESSO_HOME/],
] as const)('a read-only %s is named, and left as it is', ([, name, message], { skip }) => {
  skip(process.platform === 'win32', NO_POSIX);
  const home = fixtureHome(7);
  if (process.getuid() === 0)
    for (const file of ['', 'gesso.db']) chownSync(join(home, file), NOBODY, NOBODY);
  chmodSync(join(home, name), name === '' ? 0o500 : 0o400);
  onTestFinished(() => chmodSync(home, 0o700));
  const before = snapshot(home);
  const script = join(import.meta.dirname, 'support', 'unprivileged.ts');
  expect(execFileSync(NODE_PATH, [script, home, String(NOBODY)], { encoding: 'utf8' })).toMatch(message);
  expect(snapshot(home).database).toBe(before.database);
});

it('the command line works beside the app, in a folder whose name is not ASCII', async () => {
  const home = join(temporaryHome(), 'Données d’Åsa 日本語 😀 [100%] #1');
  mkdirSync(home);
  const app = openHome(fixtureHome(7, home));
  const path = join(home, 'モデル é.gguf');
  copyFileSync(await roomyModel(), path);
  const { name } = await app.library.resolve(path);

  const file = join(home, 'écrits.json');
  writeFileSync(file, chatGptExport(20, 4));

  const commands = Promise.all([
    gesso(['run', '-m', name, '--temperature', '0', '--max-tokens', '12', 'Hi'], { home }),
    gesso(['chat', 'import', file], { home }),
  ]);
  const chatId = app.chats.start('Hi', name, { ...SHORT, preset: null });
  let running = true;
  let renames = 0;
  void commands.finally(() => (running = false));
  const content = textOf((await finishedReply(app, chatId)).parts);
  await eventually(() => (app.chats.rename(chatId, `Title ${++renames}`), !running));

  const [run, imported] = await commands;
  expect([run.code, imported.code, run.stdout]).toEqual([0, 0, `${content}\n`]);
  expect(app.chats.list.value).toHaveLength(expectedContents(7).chats.length + 21);
  await app.close();
  expect(openHome(home).chats.get(chatId)).toMatchObject({
    title: `Title ${renames}`,
    messages: [{}, { parts: textParts(content) }],
  });
});

it('an idle app shows what another process has written', async () => {
  const home = fixtureHome(7);
  const [app, other] = [openHome(home), openHome(home)];
  other.chats.rename(other.chats.list.value[0].id, 'From elsewhere');
  await expect.poll(() => app.chats.list.value[0].title, { timeout: 60_000 }).toBe('From elsewhere');
});
