import { describe, expect, test, vi } from 'vitest';
import { partsIn, type LoadPlan } from '../../../../contract/engine.ts';
import type { LoadOptions } from '../../../../contract/load-options.ts';
import { fitModel, placeModel, planFit } from '../../../../main/engine/process/load/fit.ts';
import type { Library } from '../../../../main/engine/process/load/library.ts';
import { autoregressiveSetup } from '../../../../main/engine/process/load/load-model.ts';
import { filesAt } from '../../../../main/gguf/model-files.ts';
import { typeNumber } from '../../../../main/gguf/tensor-types.ts';
import { randomModel } from '../../../support/random-model.ts';

// No card is here, so doubles stand in for the machine and for llama.cpp's dry runs.

const GB = 1e9;
const BLOCKS = 40;
const [DENSE, EXPERTS, OUTPUT] = [0.03 * GB, 0.48 * GB, 0.4 * GB];
const VOCABULARY = 250_000;
const CACHE_PER_TOKEN = 20_000;

interface Machine {
  cards: number[];
  backend?: Library['backend'];
  ram?: number;
  freeRam?: number;
  isDense?: boolean;
}

const now = vi.hoisted(() => ({ ram: 0, freeRam: 0, gpus: [] as object[], insights: {} }));
vi.mock('../../../../main/engine/process/load/header.ts', () => ({ insightsInto: () => now.insights }));
vi.mock('../../../../main/engine/process/addon/addon.ts', () => ({
  loadAddon: () => ({ listGpus: () => now.gpus, offeredKernels: () => ({}) }),
}));
vi.mock('../../../../main/support/machine.ts', async (original) => ({
  ...(await original<object>()),
  thisMachine: () => ({ memoryBytes: now.ram }),
}));
vi.mock('node:os', async (original) => ({ ...(await original<object>()), freemem: () => now.freeRam }));

/** About Qwen3.5-35B-A3B, with a multi-token prediction head as its last block. */
function insightsOf(isDense: boolean) {
  const tensor = (name: string, bytes: number) => ({ name, ggmlType: typeNumber('I8'), dimensions: [bytes] });
  const blocks = Array.from({ length: BLOCKS + 1 }, (_, index) => [
    tensor(`blk.${index}.ffn_up_shexp.weight`, DENSE),
    ...['up', 'gate', 'down'].map((part) =>
      tensor(`blk.${index}.ffn_${part}${isDense ? '' : '_exps'}.weight`, EXPERTS / 3),
    ),
  ]);
  const size = OUTPUT + BLOCKS * (DENSE + EXPERTS);
  const totalLayers = BLOCKS + 2;
  const mixing = { expert_count: 256, expert_used_count: 8, expert_feed_forward_length: 512 };
  return {
    ggufFileInfo: {
      metadata: {
        general: { architecture: 'llama' },
        tokenizer: { ggml: { tokens: { length: VOCABULARY } } },
      },
      architectureMetadata: {
        block_count: BLOCKS + 1,
        nextn_predict_layers: 1,
        embedding_length: 2048,
        ...(!isDense && mixing),
      },
      fullTensorInfo: [tensor('output.weight', OUTPUT), ...blocks.flat()],
    },
    totalLayers,
    trainContextSize: 131_072,
    modelSize: size,
    estimateModelResourceRequirementsV2({ gpuLayers = 0 }) {
      const gpuVram = gpuLayers && OUTPUT + Math.max(0, gpuLayers - 2) * (DENSE + EXPERTS);
      return Promise.resolve({ gpuVram, cpuRam: size - gpuVram });
    },
    estimateContextResourceRequirementsV2({ contextSize = 0, modelGpuLayers = 0, batchSize = 0 }) {
      const gpuVram = (contextSize * CACHE_PER_TOKEN * modelGpuLayers) / totalLayers;
      const logits = batchSize * VOCABULARY * 4;
      return Promise.resolve({
        gpuVram: gpuVram && gpuVram + logits,
        cpuRam: contextSize * CACHE_PER_TOKEN - gpuVram,
      });
    },
  };
}

const files = filesAt(await randomModel('llama'));

function on(machine: Machine, options: LoadOptions): Parameters<typeof planFit> {
  const { cards, backend = 'cuda', ram = 64, freeRam = ram, isDense = false } = machine;
  const gpus = cards.map((size, index) => ({
    name: `card ${index}`,
    freeBytes: size * GB,
    totalBytes: size * GB,
  }));
  Object.assign(now, { ram: ram * GB, freeRam: freeRam * GB, gpus, insights: insightsOf(isDense) });
  const llama = { cpuMathCores: 4, vramPaddingSize: 1.6 * GB };
  const library = { backend, llama, gpus, fallbacks: [] } as unknown as Library;
  return [{ name: 'm', files, family: 'autoregressive', options }, library];
}

const plan = (machine: Machine, options: LoadOptions = {}) => planFit(...on(machine, options));

