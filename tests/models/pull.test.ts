import { existsSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkpointFiles, filesIn, GGUF, ggufWith, HALF, holds, setUp, splitGguf } from './fixtures.ts';

const LARGER = await ggufWith({ 'general.description': 'x'.repeat(1000) });

test('pulls the best quantisation, with progress, and removes it again', async () => {
  const { hub, library, resolve, progress, folder } = await setUp();
  const others = { 'README.md': '', LICENSE: '', 'Tiny-Q4_0.gguf': GGUF };
  hub.publish('acme/Tiny-GGUF', { ...others, 'Tiny-Q8_0.gguf': LARGER });
  const model = await resolve('hf:acme/Tiny-GGUF');

  expect(model).toMatchObject({
    name: 'tiny',
    source: 'hf:acme/Tiny-GGUF:Q8_0',
    managed: true,
    problem: null,
  });
  expect(holds(model.path, LARGER)).toBe(true);
  expect(filesIn(folder)).toEqual(['Tiny-Q8_0.gguf']);
  const counts = progress.map(({ completed }) => completed);
  expect(counts).toEqual(counts.toSorted((one, other) => one - other));
  const total = LARGER.length;
  expect(progress.at(-1)).toEqual({
    title: 'Tiny-GGUF',
    phase: 'downloading',
    completed: total,
    total,
    notes: [],
  });

  await library.remove('tiny');
  expect(existsSync(join(folder, 'acme'))).toBe(false);
});

test('what is in the library resolves with no request, however it is spelt', async () => {
  const { hub, library, reopen } = await setUp();
  hub.publish('acme/Tiny', { 'Tiny-Q4_0.gguf': GGUF, 'Tiny-Q8_0.gguf': LARGER });
  const model = await library.resolve('hf:acme/Tiny:Q4_0');
  hub.requests.length = 0;
  const address = 'https://huggingface.co/acme/Tiny/blob/main/Tiny-Q4_0.gguf';
  for (const reference of ['hf:acme/Tiny', 'ACME/tiny:q4_0', address, model.path]) {
    expect(await reopen().resolve(reference)).toEqual(model);
  }
  expect(hub.requests).toEqual([]);
  expect((await library.resolve('hf:acme/Tiny:Q8_0')).name).toBe('tiny-q8_0');
});

test.each([
  ['deleted', (path: string) => rmSync(path)],
  ['cut', (path: string) => truncateSync(path, HALF)],
])('pulling again mends a model that has been %s', async (_, damage) => {
  const { hub, library } = await setUp();
  hub.publish('acme/tiny', { 'tiny-Q8_0.gguf': GGUF });
  const model = await library.resolve('hf:acme/tiny');
  damage(model.path);
  expect(() => library.get('tiny')).toThrow('Download it again from hf:acme/tiny:Q8_0');
  expect(await library.resolve('hf:acme/tiny')).toEqual(model);
  expect(holds(model.path, GGUF)).toBe(true);
});

test('keeps revisions apart', async () => {
  const { hub, library } = await setUp();
  const first = hub.publish('acme/tiny', { 'tiny.gguf': GGUF });
  hub.publish('acme/tiny', { 'tiny.gguf': LARGER });
  hub.publish('acme/tiny', { 'tiny.gguf': GGUF }, { branch: 'refs/pr/1' });
  const models = [];
  for (const suffix of [`@${first}`, '', '@refs/pr/1'])
    models.push(await library.resolve(`hf:acme/tiny${suffix}`));
  expect(models.map(({ path }) => holds(path, GGUF))).toEqual([true, false, true]);
  await expect(library.resolve('hf:acme/tiny@v9')).rejects.toThrow(
    'acme/tiny has no such branch, tag or commit',
  );
});

describe('a split model', () => {
  test('is one entry, and all its parts go when it is removed', async () => {
    const { hub, library, folder } = await setUp();
    const parts = await splitGguf(3);
    hub.publish(
      'acme/m',
      Object.fromEntries(Object.entries(parts).map(([name, part]) => [`Q8_0/${name}`, part])),
    );
    await library.resolve('hf:acme/m:Q8_0');
    expect(library.models.value).toMatchObject([{ name: 'm', source: 'hf:acme/m:Q8_0', problem: null }]);
    expect(filesIn(folder)).toEqual(Object.keys(parts));
    await library.remove('m');
    expect(filesIn(folder)).toEqual([]);
  });

  test('is not offered until its last part is in, and keeps the finished ones', async () => {
    const { hub, library } = await setUp();
    hub.publish('acme/m', await splitGguf(2));
    hub.faults.push({}, { status: 403 });
    await expect(library.resolve('hf:acme/m')).rejects.toThrow('refused access');
    expect(library.models.value).toEqual([]);
    await library.resolve('hf:acme/m');
    const [, failed, ...later] = hub.downloads();
    expect(later).toEqual([failed]);
  });

  test('has a part that the hub lacks named before any download', async () => {
    const { hub, library } = await setUp();
    const { 'm-00002-of-00003.gguf': _, ...parts } = await splitGguf(3);
    hub.publish('acme/m', parts);
    await expect(library.resolve('hf:acme/m')).rejects.toThrow('acme/m lacks m-00002-of-00003.gguf');
    expect(hub.downloads()).toEqual([]);
  });
});

