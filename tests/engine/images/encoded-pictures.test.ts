import { existsSync, readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Provenance } from '../../../main/engine/process/jobs/queue.ts';
import { PromptCache } from '../../../main/engine/process/text/disk-cache/prompt-cache.ts';
import { EncodedPictures } from '../../../main/engine/process/text/pictures/encoded-pictures.ts';
import { forgetPrompts, ownerOf } from '../../../main/engine/protocol/prompt-files.ts';
import { temporaryHome } from '../../support/home.ts';
import { randomModel } from '../../support/random-model.ts';

const path = await randomModel('llama');
const rowsOf = (key: string) => new Float32Array(256).fill(key.charCodeAt(0));

/** As one engine process has them. */
function open(folder: string, { keepsApi = false, mostBytes = 1e6 } = {}) {
  const setup = { path, weights: { gpuLayers: 0 }, context: { length: 1024 } };
  const disk = new PromptCache(setup, { folder, capBytes: 1e6, key: '', keepsApi });
  const pictures = new EncodedPictures(disk, mostBytes);
  async function sourceOf(key: string, request: Provenance = {}) {
    const { rows, source } = await pictures.get(key, request, async () => rowsOf(key));
    await disk.settled;
    expect(rows).toEqual(rowsOf(key));
    return source;
  }
  return { disk, pictures, sourceOf, files: () => (existsSync(folder) ? readdirSync(folder) : []) };
}

test('a picture is encoded once: for requests that come together, after memory has dropped it, and after a restart', async () => {
  const folder = temporaryHome();
  const { sourceOf, files } = open(folder, { mostBytes: rowsOf('a').byteLength });
  expect(await Promise.all([sourceOf('a'), sourceOf('a')])).toEqual(['encoder', 'memory']);
  expect([await sourceOf('b'), await sourceOf('b'), await sourceOf('a')]).toEqual([
    'encoder',
    'memory',
    'disk',
  ]);
  expect(await open(folder).sourceOf('b')).toBe('disk');
  expect(files()).toHaveLength(2);
});

test("the API learns nothing of the app's pictures, and its own reach the disk only by the user's leave", async () => {
  const folder = temporaryHome();
  const { sourceOf, files } = open(folder);
  await sourceOf('a');
  expect(await sourceOf('a', { origin: 'api' })).toBe('encoder');
  expect(files()).toHaveLength(1);
  expect(await open(folder, { keepsApi: true }).sourceOf('a', { origin: 'api' })).toBe('encoder');
  expect(await open(folder, { keepsApi: true }).sourceOf('a', { origin: 'api' })).toBe('disk');
  expect(await open(folder).sourceOf('a', { origin: 'api' })).toBe('encoder');
});

test("an ephemeral request's picture stays off the disk until a chat shows it", async () => {
  const { sourceOf, files } = open(temporaryHome());
  await sourceOf('a', { ephemeral: true });
  expect(files()).toEqual([]);
  expect(await sourceOf('a', { owner: 'chat' })).toBe('memory');
  expect(files().map(ownerOf)).toEqual(['chat']);
});

test("erasing a chat takes its pictures, even one that is being encoded, and leaves another chat's copy", async () => {
  const folder = temporaryHome();
  const { disk, pictures, sourceOf, files } = open(folder);
  await sourceOf('shared', { owner: 'erased' });
  await sourceOf('shared', { owner: 'kept' });
  await sourceOf('own', { owner: 'erased' });
  await pictures.get('late', { owner: 'erased' }, async () => {
    pictures.forget(['erased']);
    forgetPrompts(folder, (owner) => owner === 'erased');
    return rowsOf('late');
  });
  await disk.settled;
  expect(files().map(ownerOf)).toEqual(['kept']);
  expect([await sourceOf('shared'), await sourceOf('own'), await sourceOf('late')]).toEqual([
    'disk',
    'encoder',
    'encoder',
  ]);
});

test('a damaged file is reported, and a failed encoding holds up no other', async () => {
  const folder = temporaryHome();
  const { disk, pictures, sourceOf, files } = open(folder, { mostBytes: 0 });
  await sourceOf('a');
  truncateSync(join(folder, files()[0]), 600);
  await expect(pictures.get('b', {}, () => Promise.reject(new Error('Cancelled')))).rejects.toThrow(
    'Cancelled',
  );
  expect(await sourceOf('a')).toBe('encoder');
  expect(disk.takeOutcomes()).toMatchObject([{ kind: 'prompt.cache.damaged' }]);
});
