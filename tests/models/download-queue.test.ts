import { readdirSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Transfer } from '../../contract/transfers.ts';
import { readHubSettings } from '../../main/models/hub/settings.ts';
import { ModelLibrary } from '../../main/models/library/library.ts';
import { Transfers } from '../../main/models/library/transfers.ts';
import { SpeedMeter } from '../../main/models/progress.ts';
import { openDatabase } from '../../main/store/format/open.ts';
import { eventually } from '../support/services.ts';
import { filesIn, GGUF, HALF, holds, setUp } from './fixtures.ts';

const FROM_HALF = `bytes=${HALF}-`;

/** The transfers of one process. `openWindow` is what a page does first. */
function processOn(library: ModelLibrary) {
  const transfers = new Transfers(library);
  onTestFinished(() => transfers.close());
  const find = (id: string) => transfers.list.value.find((transfer) => transfer.id === id);
  return {
    transfers,
    openWindow: () => void transfers.watch(),
    phases: () => transfers.list.value.map(({ title, phase }) => `${title} ${phase}`),
    reach: (id: string, wanted: Partial<Transfer>) =>
      expect.poll(() => find(id), { timeout: 60_000, interval: 10 }).toMatchObject(wanted),
  };
}

/** Two repositories, and a download of the first that stands still at half. */
async function setUpHeld() {
  const context = await setUp();
  const { hub, library } = context;
  for (const name of ['one', 'two']) hub.publish(`acme/${name}`, { [`${name}.gguf`]: GGUF });
  const app = processOn(library);
  hub.faults.push({ holdAt: HALF });
  const one = app.transfers.start('hf:acme/one');
  await app.reach(one, { completed: HALF });
  return { ...context, ...app, one, ranges: () => hub.downloads().map(({ range }) => range) };
}

test('downloads take turns, a pause passes the turn on, and resuming fetches only the rest', async () => {
  const { hub, transfers, library, one, phases, reach, ranges } = await setUpHeld();
  const two = transfers.start('hf:acme/two');
  expect(phases()).toEqual(['one downloading', 'two queued']);
  expect(hub.requests.filter(({ url }) => url.includes('two'))).toEqual([]);

  transfers.pause(one);
  await reach(two, { phase: 'done' });
  await reach(one, { phase: 'paused', completed: HALF, total: GGUF.length });
  transfers.resume(one);
  await reach(one, { phase: 'done', notes: [] });
  expect(ranges()).toEqual([undefined, undefined, FROM_HALF]);
  expect(holds(library.get('one').path, GGUF)).toBe(true);
});

test('a pause that is taken back at once does not make the download wait for itself', async () => {
  const { transfers, one, reach } = await setUpHeld();
  transfers.pause(one);
  transfers.resume(one);
  await reach(one, { phase: 'done', notes: [] });
});

test('a file on this computer does not queue behind a download', async () => {
  const { transfers, home, phases, reach } = await setUpHeld();
  writeFileSync(join(home, 'own.gguf'), GGUF);
  await reach(transfers.start(join(home, 'own.gguf')), { phase: 'done', download: false });
  expect(phases()).toEqual(['one downloading', 'own.gguf done']);
});

describe('cancelling', () => {
  test('deletes what has arrived, and the download does not come back', async () => {
    const { transfers, one, folder, reopen } = await setUpHeld();
    expect(filesIn(folder)).toEqual(['one.gguf']);
    await transfers.cancel(one);
    expect(filesIn(folder)).toEqual([]);
    await transfers.close();
    const again = processOn(reopen());
    again.openWindow();
    expect(again.phases()).toEqual([]);
  });

  test('leaves the files alone while a command is downloading them', async () => {
    const { hub, transfers, one, reopen, ranges } = await setUpHeld();
    transfers.pause(one);
    hub.faults.push({ holdAt: HALF + 1 });
    const pulled = reopen().resolve('hf:acme/one');
    await eventually(() => ranges().length === 2);
    await transfers.cancel(one);
    hub.release();
    expect(holds((await pulled).path, GGUF)).toBe(true);
  });
});

