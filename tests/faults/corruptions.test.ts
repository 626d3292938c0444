import { createHash } from 'node:crypto';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { textOf } from '../../contract/parts.ts';
import { FULL } from '../support/full.ts';
import { PAGE_SIZE } from './support/broken-homes.ts';
import { openHome } from './support/fixtures.ts';
import { chatsIn, history } from './support/history.ts';

type History = ReturnType<typeof history>;
type Page = History['pages'][number];

const noise = (seed: string, length: number) =>
  createHash('shake256', { outputLength: length }).update(seed).digest();

/** Which pages a corruption is aimed at. */
const TARGETS: Record<string, (page: Page) => boolean> = {
  'the first page': ({ number }) => number === 1,
  'an interior page': ({ name, type }) => ['chats', 'messages'].includes(name) && type === 'internal',
  'a page of messages': ({ name, type }) => name === 'messages' && type === 'leaf',
  'an overflow page': ({ name, type }) => name === 'messages' && type === 'overflow',
  'a page of chats': ({ name, type }) => name === 'chats' && type === 'leaf',
  'the schema': ({ name }) => name === 'sqlite_schema',
  'an index': ({ name }) => /autoindex|_by_/.test(name),
  'the search index or a free page': ({ name }) => /^search_|freelist/.test(name),
  'any page': () => true,
};

/** Each spoils `bytes` at `at`, the start of a page, and returns the stretches that it touched. */
const HARMS: Record<string, (bytes: Buffer, at: number, seed: string) => [number, number][]> = {
  zeroed: (bytes, at) => (bytes.fill(0, at, at + PAGE_SIZE), [[at, at + PAGE_SIZE]]),
  scrambled: (bytes, at, seed) => (noise(seed, PAGE_SIZE).copy(bytes, at), [[at, at + PAGE_SIZE]]),
  'cut off': (bytes, at, seed) => [[at + (noise(seed, 2).readUInt16BE() % PAGE_SIZE), Infinity]],
  'scrambled in its first sector': (bytes, at, seed) => (noise(seed, 512).copy(bytes, at), [[at, at + 512]]),
  'zeroed with its neighbours': (bytes, at) => {
    const end = Math.min(at + 16 * PAGE_SIZE, bytes.length);
    return (bytes.fill(0, at, end), [[at, end]]);
  },
  'replaced by another page': (bytes, at, seed) => {
    const from = (noise(seed, 4).readUInt32BE() % (bytes.length / PAGE_SIZE)) * PAGE_SIZE;
    return (bytes.copy(bytes, at, from, from + PAGE_SIZE), [[at, at + PAGE_SIZE]]);
  },
  'scrambled with nine others': (bytes, at, seed) =>
    Array.from({ length: 10 }, (_, index) => {
      const page = noise(seed + index, 4).readUInt32BE() % (bytes.length / PAGE_SIZE);
      return HARMS.scrambled(bytes, index === 0 ? at : page * PAGE_SIZE, seed + index)[0];
    }),
};

const FORMATS = [undefined, undefined, 11, undefined, 7];
const cycle = <T>(items: T[], index: number) => items[index % items.length];
const cases = Array.from({ length: FULL ? 200 : 9 }, (_, seed) => ({
  seed,
  target: cycle(Object.keys(TARGETS), seed),
  harm: cycle(Object.keys(HARMS), seed),
  format: cycle(FORMATS, seed),
}));

let histories: Map<number | undefined, History>;
beforeAll(() => {
  histories = new Map([...new Set(FORMATS)].map((format) => [format, history(1000, format)]));
});

it.each(cases)(
  '$seed: with $target $harm and no backup, every chat whose pages are intact is kept',
  async (one) => {
    const { chats, pages, copy } = histories.get(one.format);
    const home = copy();
    const path = join(home, 'gesso.db');
    const targets = pages.filter(TARGETS[one.target]);
    const { number } = cycle(targets, noise(`page ${one.seed}`, 4).readUInt32BE());
    const bytes = readFileSync(path);
    const stretches = HARMS[one.harm](bytes, (number - 1) * PAGE_SIZE, `harm ${one.seed}`);
    writeFileSync(path, bytes.subarray(0, stretches.find(([, end]) => end === Infinity)?.[0]));
    const isHit = (page: Page) =>
      stretches.some(
        ([start, end]) => start < page.number * PAGE_SIZE && end > (page.number - 1) * PAGE_SIZE,
      );
    const hit = new Set(pages.filter(isHit).flatMap((page) => page.chats));

    const services = openHome(home);
    const { database, store } = services;
    const found = chatsIn(database);
    const changed = [...chats.keys()].filter(
      (id) => JSON.stringify(found.get(id)) !== JSON.stringify(chats.get(id)),
    );
    expect(changed.filter((id) => !hit.has(id))).toEqual([]);
    expect([...found.keys()].filter((id) => !chats.has(id))).toEqual([]);
    if (changed.length > 0)
      expect(store.notice.value.message).toMatch(/Missing|Cut short|hides|began a new one/);
    for (const id of changed.filter((other) => found.has(other)))
      expect(services.chats.get(id).messages.map(({ parts }) => textOf(parts))).toEqual(found.get(id).texts);
    expect(database.pragma('integrity_check', { simple: true })).toBe('ok');
    expect(database.pragma('foreign_key_check')).toEqual([]);
    await services.close();
    rmSync(home, { recursive: true });
  },
);
