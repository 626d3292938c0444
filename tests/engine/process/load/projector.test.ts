import { statSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import type { LoadOptions } from '../../../../contract/load-options.ts';
import { fitModel, planFit } from '../../../../main/engine/process/load/fit.ts';
import { cpuLibrary } from '../../../support/denoiser.ts';
import { randomProjector, randomVisionModel } from '../../../support/random-projector.ts';

const machine = vi.hoisted(() => ({ memoryBytes: Infinity }));
vi.mock('../../../../main/support/machine.ts', async (original) => ({
  ...(await original<object>()),
  thisMachine: () => machine,
}));

const library = await cpuLibrary();
const [qwen, gemma] = [await randomVisionModel('qwen35'), await randomVisionModel('gemma4')];

function on(memoryBytes: number, options: LoadOptions = {}, { model, projector } = qwen) {
  machine.memoryBytes = memoryBytes;
  return {
    name: 'Tiny',
    family: 'autoregressive' as const,
    files: { weights: [model] as [string], projector },
    options: { gpuLayers: 0, contextLength: 4096, speculation: false, ...options },
  };
}

const planOf = (options: LoadOptions) => planFit(on(1e12, { batchSize: 64, ...options }), library);

test('a projector is a part of the estimate, with working memory that grows with an image’s tokens', async () => {
  const [blind, seeing] = [await planOf({ vision: false }), await planOf({ imageTokens: 64 })];
  const { ram } = seeing.parts.projector;
  expect([blind.parts.projector.ram, seeing.memory.ram - blind.memory.ram]).toEqual([0, ram]);
  expect(seeing.parts.context).toEqual(blind.parts.context);
  expect(ram).toBeGreaterThan(statSync(qwen.projector).size);
  expect((await planOf({ imageTokens: 1024 })).parts.projector.ram).toBeGreaterThan(ram);
});

test('a model that fits only without its projector loads without it, and says so', async () => {
  const [bare, full] = [(await planOf({ vision: false })).memory.ram, (await planOf({})).memory.ram];
  const within = async (memoryBytes: number) => {
    const { model, sizing } = await fitModel(on(memoryBytes, { batchSize: 64 }), library);
    return [model.files.projector, ...sizing.outcomes.map(({ message }) => message)];
  };
  expect(await within(full)).toEqual([qwen.projector]);
  expect(await within(full - 1)).toEqual([
    undefined,
    expect.stringContaining('too little memory for its projector'),
  ]);
  await expect(within(bare - 1)).rejects.toThrow(/needs .* of memory/);
});

test('a projector that llama.cpp cannot open does not stop a load', async () => {
  const projector = randomProjector('qwen35', { metadata: { 'clip.projector_type': 'of-next-year' } });
  const { model, sizing } = await fitModel(on(1e12, {}, { ...qwen, projector }), library);
  expect(model.files.projector).toBeUndefined();
  expect(sizing.outcomes).toMatchObject([
    {
      message: expect.stringMatching(
        /^Tiny cannot see images, since its projector .* cannot be used: .*of-next-year/,
      ),
    },
  ]);
});

test('the batch holds an image whose tokens see each other, unless its size was chosen', async () => {
  const batchOf = async (files: typeof qwen, options: LoadOptions = {}) =>
    (await planFit(on(1e12, { imageTokens: 1000, ...options }, files), library)).batchSize;
  expect([await batchOf(gemma), await batchOf(gemma, { batchSize: 64 }), await batchOf(qwen)]).toEqual([
    1000, 64, 512,
  ]);
});
