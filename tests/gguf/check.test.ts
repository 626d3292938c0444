import { mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gguf } from '@huggingface/gguf';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkGguf } from '../../main/gguf/check.ts';
import { FULL } from '../support/full.ts';
import { randomModel } from '../support/random-model.ts';
import { checkpointFiles, fileWith, folderWith, GGUF, ggufWith, splitGguf } from '../models/fixtures.ts';

const SAMPLE = { seed: 1, numRuns: FULL ? 5000 : 300 };

const reference = await gguf(await randomModel('llama'), {
  allowLocalFile: true,
  computeParametersCount: true,
});
const [, HEADER_END] = reference.tensorInfoByteRange;

function patched(offset: number, ...bytes: number[]) {
  const copy = Buffer.from(GGUF);
  copy.set(bytes, offset);
  return copy;
}

test('sums up a model as an independent reader does', async () => {
  const path = fileWith('a.gguf', GGUF);
  expect(await checkGguf(path)).toEqual({
    path,
    obstacle: null,
    bytes: GGUF.length,
    parameters: reference.parameterCount,
    architecture: 'llama',
    family: 'autoregressive',
    title: 'random-llama',
    fileType: 0,
    trainedContextLength: 4096,
    drafting: expect.objectContaining({ kind: 'model', hasHead: false }),
  });
});

test('reads a header of several megabytes', async () => {
  const path = fileWith('a.gguf', await ggufWith({ 'general.description': 'x'.repeat(5e6) }));
  expect((await checkGguf(path)).parameters).toBe(reference.parameterCount);
});

test.each([
  ['an empty file', '', 'is empty'],
  ['text', 'hello, world', 'is not a GGUF file'],
  ['a web page', '\n<!DOCTYPE html><html>Sign in</html>', 'is a web page'],
  [
    'a Git LFS pointer',
    'version https://git-lfs.github.com/spec/v1\noid sha256:ab\n',
    'is a Git LFS pointer',
  ],
  ['the format before GGUF', 'tjgg\x03\0\0\0', 'is in the old GGML format'],
  ['a cut header', GGUF.subarray(0, 500), 'is cut short: it ends inside its header'],
  ['cut weights', GGUF.subarray(0, -2000), 'is cut short: the last 2.0 kB of'],
  ['a later version', patched(4, 4), 'is GGUF version 4'],
  ['big-endian numbers', patched(4, 0, 0, 0, 3), 'is a big-endian GGUF'],
  [
    'zeros after the counts',
    Buffer.concat([GGUF.subarray(0, 24), Buffer.alloc(9000)]),
    'has a damaged header',
  ],
  ['an absurd length', patched(24 + 6, 0x7f), 'has a damaged header'],
  [
    'an unknown tensor type',
    patched(HEADER_END - 12, 99),
    'stores output.weight in a format that Gesso cannot',
  ],
])('names the cause for %s', async (_, content, cause) => {
  const path = fileWith('a.gguf', content);
  await expect(checkGguf(path)).rejects.toThrow(`${path} ${cause}`);
});

test.each([
  [{ 'general.architecture': 'clip' }, 'is a projector'],
  [{ 'general.type': 'adapter' }, 'is a LoRA adapter'],
  [{ 'general.architecture': null }, 'names no architecture'],
])('refuses a GGUF that is no model: %o', async (metadata, cause) => {
  await expect(checkGguf(fileWith('a.gguf', await ggufWith(metadata)))).rejects.toThrow(cause);
});

test('tells safetensors, a folder and a missing file apart', async () => {
  const folder = folderWith(checkpointFiles());
  mkdirSync(join(folder, 'b.gguf'));
  await expect(checkGguf(join(folder, 'model-00001-of-00003.safetensors'))).rejects.toThrow(
    'is a safetensors file',
  );
  await expect(checkGguf(join(folder, 'b.gguf'))).rejects.toThrow('b.gguf is a folder');
  await expect(checkGguf(join(folder, 'c.gguf'))).rejects.toThrow('c.gguf does not exist');
});

test('refuses any cut of a valid file', async () => {
  const path = fileWith('a.gguf', '');
  const lengths = [
    fc.integer({ min: 1, max: HEADER_END + 64 }),
    fc.integer({ min: 1, max: GGUF.length - 1 }),
    fc.integer({ min: GGUF.length - 64, max: GGUF.length - 1 }),
  ];
  await fc.assert(
    fc.asyncProperty(fc.oneof(...lengths), async (length) => {
      writeFileSync(path, GGUF.subarray(0, length));
      await expect(checkGguf(path)).rejects.toThrow('is cut short');
    }),
    SAMPLE,
  );
});

test('whatever byte of the header is damaged, an error is still in our own words', async () => {
  const path = fileWith('a.gguf', '');
  await fc.assert(
    fc.asyncProperty(fc.nat(HEADER_END - 1), fc.nat(255), async (offset, value) => {
      writeFileSync(path, patched(offset, value));
      const verdict = await checkGguf(path).then(
        () => 'accepted',
        (error: Error) => error.message.replace(path, 'FILE'),
      );
      expect(verdict).toMatch(/^accepted$|^FILE (is|has|stores|names|holds) /);
    }),
    SAMPLE,
  );
});

describe('a split model', () => {
  const part = (number: number) => `m-0000${number}-of-00003.gguf`;

  test('is summed up whole, from any of its parts', async () => {
    const files = await splitGguf(3);
    const folder = folderWith(files);
    expect(await checkGguf(join(folder, part(2)))).toMatchObject({
      path: join(folder, part(1)),
      bytes: Buffer.concat(Object.values(files)).length,
      parameters: reference.parameterCount,
      architecture: 'llama',
    });
  });

  test('names every missing part', async () => {
    const path = fileWith(part(1), (await splitGguf(3))[part(1)]);
    await expect(checkGguf(path)).rejects.toThrow(`lacks ${part(2)}, ${part(3)}`);
  });

  test('names a part that is cut, or is another one', async () => {
    const files = await splitGguf(3);
    const folder = folderWith(files);
    truncateSync(join(folder, part(3)), 2000);
    await expect(checkGguf(join(folder, part(1)))).rejects.toThrow(`${part(3)} is cut short`);
    writeFileSync(join(folder, part(3)), files[part(2)]);
    await expect(checkGguf(join(folder, part(1)))).rejects.toThrow(`${part(3)} is not part 3`);
  });

  test('is refused under a name by which its parts cannot be found', async () => {
    const path = fileWith('renamed.gguf', (await splitGguf(3))[part(1)]);
    await expect(checkGguf(path)).rejects.toThrow('one of 3 parts, but has been renamed');
  });
});
