import { readFileSync } from 'node:fs';
import type { GgufFileInfo } from 'node-llama-cpp';
import { expect, test } from 'vitest';
import { Layers } from '../../../../main/engine/process/load/layers.ts';
import { openLibrary } from '../../../../main/engine/process/load/library.ts';
import { planMemory, type Constraints } from '../../../../main/engine/process/load/memory-plan.ts';
import {
  backendFallbacks,
  placementOutcomes,
} from '../../../../main/engine/process/load/placement-outcomes.ts';
import { loadAddon } from '../../../../main/engine/process/addon/addon.ts';
import { randomModel } from '../../../support/random-model.ts';

const GB = 1e9;

/** Ten layers of 0.5 GB, and 0.125 GB of context for every 1,024 tokens. */
function machine(ram: number, vram: number | null, unified = false): Constraints {
  return {
    trainedContextLength: 131_072,
    offloadableLayers: vram === null ? 0 : 10,
    available: { ram: ram * GB, vram: (vram ?? 0) * GB },
    unified,
    layers: new Layers({ architectureMetadata: {} } as GgufFileInfo, 10),
    estimate: ({ contextLength, gpuLayers }) => {
      const bytes = (5 + contextLength / 8192) * GB;
      return Promise.resolve({ ram: (bytes * (10 - gpuLayers)) / 10, vram: (bytes * gpuLayers) / 10 });
    },
  };
}

test.each([
  ['plenty of memory', machine(32, null), { contextLength: 32_768, gpuLayers: 0 }],
  ['little memory', machine(11, null), { contextLength: 8192, gpuLayers: 0 }],
  ['a large GPU', machine(8, 24), { contextLength: 32_768, gpuLayers: 10 }],
  ['a GPU that fits a shorter context', machine(32, 7), { contextLength: 16_384, gpuLayers: 10 }],
  ['a small GPU', machine(32, 4), { contextLength: 4096, gpuLayers: 7 }],
  ['unified memory', machine(12, 12, true), { contextLength: 16_384, gpuLayers: 10 }],
])('%s', async (_, constraints, layout) => {
  expect(await planMemory({}, constraints)).toEqual(layout);
});

test('a context that costs little is kept, although the weights do not fit the GPU', async () => {
  const constraints = machine(32, 4);
  const estimate: Constraints['estimate'] = (layout) =>
    constraints.estimate({ ...layout, contextLength: layout.contextLength / 16 });
  expect(await planMemory({}, { ...constraints, estimate })).toEqual({ contextLength: 32_768, gpuLayers: 7 });
});

test('savings that are each small add up to a fit, before any layer moves', async () => {
  const constraints = machine(32, 5.05);
  const estimate: Constraints['estimate'] = (layout) =>
    constraints.estimate({ ...layout, contextLength: layout.contextLength / 16 });
  expect(await planMemory({}, { ...constraints, estimate })).toEqual({ contextLength: 4096, gpuLayers: 10 });
});

test.runIf(process.platform === 'linux')('weights are mapped unless the plan says otherwise', async () => {
  await openLibrary({ useGpu: false });
  const path = await randomModel('llama');
  const isMapped = () => readFileSync('/proc/self/maps', 'utf8').includes('random-llama.gguf');
  loadAddon().loadModel(path, { gpuLayers: 0, mapped: false });
  expect(isMapped()).toBe(false);
  const model = loadAddon().loadModel(path, { gpuLayers: 0 });
  expect([isMapped(), model]).toEqual([true, expect.anything()]);
});

test('what the user chose is kept', async () => {
  expect(await planMemory({ contextLength: 40_960 }, machine(32, 4))).toEqual({
    contextLength: 40_960,
    gpuLayers: 4,
  });
  expect(await planMemory({ gpuLayers: 2 }, machine(32, 24))).toEqual({
    contextLength: 32_768,
    gpuLayers: 2,
  });
});

test('what cannot fit is refused with the numbers', async () => {
  await expect(planMemory({}, machine(4, null))).rejects.toThrow(
    /needs 5.5 GB of memory, and this computer has 4.0 GB/,
  );
  await expect(planMemory({ gpuLayers: 10 }, machine(32, 4))).rejects.toThrow(
    /10 layers on the GPU would take 5.5 GB, and it has 4.0 GB free/,
  );
});

test('each fallback gives its cause and cure', () => {
  expect(backendFallbacks('metal', ['Apple M3'], ['metal'])).toEqual([]);
  expect(backendFallbacks('cpu', [], ['cuda'])).toMatchObject([
    { level: 'warning', message: expect.stringMatching(/CUDA found no usable GPU.*driver/) },
  ]);
  expect(backendFallbacks('vulkan', ['NVIDIA RTX 4070'], ['vulkan'])[0]?.message).toMatch(
    /libraries were not found.*CUDA Toolkit/,
  );

  const [where, layers, context, logits] = placementOutcomes({
    name: 'm',
    options: {},
    placement: {
      backend: 'cuda',
      gpuLayers: 7,
      totalLayers: 10,
      contextLength: 4096,
      threads: 8,
      logits: 'copied',
    },
    gpus: ['RTX 3050'],
    trainedContextLength: 8192,
    defaultContextLength: 8192,
    copyReason: 'they are in GPU memory',
  });
  expect(where?.message).toBe('m runs on CUDA (RTX 3050): 7 of 10 layers on a GPU, context of 4,096 tokens');
  expect(layers?.message).toMatch(/no room for 3 layers.*smaller model/);
  expect(context?.message).toMatch(/4,096 tokens, not 8,192, to fit in memory/);
  expect(logits?.message).toMatch(/copied for sampling, because they are in GPU memory/);
});
