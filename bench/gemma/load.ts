import { globSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { loadAddon, type Addon } from '../../main/engine/process/addon/addon.ts';
import { cudaOutcomes } from '../../main/engine/process/addon/cuda-products.ts';
import type {
  DiffusionGemmaLayout,
  NativeDiffusionGemma,
} from '../../main/engine/process/addon/diffusion-gemma.ts';
import { openDiffusionGemma } from '../../main/engine/process/decode/denoising/denoiser.ts';
import { Vocabulary } from '../../main/engine/process/formats/vocabulary.ts';
import { chooseKernels } from '../../main/engine/process/hardware/kernels/choice.ts';
import { fitModel, placeModel } from '../../main/engine/process/load/fit.ts';
import type { Library, openLibrary } from '../../main/engine/process/load/library.ts';
import { denoiserSetup } from '../../main/engine/process/load/load-model.ts';
import { backendMemory } from '../../main/engine/process/load/process-memory.ts';
import { usualStepFor } from '../../main/engine/process/load/sizing.ts';
import { filesAt } from '../../main/gguf/model-files.ts';
import { addonIn } from './release.ts';
import type { Job, Run } from './steps.ts';

export interface Loaded extends Pick<Run, 'room'> {
  model: NativeDiffusionGemma;
  batchSize: number;
  /** Where it lies, and whose kernels have run so far. */
  placement: () => string;
}

/** Opens llama.cpp as the Gesso in that folder does. */
export async function openLibraryOf(checkout: string, useGpu: boolean): Promise<Library> {
  const [file] = globSync('main/engine/*/load/library.ts', { cwd: checkout });
  if (file === undefined) throw new Error(`${checkout} is not a checkout of Gesso.`);
  const theirs = (await import(pathToFileURL(join(checkout, file)).href)) as {
    openLibrary: typeof openLibrary;
  };
  return await theirs.openLibrary({ useGpu, family: 'uniform' });
}

/** Takes the steps that the engine takes, on this thread. */
export async function loadOurs({ path, options }: Job, library: Library): Promise<Loaded> {
  const fit = await fitModel({ name: 'model', files: filesAt(path), family: 'uniform', options }, library);
  const setup = denoiserSetup(fit, 'uniform', new Vocabulary(path));
  if (setup.pool) loadAddon().openThreadPool(setup.pool);
  const kernels = setup.kernels && chooseKernels(setup.kernels);
  const model = openDiffusionGemma(setup);
  const placed = placeModel(fit, { copyReason: model.copyReason, kernels });
  const { gpuLayers, cpuExperts } = placed.placement;
  const placement = (): string =>
    [
      layersOnGpu(gpuLayers, model),
      ...(cpuExperts ? [`experts of ${cpuExperts} in main memory`] : []),
      ...placed.outcomes.filter(({ level }) => level !== 'info').map(({ kind }) => kind),
      ...[...placed.kernels.outcomes(), ...cudaOutcomes(model.cudaProducts)].map(({ kind }) => kind),
    ].join(', ');
  const room = Math.max(0, fit.sizing.constraints.available.vram - backendMemory(library.backend).vram);
  return { model, batchSize: setup.context.batchSize, room, placement };
}

/** As the release loads it: on llama.cpp's kernels, with as many whole layers on the GPU as fit. */
export function loadPeer({ path, options }: Job, { checkout, room }: NonNullable<Job['peer']>): Loaded {
  const addon = createRequire(import.meta.url)(addonIn(checkout)) as Addon;
  const { contextLength, threads } = options;
  const layoutWith = (gpuLayers: number): DiffusionGemmaLayout => ({
    contextLength,
    gpuLayers,
    batchSize: usualStepFor({ contextLength, gpuLayers }),
  });
  let gpuLayers = options.gpuLayers ?? addon.describeDiffusionGemma(path).layers;
  while (addon.estimateDiffusionGemma(path, layoutWith(gpuLayers)).vram > room) gpuLayers--;
  addon.openThreadPool({ threads, cpus: [], spin: true });
  const layout = layoutWith(gpuLayers);
  const model = new addon.DiffusionGemma(path, { ...layout, threads });
  return { model, batchSize: layout.batchSize, room, placement: () => layersOnGpu(gpuLayers, model) };
}

function layersOnGpu(count: number, { layers }: NativeDiffusionGemma): string {
  return count === 0 ? 'the CPU alone' : `${count} of ${layers} layers on the GPU`;
}
