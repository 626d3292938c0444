import {
  copyFileSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import type { CacheNote } from '../../main/engine/process/jobs/snapshot.ts';
import { spansOf } from '../../main/engine/process/jobs/spans.ts';
import { PromptCache } from '../../main/engine/process/text/disk-cache/prompt-cache.ts';
import { temporaryHome } from '../support/home.ts';
import { randomModel } from '../support/random-model.ts';
import { bytes, openModel, startBatcher } from './support/batcher.ts';

const llama = vi.hoisted(() => ({ release: 'v1' }));
vi.mock(import('../../main/gguf/support.ts'), async (original) =>
  Object.defineProperty({ ...(await original()) }, 'LLAMA_RELEASE', { get: () => llama.release }),
);

const filler = (length: number, word = 'lorem ') => word.repeat(length).slice(0, length);
const turn = (text: string) => ({ prompt: `${text}>`, turnBoundary: text.length });
const CAP = 1 << 24;

function openCache(path: string, folder: string, capBytes = CAP, key = '') {
  return new PromptCache(
    { path, weights: { gpuLayers: 0 }, context: { length: 1024 } },
    { folder, capBytes, key },
  );
}

function startWithEmptyDisk(model, capBytes = CAP) {
  const notes: CacheNote[] = [];
  const tell = (note: CacheNote) => {
    if (note.type === 'wanted') started.batcher.restore(note.id, null);
    else notes.push(note);
  };
  const started = startBatcher(model, { disk: { capBytes, tell } });
  return { ...started, notes };
}

describe.each(['llama', 'gemma3', 'lfm2', 'mamba'] as const)('a conversation on %s', async (architecture) => {
  const model = await openModel(architecture);
  const path = await randomModel(architecture);
  const start = () => {
    const notes: CacheNote[] = [];
    return { notes, ...startBatcher(model, { disk: { capBytes: CAP, tell: (note) => notes.push(note) } }) };
  };

  test.each([
    ['goes on from its reply', (reply: string) => `>${reply} and more`, 408],
    ['goes back to its last turn', () => ' and more', 400],
  ])('comes back from the disk and %s, while another request runs', async (_, next, reused) => {
    const folder = temporaryHome();
    const before = startWithEmptyDisk(model);
    const request = turn(filler(400) + next(before.ask(turn(filler(400))).text));
    await openCache(path, folder).write(before.batcher.nextSnapshot(false));
    expect(before.batcher.nextSnapshot(true)).toBeNull();
    const expected = startBatcher(model).ask(request).text;

    const cache = openCache(path, folder);
    const { submit, finish, replyTo, batcher, notes } = start();
    const [other, id] = [submit({ prompt: 'Hello' }), submit(request)];
    finish();
    expect(replyTo(other).tokens).toHaveLength(8);
    expect(notes).toMatchObject([{ type: 'wanted', id }]);
    batcher.restore(id, await cache.read(notes[0].prompt, notes[0].least));
    finish();
    expect(replyTo(id)).toMatchObject({ reused, text: expected, counts: { 'prompt.cache.restored': 1 } });
  });

  test('is read again, and says so, if llama.cpp refuses its state', () => {
    const request = turn(filler(400));
    const before = startWithEmptyDisk(model);
    const expected = before.ask(request).text;
    const snapshot = before.batcher.nextSnapshot(false);
    const { submit, finish, replyTo, batcher } = start();
    const id = submit(request);
    finish();
    batcher.restore(id, { ...snapshot, state: snapshot.state.slice(0, -8) });
    finish();
    expect(replyTo(id)).toMatchObject({ reused: 0, text: expected, counts: { 'prompt.cache.refused': 1 } });
  });
});

test('a conversation whose file finds no room still shares its prefix with a reply under way', async () => {
  const model = await openModel('llama');
  const request = turn(filler(600) + filler(150, 'b '));
  const before = startWithEmptyDisk(model);
  const expected = before.ask(request).text;
  const snapshot = before.batcher.nextSnapshot(false);

  const { submit, step, finish, replyTo, batcher } = startBatcher(model, {
    disk: { capBytes: CAP, tell: () => undefined },
  });
  const running = submit({ ...turn(filler(600)), settings: { max_tokens: 40 } });
  step();
  batcher.restore(running, null);
  step(20);
  const id = submit(request);
  step();
  batcher.restore(id, snapshot);
  finish();
  expect(replyTo(id)).toMatchObject({ reused: 600, text: expected, counts: { 'prompt.cache.refused': 1 } });
});

test('a conversation that is pushed out of the context goes to the disk first', async () => {
  const { ask, notes } = startWithEmptyDisk(await openModel('llama'));
  ask(turn(filler(600, 'a ')));
  expect(notes).toEqual([]);
  ask(turn(filler(600, 'b ')));
  expect(notes.map(({ snapshot }) => Buffer.from([...snapshot.tokens.subarray(0, 600)]).toString())).toEqual([
    filler(600, 'a '),
  ]);
});

test('a conversation that is larger than the cap is not copied, and that is told', async () => {
  const { ask, notes, batcher } = startWithEmptyDisk(await openModel('llama'), 1000);
  ask(turn(filler(300)));
  expect(batcher.nextSnapshot(true)).toBeNull();
  expect(notes).toEqual([{ type: 'oversized' }]);
});

describe('the folder', async () => {
  const path = await randomModel('llama');
  const snapshotOf = (text: string) => ({
    tokens: bytes(`${text}>reply`),
    media: [],
    turnBoundary: text.length,
    state: new Uint8Array(10_000).fill(7),
    checkpoints: null,
  });
  const [first, second, third] = ['a ', 'b ', 'c '].map((word) => filler(300, word));
  const holds = async (cache: PromptCache, text: string) =>
    (await cache.read(spansOf(bytes(`${text} more`)), 128))?.turnBoundary ?? 0;
  const age = (folder: string, days: number) => {
    const then = new Date(Date.now() - days * 86_400_000);
    for (const name of readdirSync(folder)) utimesSync(join(folder, name), then, then);
  };

  test('stays under its cap, by dropping what was used longest ago', async () => {
    const folder = temporaryHome();
    const cache = openCache(path, folder, 25_000);
    for (const text of [first, second]) await cache.write(snapshotOf(text));
    age(folder, 1);
    await holds(cache, first);
    await cache.write(snapshotOf(third));
    expect(await Promise.all([first, second, third].map((text) => holds(cache, text)))).toEqual([
      300, 0, 300,
    ]);
    expect(readdirSync(folder)).toHaveLength(2);
  });

  test('lets a model’s small cap push out its own files, and no other model’s', async () => {
    const folder = temporaryHome();
    const otherPath = await randomModel('gemma3');
    const large = openCache(path, folder, 40_000);
    for (const text of [first, second]) await large.write(snapshotOf(text));
    const small = openCache(otherPath, folder, 15_000);
    for (const text of [first, second, third]) {
      age(folder, 1);
      await holds(large, first);
      await holds(large, second);
      await small.write(snapshotOf(text));
    }
    const reopened = [openCache(path, folder, 40_000), openCache(otherPath, folder, 15_000)];
    const held = reopened.flatMap((cache) => [first, second, third].map((text) => holds(cache, text)));
    expect(await Promise.all(held)).toEqual([300, 300, 0, 0, 0, 300]);

    // Together they keep to the larger cap.
    await large.write(snapshotOf(third));
    expect(readdirSync(folder)).toHaveLength(3);
  });

  test('keeps no more than one context in memory while it writes, and says so', async () => {
    const folder = temporaryHome();
    const cache = openCache(path, folder);
    await Promise.all(['a ', 'b ', 'c '].map((word) => cache.write(snapshotOf(filler(500, word)))));
    expect(readdirSync(folder)).toHaveLength(2);
    expect(cache.takeOutcomes()).toMatchObject([{ kind: 'prompt.cache.behind', count: 1 }]);
  });

  test('serves a conversation about one picture, and not about another', async () => {
    const folder = temporaryHome();
    const about = (hash: string, text: string) => spansOf({ hash, cells: 200, positions: 20 }, bytes(text));
    await openCache(path, folder).write({ ...snapshotOf(''), ...about('cat', 'What is it?') });
    const cache = openCache(path, folder);
    expect(await cache.read(about('cat', 'Who?'), 128)).toMatchObject(about('cat', 'What is it?'));
    expect(await cache.read(about('dog', 'What is it?'), 128)).toBeNull();
  });

  test('serves a conversation that is still being written', async () => {
    const cache = openCache(path, temporaryHome());
    void cache.write(snapshotOf(first));
    expect(await holds(cache, first)).toBe(300);
  });

  test('holds one file for a conversation, which only its owner may read', async ({ skip }) => {
    skip(process.platform === 'win32', 'This needs POSIX file modes.');
    const folder = temporaryHome();
    const cache = openCache(path, folder);
    for (const text of [first, first + second]) await cache.write(snapshotOf(text));
    expect(await holds(cache, first + second)).toBe(600);
    expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o077)).toEqual([0]);
  });

  test.each([
    ['cut short', (file: Buffer) => file.subarray(0, -1), /cut short/],
    ['empty', () => '', /cut short/],
    ['changed in its header', (file: Buffer) => file.with(40, file[40] ^ 1), /checksum/],
    ['changed in its state', (file: Buffer) => file.with(-5, 8), /checksum/],
    ['of another format', () => 'Something else altogether', /another format/],
  ])('drops a file that is %s, and says so', async (_, damage, cause) => {
    const folder = temporaryHome();
    await openCache(path, folder).write(snapshotOf(first));
    const file = join(folder, readdirSync(folder)[0]);
    writeFileSync(file, damage(readFileSync(file)));
    const cache = openCache(path, folder);
    expect(await holds(cache, first)).toBe(0);
    expect(cache.takeOutcomes()).toMatchObject([
      { kind: 'prompt.cache.damaged', message: expect.stringMatching(cause) },
    ]);
    expect(readdirSync(folder)).toEqual([]);
  });

  test('leaves a stranger’s file alone, and says so', async () => {
    const folder = temporaryHome();
    writeFileSync(join(folder, 'notes.kv'), filler(50_000));
    const cache = openCache(path, folder, 25_000);
    await cache.write(snapshotOf(first));
    expect(readdirSync(folder)).toHaveLength(2);
    expect(cache.takeOutcomes()).toMatchObject([
      { kind: 'prompt.cache.foreign', message: expect.stringContaining('notes.kv') },
    ]);
  });

  test('serves no other model, nor a model that has changed, and forgets one that is gone', async () => {
    const folder = temporaryHome();
    const copy = join(temporaryHome(), 'copy.gguf');
    copyFileSync(path, copy);
    await openCache(copy, folder).write(snapshotOf(first));
    expect(await holds(openCache(path, folder), first)).toBe(0);
    expect(await holds(openCache(copy, folder), first)).toBe(300);
    utimesSync(copy, 1, 1);
    expect(await holds(openCache(copy, folder), first)).toBe(0);
    rmSync(copy);
    await holds(openCache(path, folder), first);
    expect(readdirSync(folder)).toEqual([]);
  });

  test('serves nothing that another release of llama.cpp saved', async () => {
    const folder = temporaryHome();
    await openCache(path, folder).write(snapshotOf(first));
    expect(await holds(openCache(path, folder), first)).toBe(300);
    llama.release = 'v2';
    expect(await holds(openCache(path, folder), first)).toBe(0);
  });

  test('forgets what has not been used for a month', async () => {
    const folder = temporaryHome();
    await openCache(path, folder).write(snapshotOf(first));
    age(folder, 31);
    expect(await holds(openCache(path, folder), first)).toBe(0);
    expect(readdirSync(folder)).toEqual([]);
  });

  test('is a warning, and no failure, when it cannot be written', async () => {
    const file = join(temporaryHome(), 'file');
    writeFileSync(file, '');
    const cache = openCache(path, join(file, 'cache'));
    await cache.write(snapshotOf(first));
    expect(cache.takeOutcomes()).toMatchObject([{ kind: 'prompt.cache.failed', level: 'warning' }]);
  });
});
