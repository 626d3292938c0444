import { expect, test, vi } from 'vitest';
import { fitModel, planFit } from '../../../main/engine/process/load/fit.ts';
import { checkModel } from '../../../main/engine/supervisor/model-check.ts';
import { cpuLibrary } from '../../support/denoiser.ts';
import { randomModel } from '../../support/random-model.ts';
import { PAIRS } from './fixtures/task.ts';

const machine = vi.hoisted(() => ({ memoryBytes: Infinity }));
vi.mock('../../../main/support/machine.ts', async (original) => ({
  ...(await original<object>()),
  thisMachine: () => machine,
}));

const library = await cpuLibrary();
const { target, drafter } = PAIRS['separate head'];

async function modelWith(options = {}) {
  const all = { gpuLayers: 0, contextLength: 1024, batchSize: 64, ...options };
  return (await checkModel({ name: 'Tiny', files: { weights: [target] }, options: all }, {})).model;
}

async function needOf(options = {}) {
  machine.memoryBytes = 1e12;
  return (await planFit(await modelWith(options), library)).memory.ram;
}

async function within(memoryBytes: number, options = {}) {
  machine.memoryBytes = memoryBytes;
  const { sizing, layout } = await fitModel(await modelWith(options), library);
  const { rollback, drafter } = sizing.speculation(layout);
  return [rollback, drafter?.kind, ...sizing.outcomes.map(({ message }) => message)];
}

test('speculation takes less where the model would not load with all of it, and says so', async () => {
  const [bare, full] = [await needOf({ speculation: false }), await needOf()];
  expect(await within(full)).toEqual([4, 'mtp']);
  expect(await within(full - 1)).toEqual([
    2,
    'mtp',
    expect.stringContaining('Tiny guesses fewer tokens ahead'),
  ]);
  expect(await within(bare)).toEqual([
    0,
    undefined,
    expect.stringContaining('Tiny runs without its drafter'),
  ]);
  await expect(within(bare - 1)).rejects.toThrow(/needs .* of memory/);
});

test('a drafter that was named is never left out', async () => {
  const bare = await needOf({ speculation: false });
  await expect(within(bare, { draftModel: drafter })).rejects.toThrow(/needs .* of memory/);
});

test('a model that can take no guess back refuses a draft model', async () => {
  machine.memoryBytes = 1e12;
  const options = { gpuLayers: 0, draftModel: await randomModel('llama') };
  const { model } = await checkModel(
    { name: 'Tiny', files: { weights: [await randomModel('mamba')] }, options },
    {},
  );
  await expect(fitModel(model, library)).rejects.toThrow(/cannot take back a wrong guess/);
});