async function load(machine: Machine, options: LoadOptions = {}) {
  const fit = await fitModel(...on(machine, options));
  const { outcomes, placement } = placeModel(fit, { copyReason: null });
  const said = (kind: string) => outcomes.filter((each) => each.kind === kind).map(({ message }) => message);
  return { ...autoregressiveSetup(fit), footprint: fit.footprint, placement, said };
}

const spareOf = ({ available, memory }: LoadPlan) => available.vram - memory.vram;

describe('left to Gesso', () => {
  test('a model that fits stays whole, and keeps no threads busy', async () => {
    const { placement, weights, pool, footprint } = await load({ cards: [48] });
    expect(placement).toMatchObject({ gpuLayers: 42, cpuExperts: 0, expertLayers: 40, expertCacheMb: 0 });
    expect([weights.cpuTensors, weights.mapped, pool, footprint.busyThreads]).toEqual([
      undefined,
      true,
      undefined,
      0,
    ]);
  });

  test('on a small card as few experts move as will do, and no layer or context is lost', async () => {
    const chosen = await plan({ cards: [8] });
    expect(chosen).toMatchObject({ gpuLayers: 42, contextLength: 32_768, batchSize: 2048, problem: null });
    expect(chosen.expertCacheMb).toBe(0);
    expect(spareOf(chosen)).toBeGreaterThanOrEqual(0);
    expect(spareOf(chosen)).toBeLessThan(EXPERTS);
  });

  test('the load moves just the routed experts of those layers, pins them, and gives them threads', async () => {
    const { placement, weights, usualStep, pool, footprint, kernels, said } = await load({ cards: [8] });
    const { cpuExperts = 0, threads } = placement;
    const moved = insightsOf(false)
      .ggufFileInfo.fullTensorInfo.map(({ name }) => name)
      .filter((name) => new RegExp(weights.cpuTensors ?? '').test(name));
    expect(moved).toHaveLength(3 * cpuExperts);
    expect(moved.at(-1)).toBe(`blk.${cpuExperts - 1}.ffn_down_exps.weight`);
    expect([weights.mapped, usualStep, pool?.spin, footprint.busyThreads]).toEqual([
      false,
      2048,
      true,
      threads,
    ]);
    expect(Object.keys(kernels?.weights ?? {})).toEqual(['I8 expert']);
    expect(said('model.experts.cpu')).toEqual([
      `The experts of ${cpuExperts} of 40 layers lie in main memory, so that the rest fits the GPU`,
    ]);
  });

  test.runIf(process.platform !== 'darwin')('experts stay mapped while memory is short', async () => {
    const { weights, said } = await load({ cards: [8], freeRam: 8 });
    expect(weights.mapped).toBe(true);
    expect(said('model.experts.mapped')).toHaveLength(1);
  });

  test('the long batch goes before a layer does, and layers go only after every expert', async () => {
    expect(await plan({ cards: [3.4] }, { contextLength: 16_384 })).toMatchObject({
      gpuLayers: 42,
      batchSize: 512,
    });
    const least = await plan({ cards: [2.8] });
    expect(least).toMatchObject({ cpuExperts: 40, problem: null });
    expect(least.gpuLayers).toBeGreaterThan(10);
    expect(least.gpuLayers).toBeLessThan(42);
  });

  test('a context that costs little is worth the first experts', async () => {
    expect(await plan({ cards: [23.5] }, { contextLength: 4096 })).toMatchObject({ cpuExperts: 0 });
    const chosen = await plan({ cards: [23.5] });
    expect(chosen).toMatchObject({ contextLength: 32_768, gpuLayers: 42 });
    expect(chosen.cpuExperts).toBeGreaterThan(0);
  });

  test('a cache takes the room of as many experts again, where it then holds a good share', async () => {
    const { cpuExperts: least = 0 } = await plan({ cards: [20] }, { expertCacheMb: 0 });
    const { placement, context, said } = await load({ cards: [20] });
    expect(placement.cpuExperts).toBe(2 * least);
    expect(context.expertCacheBytes).toBeGreaterThanOrEqual(least * EXPERTS - 1e6);
    expect(spareOf(await plan({ cards: [20] }))).toBeGreaterThanOrEqual(0);
    expect(said('model.experts.cache')).toHaveLength(1);
  });

  test.each<[string, Machine]>([
    ['main memory would be crowded', { cards: [14], ram: 24 }],
    ['the card runs on Vulkan', { cards: [20], backend: 'vulkan' }],
    ['there are two cards', { cards: [10, 10] }],
  ])('there is no cache where %s', async (_, machine) => {
    const { cpuExperts, expertCacheMb } = await plan(machine);
    expect([Boolean(cpuExperts), expertCacheMb]).toEqual([true, 0]);
  });

  test('on a Mac experts move too, and are read so that Metal does not take the whole file', async () => {
    const { placement, weights, usualStep } = await load({ cards: [20], backend: 'metal', ram: 32 });
    expect(placement.cpuExperts).toBeGreaterThan(0);
    expect([placement.gpuLayers, weights.mapped, usualStep]).toEqual([42, false, 512]);
  });

  test.each([8, 20, 48])('the parts on a card of %d GB add up, in each place', async (size) => {
    const { parts, memory, cpuExperts = 0 } = await plan({ cards: [size] });
    for (const place of ['ram', 'vram'] as const) {
      const total = partsIn(parts, place).reduce((sum, { bytes }) => sum + bytes, 0);
      expect(total).toBeCloseTo(memory[place], 0);
    }
    expect(parts.experts).toEqual({ ram: cpuExperts * EXPERTS, vram: (BLOCKS - cpuExperts) * EXPERTS });
  });
});

