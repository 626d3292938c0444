import { globSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { filesIn, folderWith, GGUF, holds, setUp, splitGguf } from './fixtures.ts';
import { inOllama, ollamaStore, put } from './other-apps.ts';

test('removal deletes every part that Gesso wrote, and leaves the projector that the user put there', async () => {
  const { hub, library, folder } = await setUp();
  hub.publish('acme/tiny', await splitGguf(2));
  const { name, path } = await library.resolve('hf:acme/tiny');
  put(join(dirname(path), 'mmproj-F16.gguf'), 'theirs');
  await library.remove(name);
  expect(filesIn(folder)).toEqual(['mmproj-F16.gguf']);
});

test('removal leaves a download that one of Ollama’s tags links to', async () => {
  const { hub, library } = await setUp();
  hub.publish('acme/tiny', { 'tiny.gguf': GGUF });
  const { name, path } = await library.resolve('hf:acme/tiny');
  const user = folderWith();
  inOllama(user, 'library/linked/latest', { model: GGUF });
  const [blob] = globSync(join(ollamaStore(user), 'blobs', '*')).filter((file) => holds(file, GGUF));
  rmSync(blob);
  symlinkSync(path, blob);
  await library.finder.addFolder(ollamaStore(user));

  await library.remove(name);
  expect(holds(library.get('linked').path, GGUF)).toBe(true);
  expect(library.models.value).toHaveLength(1);
});
