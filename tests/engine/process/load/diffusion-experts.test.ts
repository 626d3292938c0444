import { afterEach, describe, expect, test, vi } from 'vitest';
import type { LoadOptions } from '../../../../contract/load-options.ts';
import { loadAddon } from '../../../../main/engine/process/addon/addon.ts';
import { checkDiffusionGemma } from '../../../../main/engine/process/addon/diffusion-gemma-check.ts';
import { Vocabulary } from '../../../../main/engine/process/formats/vocabulary.ts';
import { fitModel, placeModel, planFit } from '../../../../main/engine/process/load/fit.ts';
import { openLibrary } from '../../../../main/engine/process/load/library.ts';
import { denoiserSetup } from '../../../../main/engine/process/load/load-model.ts';
import { filesAt } from '../../../../main/gguf/model-files.ts';
import { readRawGguf, storedBytes } from '../../../native/diffusion-gemma/support/raw-gguf.ts';
import { GOLDEN_MODEL } from '../../../support/diffusion-gemma.ts';

const library = await openLibrary({ useGpu: true, family: 'uniform' });
const addon = loadAddon();
const { layers: LAYERS } = addon.describeDiffusionGemma(GOLDEN_MODEL);
const BLOCKS = LAYERS - 1;
const { tensors } = await readRawGguf(GOLDEN_MODEL);

const gemma = (options: LoadOptions) =>
  ({ name: 'm', files: filesAt(GOLDEN_MODEL), family: 'uniform', options }) as const;

async function load(options: LoadOptions, on = library) {
  const fit = await fitModel(gemma(options), on);
  const { outcomes, placement } = placeModel(fit, { copyReason: null });
  const said = (kind: string) => outcomes.filter((each) => each.kind === kind).map(({ message }) => message);
  const { weights } = denoiserSetup(fit, 'uniform', new Vocabulary(GOLDEN_MODEL));
  return { weights, placement, said };
}

function movedBy(cpuTensors: string | undefined) {
  return [...tensors].filter(([name]) => cpuTensors !== undefined && new RegExp(cpuTensors).test(name));
}

afterEach(() => vi.restoreAllMocks());

describe('on a card that is a double, on which a layer takes 1 GB and its experts 4', () => {
  const GB = 1e9;

  function cardOf(size: number): typeof library {
    const gpu = { name: 'card', freeBytes: size * GB, totalBytes: size * GB, integrated: false };
    const OnCpu = addon.DiffusionGemma;
    vi.spyOn(addon, 'listGpus').mockReturnValue([gpu]);
    vi.spyOn(addon, 'diffusionGemmaGpu').mockReturnValue(gpu);
    vi.spyOn(addon, 'DiffusionGemma').mockImplementation(function (path, options) {
      return new OnCpu(path, { ...options, gpuLayers: 0 });
    });
    vi.spyOn(addon, 'estimateDiffusionGemma').mockImplementation((_, { gpuLayers, cpuTensors }) => {
      const moved = movedBy(cpuTensors).filter(([name]) => name.endsWith('down_exps.weight')).length;
      return { ram: 0, vram: (gpuLayers + 4 * (Math.max(0, gpuLayers - 1) - moved)) * GB };
    });
    return { ...library, backend: 'cuda', gpus: [gpu] };
  }

  test.for([
    { size: 20, gpuLayers: LAYERS, cpuExperts: 0 },
    { size: 14, gpuLayers: LAYERS, cpuExperts: 1 },
    { size: 6, gpuLayers: LAYERS, cpuExperts: BLOCKS },
    { size: 3, gpuLayers: 2, cpuExperts: BLOCKS },
  ])(
    'with $size GB, as few experts move as will do, and layers only after them',
    async ({ size, ...layout }) => {
      const { placement } = await load({}, cardOf(size));
      expect(placement).toMatchObject({ ...layout, expertLayers: BLOCKS, expertCacheMb: 0 });
    },
  );

  test('the load and the plan name the experts that move', async () => {
    const card = cardOf(14);
    const { weights, said } = await load({}, card);
    const moved = movedBy(weights.cpuTensors);
    expect(moved.map(([name]) => name)).toContain('blk.0.ffn_gate_up_exps.weight');
    expect(weights.mapped).toBe(false);
    expect(said('model.experts.cpu')).toEqual([
      `The experts of 1 of ${BLOCKS} layers lie in main memory, so that the rest fits the GPU`,
    ]);
    const { parts } = await planFit(gemma({}), card);
    expect(parts.experts.ram).toBe(moved.reduce((bytes, [, tensor]) => bytes + storedBytes(tensor), 0));
  });

  test('a count is kept, 0 moves whole layers, and a cache is said once to be of no use', async () => {
    const card = cardOf(14);
    expect((await load({ cpuExperts: 0 }, card)).placement).toMatchObject({ gpuLayers: 3, cpuExperts: 0 });
    const { placement, said } = await load({ cpuExperts: 2, expertCacheMb: 900 }, card);
    expect(placement).toMatchObject({ gpuLayers: LAYERS, cpuExperts: 2, expertCacheMb: 0 });
    expect(said('model.options.unused')).toEqual([
      'm is a diffusion model, so it has no use for expertCacheMb.',
    ]);
  });
});

test('on the CPU alone, a warning says that no experts move', async () => {
  const { said } = await load({ gpuLayers: 0, cpuExperts: 2 });
  expect(said('model.options.unused')).toEqual([
    'm runs on the CPU alone, so there is no use for cpuExperts 2.',
  ]);
});

describe.skipIf(!addon.diffusionGemmaGpu())('on the GPU (skipped where there is none)', () => {
  test.for([true, false])(
    "with experts in main memory, mapped %s, steps match transformers'",
    async (mapped) => {
      const { weights } = await load({ cpuExperts: 2 });
      const layout = { ...weights, mapped };
      expect(checkDiffusionGemma(GOLDEN_MODEL, layout)).toBeNull();
    },
  );

  test('the estimate moves them from the GPU to main memory', async () => {
    const plan = (cpuExperts: number) => planFit(gemma({ cpuExperts, contextLength: 256 }), library);
    const [whole, moved] = [await plan(0), await plan(BLOCKS)];
    expect(moved.memory.vram).toBeLessThan(whole.memory.vram);
    expect(moved.memory.ram).toBeGreaterThan(whole.memory.ram + 0.9 * moved.parts.experts.ram);
  });
});