describe('chosen by the user', () => {
  test('no experts on the CPU means whole layers', async () => {
    const { placement, weights } = await load({ cards: [8] }, { cpuExperts: 0 });
    expect(placement.gpuLayers).toBeLessThan(16);
    expect(weights.cpuTensors).toBeUndefined();
  });

  test('a count is kept although all would fit, and one that is too large means all', async () => {
    expect(await plan({ cards: [48] }, { cpuExperts: 3 })).toMatchObject({ cpuExperts: 3, expertCacheMb: 0 });
    expect(await plan({ cards: [48] }, { cpuExperts: 999 })).toMatchObject({ cpuExperts: 40 });
  });

  test('a cache and a batch are kept, and more experts make room for them', async () => {
    const { cpuExperts: usual = 0 } = await plan({ cards: [10] });
    const { placement, context } = await load({ cards: [10] }, { expertCacheMb: 2000, batchSize: 4096 });
    expect(context).toMatchObject({ expertCacheBytes: 2 * GB, batchSize: 4096 });
    expect(placement.cpuExperts).toBeGreaterThan(usual + 4);
  });

  test('a small batch also rules out long steps', async () => {
    const { usualStep, context } = await load({ cards: [48] }, { batchSize: 64 });
    expect([usualStep, context.batchSize]).toEqual([64, 64]);
  });

  test.each<[number[], LoadOptions, RegExp]>([
    [[8], { expertCacheMb: 10 }, /expert cache needs at least \d+ MB, for the experts of one token/],
    [[8], { gpuLayers: 99, cpuExperts: 5 }, /42 layers on the GPU would take.*more experts on the CPU/],
    [[8], { gpuLayers: 99, expertCacheMb: 9000 }, /a smaller expert cache/],
    [[8, 40], { gpuLayers: 99, cpuExperts: 0, tensorSplit: '1,1' }, /21 layers on card 0.*another split/],
    [[24, 24], { tensorSplit: '1,2,3' }, /has 3 shares, and this computer has 2 GPUs \(card 0, card 1\)/],
  ])('on cards of %j GB, %j is refused', async (cards, options, reason) => {
    await expect(load({ cards }, options)).rejects.toThrow(reason);
  });

  test.each<[Machine, LoadOptions, string]>([
    [{ cards: [48], isDense: true }, { cpuExperts: 4 }, 'm is not a mixture of experts'],
    [{ cards: [48], isDense: true }, { expertCacheMb: 900 }, 'm is not a mixture of experts'],
    [{ cards: [], backend: 'cpu' }, { cpuExperts: 4 }, 'm runs on the CPU alone'],
    [{ cards: [], backend: 'cpu' }, { tensorSplit: '1,1' }, 'm runs on the CPU alone'],
    [{ cards: [48] }, { expertCacheMb: 900 }, 'No layer on the GPU has its experts in main memory'],
    [{ cards: [20], backend: 'metal' }, { expertCacheMb: 900 }, 'The GPU shares main memory'],
    [{ cards: [48] }, { tensorSplit: '3,1' }, 'This computer has one GPU'],
  ])('on %j, %j has no effect, and a warning says why', async (machine, options, cause) => {
    const { said, context, weights } = await load(machine, options);
    const setting = Object.entries(options).flat().join(' ');
    expect(said('model.options.unused')).toEqual([`${cause}, so there is no use for ${setting}.`]);
    expect([context.expertCacheBytes, weights.gpuShares]).toEqual([0, []]);
  });
});

describe('over several cards', () => {
  test('whole layers are left to llama.cpp', async () => {
    expect((await load({ cards: [24, 24] })).weights.gpuShares).toEqual([]);
  });

  test('shares become layers as in llama.cpp, and 0 leaves a card out', async () => {
    const { weights, said } = await load({ cards: [24, 24] }, { tensorSplit: '3, 1' });
    expect(weights.gpuShares).toEqual([32, 10]);
    expect(said('model.gpu-split')).toEqual(['The model is split: 32 layers on card 0, 10 layers on card 1']);
    expect(await plan({ cards: [48, 48] }, { tensorSplit: '0,1' })).toMatchObject({ tensorSplit: '0,42' });
  });

  test('layers without their experts are dealt by their bytes, so that no card gets all the heavy ones', async () => {
    const { weights, placement } = await load({ cards: [8, 8] });
    const [first = 0, second = 0] = weights.gpuShares ?? [];
    expect(first + second).toBe(42);
    expect(first).toBeGreaterThan(placement.cpuExperts ?? 0);
    expect(second * (DENSE + EXPERTS)).toBeLessThan(8 * GB);
  });
});
