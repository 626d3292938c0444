import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { textParts } from '../../contract/parts.ts';
import { TRASH_MS } from '../../contract/trash.ts';
import { ServedModels } from '../../main/frontends/api/core/served-models.ts';
import { newPromptFile } from '../../main/engine/protocol/prompt-files.ts';
import { storeChat } from './chats/support.ts';
import * as computer from '../models/empty-computer.ts';
import { filesIn, GGUF, ggufWith, holds } from '../models/fixtures.ts';
import { inLmStudio, put } from '../models/other-apps.ts';
import { mockServer } from '../inference/remotes/mock-server.ts';
import { gesso } from '../support/home.ts';
import { startMockHub } from '../support/mock-hub.ts';

const OTHER = await ggufWith({ 'general.description': 'x'.repeat(1000) });

/** The real services, with a downloaded model that is chosen, and has a preset and a load option of its own. */
async function setUp() {
  const context = computer.setUp();
  const { library, presets, preferences } = context;
  const hub = await startMockHub();
  onTestFinished(async () => void (await hub.close()));
  vi.stubEnv('HF_ENDPOINT', hub.endpoint);
  hub.publish('acme/tiny', { 'tiny.gguf': GGUF });
  const { path } = await library.resolve('hf:acme/tiny');
  await library.changeLoad('tiny', { set: { contextLength: 777 } });
  presets.choose('tiny', 'app', presets.find('Precise').id);
  preferences.update({ model: 'tiny' });
  return { ...context, hub, path, removeTiny: () => context.trash.remove({ kind: 'model', id: 'tiny' }) };
}

const AS_IT_WAS = { model: { options: { contextLength: 777 } }, preset: { name: 'Precise' } };

describe('a model', () => {
  test('is not served from the Trash, and comes back with its settings after a restart', async () => {
    const services = await setUp();
    const thing = await services.removeTiny();
    expect(await services.names()).toEqual([]);
    const served = new ServedModels(services, () => ({ aliases: [{ name: 'gpt', model: 'tiny' }] }));
    expect(served.list()).toEqual([]);
    expect(() => services.chooseModel('tiny')).toThrow('is in the Trash');
    await services.close();

    const { trash, resolve, preferences } = services.open();
    expect(trash.list.value).toMatchObject([{ ...thing, name: 'tiny', bytes: GGUF.length }]);
    expect(trash.restore(thing)).toBe('tiny');
    expect([resolve('tiny'), preferences.current.value.model]).toMatchObject([AS_IT_WAS, 'tiny']);
    expect(() => trash.restore(thing)).toThrow('no longer in the Trash');
    await trash.erase([thing]);
    expect(holds(services.path, GGUF)).toBe(true);
  });

  test('leaves its name, but not its settings, to a newcomer, and comes back under another', async () => {
    const { trash, library, user, resolve, removeTiny } = await setUp();
    const thing = await removeTiny();
    expect((await library.resolve(put(join(user, 'tiny.gguf'), OTHER))).name).toBe('tiny');
    expect([resolve('tiny').preset, resolve('tiny').model.options]).toEqual([null, {}]);
    expect(trash.restore(thing)).toBe('tiny-2');
    expect(resolve('tiny-2')).toMatchObject(AS_IT_WAS);
  });

  test.each([
    ['downloaded again', () => 'hf:acme/tiny', OTHER],
    ['added by its path', (path: string) => path, GGUF],
  ])('that is %s keeps its file when the old entry is erased', async (_, reference, bytes) => {
    const { trash, library, hub, path, paths, removeTiny } = await setUp();
    const thing = await removeTiny();
    hub.publish('acme/tiny', { 'tiny.gguf': OTHER });
    const added = await library.resolve(reference(path));
    await trash.erase([thing]);
    expect(library.get(added.name)).toMatchObject({ name: 'tiny', path, managed: true });
    expect([holds(path, bytes), filesIn(paths.models), trash.list.value]).toEqual([true, ['tiny.gguf'], []]);
  });

  test('is erased with its files, but never with one that the user has put in their place', async () => {
    const { trash, library, path, paths, removeTiny } = await setUp();
    await trash.erase([await removeTiny()]);
    expect(existsSync(join(paths.models, 'acme'))).toBe(false);

    await library.resolve('hf:acme/tiny');
    const thing = await removeTiny();
    put(path, OTHER);
    expect((await library.resolve(path)).managed).toBe(false);
    await trash.erase([thing]);
    expect([holds(path, OTHER), trash.list.value]).toEqual([true, []]);
  });

  test('of the user’s own, or of another app’s, is restored, or erased without its file', async () => {
    const { trash, library, user, names } = computer.setUp();
    const files = [put(join(user, 'mine.gguf'), GGUF), inLmStudio(user, 'acme/theirs/theirs.gguf', GGUF)];
    await library.resolve(files[0]);
    expect(await names()).toEqual(['mine', 'theirs']);
    const removeBoth = () => Promise.all(['mine', 'theirs'].map((id) => trash.remove({ kind: 'model', id })));
    for (const thing of await removeBoth()) trash.restore(thing);
    expect(library.models.value.map(({ name }) => name)).toEqual(['mine', 'theirs']);

    await trash.erase(await removeBoth());
    expect([await names(), files.map(existsSync)]).toEqual([[], [true, true]]);

    await library.finder.showHidden();
    await trash.remove({ kind: 'model', id: 'theirs' });
    await library.finder.showHidden();
    trash.list.refresh();
    expect([await names(), trash.list.value]).toEqual([['theirs'], []]);
  });
});

