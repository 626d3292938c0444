import { describe, expect, test, vi } from 'vitest';
import { planFit } from '../../../../main/engine/process/load/fit.ts';
import type { Library } from '../../../../main/engine/process/load/library.ts';
import { filesAt } from '../../../../main/gguf/model-files.ts';
import catalogue from '../../../../resources/catalogue.json' with { type: 'json' };
import { randomModel } from '../../../support/random-model.ts';

// No Mac or card is here, so doubles stand in for the machine and for llama.cpp's dry runs.

const GIB = 2 ** 30;
const CONTEXTS = [32_768, 16_384, 8192, 4096];

/** The layers count the output. `input` is the share of the file that stays on the CPU. `cache` is bytes a token. */
const SHAPES = {
  'Qwen3.6 35B': { layers: 41, input: 0.025, cache: 20_480 },
  'Qwen3.5 9B': { layers: 33, input: 0.1, cache: 32_768 },
  'Gemma 4 E4B': { layers: 43, input: 0.45, cache: 16_384 },
  'Qwen3.5 4B': { layers: 33, input: 0.19, cache: 32_768 },
  'Qwen3.5 2B': { layers: 25, input: 0.3, cache: 12_288 },
};
type Title = keyof typeof SHAPES;

/** Metal recommends two thirds of a Mac's memory, and three quarters above 32 GB. A desktop holds 0.5 GB of a card. */
const mac = (size: number) => ({
  backend: 'metal',
  ram: size * GIB,
  vram: size * GIB * (size > 32 ? 3 / 4 : 2 / 3),
});
const card = (size: number) => ({ backend: 'cuda', ram: 32 * GIB, vram: (size - 0.5) * GIB });
const MACHINES = [
  ...[8, 16, 24, 32, 48, 64].map((size) => [`a Mac of ${size} GB`, mac(size)] as const),
  ...[6, 8, 12, 16, 24].map((size) => [`a card of ${size} GB`, card(size)] as const),
];

const now = vi.hoisted(() => ({ ram: 0, vram: 0, insights: {} }));
vi.mock('../../../../main/engine/process/load/header.ts', () => ({ insightsInto: () => now.insights }));
vi.mock('../../../../main/engine/process/addon/addon.ts', () => ({
  loadAddon: () => ({ listGpus: () => [{ freeBytes: now.vram, totalBytes: now.vram }] }),
}));
vi.mock('../../../../main/support/machine.ts', async (original) => ({
  ...(await original<object>()),
  thisMachine: () => ({ memoryBytes: now.ram }),
}));

function insightsOf(title: Title, backend: string) {
  const { layers, input, cache } = SHAPES[title];
  const bytes = catalogue.find((entry) => entry.title === title)?.downloadBytes ?? NaN;
  const split = (total: number, gpuLayers: number) => ({
    gpuVram: (total * gpuLayers) / layers,
    cpuRam: total * (1 - gpuLayers / layers),
  });
  return {
    ggufFileInfo: { metadata: { general: { architecture: 'llama' } }, architectureMetadata: {} },
    totalLayers: layers,
    trainContextSize: 131_072,
    modelSize: bytes,
    estimateModelResourceRequirementsV2({ gpuLayers = 0, useMmap = true }) {
      const { gpuVram, cpuRam } = split(bytes * (1 - input), gpuLayers);
      // The output comes first in the file and the last layer last, and Metal maps all that lies between them.
      const spansFile = backend === 'metal' && useMmap && gpuLayers > 1;
      return Promise.resolve({ gpuVram: spansFile ? bytes : gpuVram, cpuRam: cpuRam + bytes * input });
    },
    estimateContextResourceRequirementsV2: ({ contextSize = 0, modelGpuLayers = 0 }) =>
      Promise.resolve(split(150e6 + contextSize * cache, modelGpuLayers)),
  };
}

const path = await randomModel('llama');

function plan(title: Title, { backend, ram, vram }: ReturnType<typeof mac>, options = {}) {
  Object.assign(now, { ram, vram, insights: insightsOf(title, backend) });
  // As node-llama-cpp keeps back.
  const llama = { cpuMathCores: 4, vramPaddingSize: Math.min(vram * 0.08, 1.2 * GIB) };
  const library = { backend, llama, gpus: [] } as unknown as Library;
  return planFit({ name: title, files: filesAt(path), family: 'autoregressive', options }, library);
}

describe.each(MACHINES)('on %s', (_, machine) => {
  test.each(Object.keys(SHAPES) as Title[])(
    '%s gives up context before layers, and fills the GPU',
    async (title) => {
      const chosen = await plan(title, machine);
      const shortest = await plan(title, machine, { contextLength: 4096 });
      expect(chosen.problem).toBe(shortest.problem);
      expect(CONTEXTS).toContain(chosen.contextLength);
      expect(chosen.memory.vram).toBeLessThanOrEqual(chosen.available.vram);
      if (shortest.gpuLayers === shortest.totalLayers) {
        expect(chosen.gpuLayers).toBe(chosen.totalLayers);
      } else {
        expect(chosen.gpuLayers).toBeGreaterThanOrEqual(shortest.gpuLayers - 2);
        const isFull = chosen.memory.vram > chosen.available.vram * 0.8;
        expect(isFull || chosen.gpuLayers === chosen.totalLayers - 1).toBe(true);
      }
    },
  );
});

test('Qwen3.6 35B keeps nearly every layer on a Mac of 32 GB', async () => {
  expect((await plan('Qwen3.6 35B', mac(32))).gpuLayers).toBeGreaterThanOrEqual(38);
});

test('Gemma 4 E4B has every layer on a Mac of 8 GB, though no single halving of its context saves much', async () => {
  const { gpuLayers, contextLength, problem } = await plan('Gemma 4 E4B', mac(8));
  expect({ gpuLayers, problem }).toEqual({ gpuLayers: 43, problem: null });
  expect(contextLength).toBeLessThanOrEqual(8192);
});
