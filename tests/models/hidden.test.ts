import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from './empty-computer.ts';
import { GGUF } from './fixtures.ts';
import { put } from './other-apps.ts';

/** A model with settings of its own, on a drive, hidden. */
async function setUpHidden() {
  const context = setUp();
  const { user, library, presets, removeModel } = context;
  const drive = join(user, 'drive');
  const path = put(join(drive, 'kept.gguf'), GGUF);
  await library.finder.addFolder(drive);
  await library.changeLoad('kept', { set: { contextLength: 777 } });
  presets.choose('kept', 'app', presets.find('Precise').id);
  await removeModel('Kept');
  return { ...context, drive, path };
}

test('a hidden model has its name, load settings and preset when it is shown again', async () => {
  const { open, drive, path, library, removeModel } = await setUpHidden();
  expect(library.models.value).toEqual([]);
  await expect(library.resolve('kept')).rejects.toThrow(`${path} is hidden. Show it again`);
  await removeModel('kept');

  const later = open();
  put(join(drive, 'copy', 'kept.gguf'), GGUF);
  expect(await later.names()).toEqual(['kept-f32']);
  expect(later.resolve('kept-f32').preset).toBeNull();
  await later.library.finder.showHidden();
  expect(later.resolve('kept')).toMatchObject({
    model: { files: { weights: [path] }, options: { contextLength: 777 } },
    preset: { name: 'Precise' },
  });
});

test('an unplugged drive brings back neither a hidden model nor a deleted one', async () => {
  const { drive, names } = await setUpHidden();
  const deleted = put(join(drive, 'deleted.gguf'), GGUF);
  expect(await names()).toEqual(['deleted']);
  rmSync(deleted);
  expect(await names()).toEqual([]);
  renameSync(drive, `${drive}-unplugged`);
  expect(await names()).toEqual([]);
});

test('a model that was deleted while it was hidden says so', async () => {
  const { library, path } = await setUpHidden();
  rmSync(path);
  await library.finder.showHidden();
  expect(() => library.get('kept')).toThrow(`${path} has been moved or deleted.`);
});
