import { describe, expect, test } from 'vitest';
import { gpuRoom } from '../../../main/engine/process/load/sizing.ts';
import type { Footprint } from '../../../main/engine/protocol/calls.ts';
import { CpuScheduler } from '../../../main/engine/supervisor/cpu-scheduler.ts';
import { chooseEvictions } from '../../../main/engine/supervisor/model-pool.ts';

const GB = 1e9;

/** `ram` includes the process's own 0.3 GB. The GPU has room for 8 GB. */
function footprint(ram: number, vram = 0, unified = false): Footprint {
  const memory = { ram: ram * GB - 0.3 * GB, vram: vram * GB };
  return { memory, gpuRoom: 8 * GB, unified, busyThreads: 0, cores: 8 };
}

/** The occupants are listed from the longest unused. A name that ends in `!` is answering. */
function leaving(newcomer: Footprint, occupants: Record<string, Footprint>) {
  const list = Object.entries(occupants).map(([name, footprint], lastUsed) => {
    return { name, footprint, lastUsed, requests: Number(name.endsWith('!')) };
  });
  return chooseEvictions(newcomer, list, 10 * GB)
    .map(({ name }) => name)
    .sort();
}

describe('with 10 GB to share', () => {
  const [three, small] = [footprint(3), footprint(0.5)];

  test.each([
    ['nobody leaves while all fit', footprint(4), { a: three, b: three }, []],
    ['the longest unused leaves', footprint(5), { a: three, b: three }, ['a']],
    ['an idle one leaves before a busy one', footprint(5), { 'a!': three, b: three }, ['b']],
    ['a busy one leaves if it must', footprint(8), { 'a!': three, b: three }, ['a!', 'b']],
    ['one whose going is of no use stays', footprint(8), { small, b: three }, ['b']],
    ['a model too large to share is left alone', footprint(14), { small, b: three }, ['b', 'small']],
    ["the GPU's limit counts", footprint(1, 5), { cpu: three, gpu: footprint(1, 4) }, ['gpu']],
    ['a full GPU is nothing to a model on the CPU', { ...three, gpuRoom: 0 }, { gpu: footprint(1, 8) }, []],
    ['a discrete GPU adds memory', footprint(2, 4), { a: footprint(2, 4) }, []],
    ['unified memory does not', footprint(2, 4, true), { a: footprint(2, 4, true) }, ['a']],
  ])('%s', (_, newcomer, occupants, expected) => {
    expect(leaving(newcomer, occupants)).toEqual(expected);
  });
});

test("another model's GPU memory counts once, whether or not the driver reports it", () => {
  // Another model has 4, and on CUDA other programs have 2.
  const cuda = { freeBytes: 10, totalBytes: 16 };
  const metal = { freeBytes: 16, totalBytes: 16 };
  expect([cuda, metal].map((gpu) => gpuRoom(gpu, { staying: 4, leaving: 0 }))).toEqual([10, 12]);
  expect([cuda, metal].map((gpu) => gpuRoom(gpu, { staying: 0, leaving: 4 }))).toEqual([14, 16]);
});

describe('on 8 cores', () => {
  const modelWith = (busyThreads: number) => ({ busyThreads, cores: 8 });

  function queue() {
    const turns = new CpuScheduler();
    const begun: string[] = [];
    const take = (name: string, footprint: ReturnType<typeof modelWith>, urgent = false) => {
      const turn = turns.take({ footprint, urgent });
      void turn.begun.then(() => begun.push(name));
      return turn;
    };
    const newlyBegun = async () => {
      await Promise.resolve();
      return begun.splice(0);
    };
    return { take, newlyBegun };
  }

  test('models that fit run side by side, and one on a GPU never waits', () => {
    const { take } = queue();
    const waits = [4, 4, 1, 0].map((threads) => take('', modelWith(threads)).waits);
    expect(waits).toEqual([false, false, true, false]);
  });

  test("others take turns: in order, a model's requests together, and the app's first", async () => {
    const { take, newlyBegun } = queue();
    const [a, b, c] = [modelWith(8), modelWith(16), modelWith(8)];
    const first = [take('a1', a), take('a2', a)];
    const second = [take('b1', b)];
    take('a3', a);
    second.push(take('b2', b));
    const urgent = take('c', c, true);
    expect(await newlyBegun()).toEqual(['a1', 'a2']);
    for (const turn of first) turn.end();
    expect(await newlyBegun()).toEqual(['c']);
    urgent.end();
    expect(await newlyBegun()).toEqual(['b1', 'b2']);
    for (const turn of second) turn.end();
    expect(await newlyBegun()).toEqual(['a3']);
  });

  test('a request that gives up holds nobody back', async () => {
    const { take, newlyBegun } = queue();
    const a = modelWith(8);
    take('a1', a);
    const quitter = take('b', modelWith(8));
    take('a2', a);
    quitter.end();
    expect(await newlyBegun()).toEqual(['a1', 'a2']);
  });
});