describe('after a restart', () => {
  test('the queue goes on in its order once a window opens, and not before', async () => {
    const { hub, transfers, one, reopen, ranges, folder } = await setUpHeld();
    const two = transfers.start('hf:acme/two');
    await transfers.close();
    const asked = hub.requests.length;

    const again = processOn(reopen());
    expect([again.phases(), hub.requests.length]).toEqual([[], asked]);
    again.openWindow();
    expect(again.phases()).toEqual(['one resolving', 'two queued']);
    await again.reach(one, { phase: 'done' });
    await again.reach(two, { phase: 'done' });
    expect(ranges()).toEqual([undefined, FROM_HALF, undefined]);
    expect(readdirSync(join(folder, '.queue'))).toEqual([]);
  });

  test('with no network, a download stops with how far it came, as does a new try', async () => {
    const { hub, transfers, one, reopen } = await setUpHeld();
    await transfers.close();
    await hub.close();
    const again = processOn(reopen());
    again.openWindow();
    const stopped = {
      phase: 'failed',
      completed: HALF,
      error: expect.stringContaining('Check your connection'),
    } as const;
    await again.reach(one, stopped);
    await again.reach(again.transfers.start('hf:acme/one'), stopped);
  });

  test('a paused download is still paused, and can still be cancelled', async () => {
    const { transfers, one, reopen, folder } = await setUpHeld();
    transfers.pause(one);
    await transfers.close();
    writeFileSync(join(folder, '.queue', 'damaged.json'), '{"refer');

    const again = processOn(reopen());
    again.openWindow();
    expect(again.transfers.list.value).toMatchObject([{ id: one, phase: 'paused', completed: HALF }]);
    await again.transfers.cancel(one);
    expect([...filesIn(folder), ...readdirSync(join(folder, '.queue'))]).toEqual([]);
  });
});

test('a second app on the same data leaves the first its downloads', async () => {
  const { hub, one, reopen, reach, ranges } = await setUpHeld();
  const second = processOn(reopen());
  second.openWindow();
  expect(second.phases()).toEqual([]);
  const same = second.transfers.start('hf:acme/one');
  await second.reach(same, { notes: [expect.stringContaining('Waiting')] });
  hub.release();
  await reach(one, { phase: 'done' });
  await second.reach(same, { phase: 'done', model: 'one' });
  expect(ranges()).toHaveLength(1);
});

describe('a disk that fills', () => {
  test('before the download, or by another program during it, stops it until there is room', async () => {
    const { hub, home } = await setUp();
    const large = Buffer.concat([GGUF, Buffer.alloc(20 << 20)]);
    hub.publish('acme/large', { 'large.gguf': large });
    const database = openDatabase(join(home, 'test.db'));
    onTestFinished(() => void database.close());
    const answers = [100e6, 1e12, 150e6];
    const { transfers, reach } = processOn(
      new ModelLibrary({
        database,
        folder: join(home, 'models'),
        machine: { memoryBytes: 16e9, freeDiskBytes: () => Promise.resolve(answers.shift() ?? 1e12) },
        hub: readHubSettings({ HF_ENDPOINT: hub.endpoint }),
      }),
    );

    const id = transfers.start('hf:acme/large');
    await reach(id, {
      error: expect.stringMatching(/^acme\/large needs 22\d MB of disk space.* 100 MB free/),
    });
    expect(hub.downloads()).toEqual([]);
    transfers.resume(id);
    await reach(id, { error: expect.stringMatching(/^The rest of acme\/large .* 150 MB free.* is kept/) });
    transfers.resume(id);
    await reach(id, { phase: 'done', error: null });
    expect(hub.downloads().map(({ range }) => range)).toEqual([
      undefined,
      expect.stringMatching(/^bytes=16\d{6}-$/),
    ]);
  });

  test('in the middle of a write is named, and the download goes on from there', async () => {
    const { hub, transfers, library, one, home, reach, ranges } = await setUpHeld();
    const handle = await open(join(home, 'test.db'));
    const write = vi.spyOn(Object.getPrototypeOf(handle), 'write');
    await handle.close();
    onTestFinished(() => write.mockRestore());
    write.mockRejectedValueOnce(Object.assign(new Error('no space left on device'), { code: 'ENOSPC' }));
    hub.release();
    await reach(one, { error: expect.stringContaining(`The disk that holds ${library.folder} is full`) });
    transfers.resume(one);
    await reach(one, { phase: 'done' });
    expect(ranges()).toEqual([undefined, FROM_HALF]);
    expect(holds(library.get('one').path, GGUF)).toBe(true);
  });
});

test('the speed is that of the last five seconds, without what was resumed', () => {
  const pace = new SpeedMeter();
  const samples = [
    [500, 0],
    [550, 500],
    [700, 2000],
    [700, 7000],
    [1300, 8000],
    [0, 9000],
  ] as const;
  const speeds = samples.map(([bytes, time]) => pace.measure(bytes, time));
  expect(speeds).toEqual([undefined, undefined, 100, 0, 100, undefined]);
});