describe('before any download', () => {
  test('too little disk is an error, which counts only what is still to come', async () => {
    const { hub, reopen, stopHalfway } = await setUp();
    hub.publish('acme/tiny', { 'tiny.gguf': GGUF });
    const cramped = reopen({ freeDiskBytes: 200e6 + HALF + 1 });
    await expect(cramped.resolve('hf:acme/tiny')).rejects.toThrow(
      /needs 20\d MB of disk space, .* has 200 MB free/,
    );
    expect(hub.downloads()).toEqual([]);
    await stopHalfway('hf:acme/tiny');
    expect((await cramped.resolve('hf:acme/tiny')).name).toBe('tiny');
  });

  test('too little memory is an error, or a note if the quantisation was named', async () => {
    const { hub, resolve, progress } = await setUp({ memoryBytes: 300e6 });
    hub.publish('acme/tiny', { 'tiny-Q8_0.gguf': GGUF });
    hub.publish('acme/raw', checkpointFiles());
    const shortfall = /needs about 50\d MB of memory, and this computer has 300 MB/;
    await expect(resolve('hf:acme/tiny')).rejects.toThrow(shortfall);
    await expect(resolve('hf:acme/raw')).rejects.toThrow(shortfall);
    expect(hub.downloads()).toEqual([]);
    await resolve('hf:acme/tiny:Q8_0');
    expect(progress.find(({ phase }) => phase === 'downloading')?.notes).toEqual([
      expect.stringMatching(shortfall),
    ]);
  });

  test.each(['../../../out.gguf', '/out.gguf', 'a/../../out.gguf', '..\\out.gguf', 'C:out.gguf'])(
    'a path that would leave our folder is not offered: %s',
    async (path) => {
      const { hub, library } = await setUp();
      hub.publish('acme/tiny', { [path]: GGUF });
      await expect(library.resolve('hf:acme/tiny')).rejects.toThrow('holds no GGUF model');
      expect(hub.downloads()).toEqual([]);
    },
  );
});

test('a file that matches its hash but is no model is not kept', async () => {
  const { hub, library, folder } = await setUp();
  hub.publish('acme/tiny', { 'tiny.gguf': GGUF.subarray(0, HALF) });
  await expect(library.resolve('hf:acme/tiny')).rejects.toThrow(
    /^Gesso cannot use acme\/tiny: tiny.gguf is cut short/,
  );
  expect(filesIn(folder)).toEqual([]);
});

describe('a safetensors repository', () => {
  test.each([
    ['', 'Q8_0'],
    [':F16', 'F16'],
  ])('as hf:acme/Raw%s leaves only its %s GGUF', async (suffix, quantization) => {
    const { hub, resolve, progress, folder } = await setUp();
    hub.publish('acme/Raw', { ...checkpointFiles(), 'pytorch_model.bin': 'not needed' });
    const model = await resolve(`hf:acme/Raw${suffix}`);
    expect(model).toMatchObject({ name: 'raw', quantization, source: `hf:acme/Raw:${quantization}` });
    expect(filesIn(folder)).toEqual([`Raw-${quantization}.gguf`]);
    expect([...new Set(progress.map(({ phase }) => phase))]).toEqual([
      'resolving',
      'downloading',
      'converting',
    ]);
    expect(hub.requests.filter(({ url }) => url.endsWith('.bin'))).toEqual([]);
  });

  test('is turned down on its config, or on the quantisation, before any weights', async () => {
    const { hub, library } = await setUp();
    const config = JSON.stringify({ architectures: ['BertModel'], model_type: 'bert' });
    hub.publish('acme/bert', { ...checkpointFiles(), 'config.json': config });
    hub.publish('acme/raw', checkpointFiles());
    await expect(library.resolve('hf:acme/bert')).rejects.toThrow(/cannot use acme\/bert: .*bert/i);
    await expect(library.resolve('hf:acme/raw:Q4_K_M')).rejects.toThrow('Q8_0 or F16, but not to Q4_K_M');
    expect(hub.downloads()).toEqual([]);
  });

  test('is not downloaded again after a cancelled conversion', async () => {
    const { hub, library } = await setUp();
    hub.publish('acme/raw', checkpointFiles());
    const stop = new AbortController();
    const pulling = library.resolve('hf:acme/raw', {
      signal: stop.signal,
      onProgress: ({ phase }) => phase === 'converting' && stop.abort(),
    });
    await expect(pulling).rejects.toThrow('aborted');
    const downloads = hub.downloads().length;
    expect((await library.resolve('hf:acme/raw')).name).toBe('raw');
    expect(hub.downloads()).toHaveLength(downloads);
  });
});