describe('a remote engine', () => {
  const BOX = { kind: 'remote', id: 'box' } as const;

  async function setUpRemote() {
    const context = computer.setUp();
    const { url } = await mockServer('vllm');
    await context.remotes.add({ url, name: 'box', key: 'sk-first' });
    context.presets.choose('Big-70B@box', 'app', context.presets.find('Precise').id);
    return { ...context, url, thing: await context.trash.remove(BOX) };
  }

  test('comes back with its key and presets, under another name if its own was taken', async () => {
    const { trash, remotes, resolve, thing } = await setUpRemote();
    expect(remotes.models()).toEqual([]);
    await remotes.add({ url: (await mockServer('vllm')).url, name: 'Box', key: 'sk-second' });
    expect(trash.restore(thing)).toBe('box-2');
    expect(resolve('Big-70B@box-2')).toMatchObject({
      model: { remote: { engine: 'box-2' } },
      preset: { name: 'Precise' },
    });
    expect(resolve('Big-70B@Box').preset).toBeNull();
    expect([(await remotes.server('box-2')).key, (await remotes.server('box')).key]).toEqual([
      'sk-first',
      'sk-second',
    ]);
  });

  test('that is added again outlives the erasure of the old entry', async () => {
    const { trash, remotes, resolve, url, thing } = await setUpRemote();
    await remotes.add({ url, name: 'box', key: 'sk-second' });
    await trash.erase([thing]);
    expect([(await remotes.server('box')).key, resolve('Big-70B@box').preset?.name]).toEqual([
      'sk-second',
      'Precise',
    ]);
  });

  test('is erased with its key', async () => {
    const { trash, home, thing } = await setUpRemote();
    await trash.erase([thing]);
    expect(trash.list.value).toEqual([]);
    expect(filesHolding(home, 'sk-first')).toEqual([]);
  });
});

/** Another process reads the bytes: on POSIX, closing a file drops this one's locks on it. */
function filesHolding(folder: string, text: string) {
  const script = `const [folder, text] = process.argv.slice(1);
    const files = fs.readdirSync(folder, { recursive: true, withFileTypes: true }).filter((file) => file.isFile());
    const paths = files.map((file) => path.join(file.parentPath, file.name));
    console.log(JSON.stringify(paths.filter((file) => fs.readFileSync(file).includes(text))))`;
  return JSON.parse(execFileSync(process.execPath, ['-e', script, folder, text], { encoding: 'utf8' }));
}

test('everything is erased on time in an app that stays open, or sleeps, whichever process deleted it', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const { trash, database, chats, chatFiles, attachments, presets, paths, path, open } = await setUp();
  const [file] = await attachments.add('notes.txt', Buffer.from('Attached'));
  const { id } = storeChat(database, [{ parts: [{ type: 'file', ...file }, ...textParts('Secret')] }]);
  mkdirSync(paths.promptCache, { recursive: true });
  writeFileSync(join(paths.promptCache, newPromptFile(id)), 'Secret');
  const other = open();
  await other.trash.remove({ kind: 'chat', id });
  await other.trash.remove({ kind: 'model', id: 'tiny' });
  await other.trash.remove({ kind: 'preset', id: presets.create({ name: 'Story' }).id });
  await other.close();
  expect(await chats.search.find('secret')).toEqual([]);
  expect((await Array.fromAsync(chatFiles.exportAll())).join('')).not.toContain('Secret');

  // A computer that sleeps moves its clock, and none of its timers.
  vi.setSystemTime(Date.now() + TRASH_MS - 90_000);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(trash.list.value).toHaveLength(3);
  await vi.advanceTimersByTimeAsync(60_000);
  await trash.close();
  expect([trash.list.value, existsSync(path), readdirSync(paths.promptCache)]).toEqual([[], false, []]);
  expect(() => attachments.text(file.id)).toThrow('no longer stored');
});

test('a file that cannot be deleted keeps its model in the Trash, and nothing else', async () => {
  const { trash, presets, path, removeTiny } = await setUp();
  // No account may delete a folder as if it were a file, not even root.
  rmSync(path);
  mkdirSync(path);
  const things = [await removeTiny(), await trash.remove({ kind: 'preset', id: presets.create({}).id })];
  await expect(trash.erase(things)).rejects.toThrow('tiny could not be deleted');
  expect(trash.list.value).toMatchObject([{ name: 'tiny' }]);
});

test('the command line lists, restores and erases, and `gesso rm` frees what the Trash holds', async () => {
  const { trash, presets, home, path, removeTiny } = await setUp();
  const remove = (name: string) => trash.remove({ kind: 'preset', id: presets.create({ name }).id });
  const [first] = [await remove('Story'), await remove('Story'), await removeTiny()];
  const run = (...args: string[]) => gesso(args, { home });

  expect((await run('trash')).stdout).toMatch(/model +[\d.]+ \w+ +in 23 hours +tiny/);
  expect(await run('trash', 'erase', 'tiny', 'story')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('several things called "story"'),
  });
  expect((await run('trash', 'restore', first.id.slice(0, 8))).stdout).toBe('Restored Story.\n');
  expect(existsSync(path)).toBe(true);
  expect((await run('rm', 'tiny')).stdout).toContain('Erased tiny');
  expect(existsSync(path)).toBe(false);
  expect((await run('trash', 'erase', '--all')).stdout).toBe('Erased 1 item.\n');
  expect(presets.find('Story').id).toBe(first.id);
});
