import { cpSync, existsSync, mkdirSync, rmSync, symlinkSync, truncateSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as computer from './empty-computer.ts';
import {
  checkpointFiles,
  filesIn,
  folderWith,
  GGUF,
  ggufWith,
  HALF,
  holds,
  setUp,
  splitGguf,
} from './fixtures.ts';
import { inLmStudio, put, stateOf } from './other-apps.ts';

const THEIRS = await ggufWith({ 'general.description': 'x'.repeat(1000) });
const SPLIT = await splitGguf(2);
const DAY_MS = 24 * 60 * 60 * 1000;

/** Makes `path` a link to `target`, in place of whatever was there. */
function link(path: string, target: string) {
  rmSync(path, { recursive: true, force: true });
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path, 'junction');
}

test.each([
  ['a GGUF', () => ({ 'tiny.gguf': GGUF }), 'tiny.gguf'],
  ['a split model', () => SPLIT, 'm-00002-of-00002.gguf'],
  ['safetensors', checkpointFiles, 'tiny-Q8_0.gguf'],
])('%s is put beside another app’s file of its name, and only it is deleted', async (_, files, name) => {
  const { hub, library, folder, resolve, notes } = await setUp();
  const shared = folderWith({ [`acme/tiny/${name}`]: THEIRS });
  link(folder, shared);
  const before = stateOf(join(shared, 'acme'));
  hub.publish('acme/tiny', files());

  const model = await resolve('hf:acme/tiny');
  expect([dirname(model.path), model.managed]).toEqual([join(folder, 'acme', 'tiny+2'), true]);
  expect(notes()).toEqual([expect.stringContaining(`${name} is not Gesso’s to replace`)]);
  await library.remove(model.name);
  expect(stateOf(join(shared, 'acme'))).toEqual(before);
});

test.each(['', 'acme'])(
  'a download is only forgotten once models/%s leads to another app’s copy',
  async (below) => {
    const { hub, library, folder } = await setUp();
    hub.publish('acme/tiny', { 'tiny.gguf': GGUF });
    const { path } = await library.resolve('hf:acme/tiny');
    const shared = folderWith({ 'acme/tiny/tiny.gguf': GGUF });
    link(join(folder, below), join(shared, below));
    utimesSync(path, new Date(), new Date(Date.now() - DAY_MS));
    const before = stateOf(shared);

    expect(await library.resolve(path)).toMatchObject({ name: 'tiny', managed: false, problem: null });
    await library.remove('tiny');
    expect(library.models.value).toEqual([]);
    expect(stateOf(shared)).toEqual(before);
  },
);

test('a download that another app has since replaced is no longer Gesso’s', async () => {
  const { hub, library, folder } = await setUp();
  link(folder, folderWith());
  hub.publish('acme/tiny', { 'tiny.gguf': GGUF });
  const { path } = await library.resolve('hf:acme/tiny');
  put(path, THEIRS);
  await library.resolve('hf:acme/tiny');
  await library.remove('tiny');
  expect(holds(path, THEIRS)).toBe(true);
});

test.each([
  ['cut in its weights', { 'tiny.gguf': GGUF }, (path: string) => truncateSync(path, HALF)],
  ['emptied', { 'tiny.gguf': GGUF }, (path: string) => truncateSync(path)],
  ['cut in one part', SPLIT, (path: string) => truncateSync(path, 100)],
  ['short of a part', SPLIT, (path: string) => rmSync(path)],
])('a download behind a link that is %s is repaired in place', async (_, files, damage) => {
  const { hub, library, folder } = await setUp();
  link(folder, folderWith());
  hub.publish('acme/tiny', files);
  const model = await library.resolve('hf:acme/tiny');
  damage(model.path);
  expect(() => library.get(model.name)).toThrow('Download it again');

  expect(await library.resolve('hf:acme/tiny')).toEqual(model);
  expect(holds(model.path, Object.values(files)[0])).toBe(true);
});

test('a smaller model that another app has put in a download’s place is left alone', async () => {
  const { hub, library, folder } = await setUp();
  link(folder, folderWith());
  hub.publish('acme/tiny', { 'tiny.gguf': THEIRS });
  const { path } = await library.resolve('hf:acme/tiny');
  put(path, GGUF);
  await library.resolve('hf:acme/tiny');
  await library.remove('tiny');
  expect(holds(path, GGUF)).toBe(true);
});

test('downloads that were moved to another drive, or fetched again there, are still Gesso’s', async () => {
  const { hub, library, folder } = await setUp();
  for (const name of ['moved', 'mended']) hub.publish(`acme/${name}`, { [`${name}.gguf`]: GGUF });
  const { path } = await library.resolve('hf:acme/mended');
  await library.resolve('hf:acme/moved');
  const drive = folderWith();
  cpSync(folder, drive, { recursive: true, preserveTimestamps: true });
  link(folder, drive);
  rmSync(path);

  vi.setSystemTime(Date.now() + DAY_MS);
  onTestFinished(() => void vi.useRealTimers());
  expect((await library.resolve('hf:acme/mended')).path).toBe(path);
  for (const name of ['moved', 'mended']) await library.remove(name);
  expect(filesIn(drive)).toEqual([]);
});

test('the models of the app that models/ leads to are found, and only hidden', async () => {
  const { user, paths, scan, removeModel } = computer.setUp();
  const path = inLmStudio(user, 'acme/tiny/tiny.gguf', GGUF);
  link(paths.models, join(user, '.lmstudio', 'models'));
  expect(await scan()).toMatchObject([{ name: 'tiny', foundIn: 'lm-studio', managed: false }]);
  await removeModel('tiny');
  expect(existsSync(path)).toBe(true);
});
