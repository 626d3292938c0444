import type { GgufFileInfo } from 'node-llama-cpp';
import type { Outcome } from '../../../../contract/activity.ts';
import type { LoadPlan, Memory, Placement } from '../../../../contract/engine.ts';
import {
  appliesTo,
  kindOf,
  LOAD_OPTION_NAMES,
  type LoadOptionName,
  type LoadOptions,
  type ModelKind,
} from '../../../../contract/load-options.ts';
import { writesTokens } from '../../../gguf/family.ts';
import { info, warning } from '../../../support/outcomes.ts';
import type { Footprint, ModelToLoad } from '../../protocol/calls.ts';
import type { PoolOptions } from '../addon/llama.ts';
import { KernelReport } from '../hardware/kernels/report.ts';
import { planThreads, type ThreadPlan } from '../hardware/threads/plan.ts';
import { thisTopology } from '../hardware/threads/topology.ts';
import type { KernelPlan } from '../jobs/kernels.ts';
import type { Readiness } from '../jobs/messages.ts';
import { splitOver, type Portion } from './gpu-split.ts';
import { insightsInto } from './header.ts';
import { planKernels } from './kernel-plan.ts';
import type { Library } from './library.ts';
import { NONE, sum } from './memory.ts';
import { partsOf } from './memory-parts.ts';
import {
  chooseLayout,
  defaultContextLength,
  planMemory,
  shortfallOf,
  withExpertCache,
  withLongSteps,
  type Constraints,
  type Layout,
} from './memory-plan.ts';
import { offloadOutcomes } from './offload-outcomes.ts';
import { placementOutcomes } from './placement-outcomes.ts';
import { backendMemory, processBytes } from './process-memory.ts';
import { withProjector } from './projector.ts';
import { sizingOf, type Sizing } from './sizing.ts';
import { withSpeculation } from './speculation.ts';

/** How a model is to lie on this machine. Only its header has been read. */
export interface Fit {
  /** Without a projector that has been left out. */
  model: ModelToLoad;
  library: Library;
  file: GgufFileInfo;
  sizing: Sizing;
  layout: Layout;
  /** Each GPU's part, unless the split is left to llama.cpp. */
  split: Portion[];
  threads: ThreadPlan;
  /** None where the CPU has next to nothing to compute. */
  pool: PoolOptions | undefined;
  footprint: Footprint;
  /** None where a GPU holds every weight. */
  kernels: KernelPlan | undefined;
}

/** A loaded model. */
export interface Placed {
  name: string;
  placement: Placement;
  /** Where the model runs, and any fallback. */
  outcomes: Outcome[];
  kernels: KernelReport;
}

export async function fitModel(model: ModelToLoad, library: Library): Promise<Fit> {
  const threads = planThreads(model.options, thisTopology(library.llama.cpuMathCores));
  const { file, sizing } = await sizeProcess(model, library);
  const { constraints } = sizing;
  const layout = await layOut(model, constraints, planMemory);
  const memory = await constraints.estimate(layout);
  const split = splitOver(constraints.cards, constraints.layers, layout, memory.vram);

  const onCpu = layout.gpuLayers < sizing.totalLayers || constraints.layers.movedBytes(layout) > 0;
  const usesPool = onCpu || model.family !== 'autoregressive' || threads.cpus.length > 0;
  const footprint = {
    memory,
    gpuRoom: constraints.available.vram,
    unified: constraints.unified,
    busyThreads: onCpu ? threads.count : 0,
    cores: threads.cores,
  };
  const pool = usesPool ? { threads: threads.count, cpus: threads.cpus, spin: onCpu } : undefined;
  const files = { ...model.files, projector: sizing.projector && model.files.projector };
  const fit = { model: { ...model, files }, library, file, sizing, layout, split, threads, pool, footprint };
  return { ...fit, kernels: onCpu ? planKernels(fit) : undefined };
}

/** What `fitModel` would choose, and where that would throw for want of memory, why. */
export async function planFit(model: ModelToLoad, library: Library): Promise<LoadPlan> {
  const threads = planThreads(model.options, thisTopology(library.llama.cpuMathCores));
  const { file, sizing } = await sizeProcess(model, library);
  const { constraints } = sizing;
  const layout = await layOut(model, constraints, chooseLayout);
  const memory = await constraints.estimate(layout);
  const split = splitOver(constraints.cards, constraints.layers, layout, memory.vram);
  const shortfall = await shortfallOf(layout, constraints);
  const engine = overhead(file, model, library, layout);
  const adapters = adapterMemory(model, sizing, layout);
  const projector = sizing.projector?.(layout) ?? NONE;
  const apart = sum(engine, projector);
  const weights = sizing.weights + Math.round(adapters.ram + adapters.vram);
  return {
    ...placementOf({ model, library, sizing, layout, split, threads }),
    trainedContextLength: constraints.trainedContextLength ?? null,
    parallel: sizing.step(layout).sequences ?? 1,
    memory,
    weights,
    context: Math.max(0, memory.ram + memory.vram - weights - apart.ram - apart.vram),
    parts: partsOf(memory, { engine, adapters, projector }, sizing, layout),
    available: constraints.available,
    unified: constraints.unified,
    problem: shortfall && `${model.name} would not load: ${shortfall}.`,
  };
}

/** The expert cache and long steps get what `choose` leaves over. */
async function layOut(
  model: ModelToLoad,
  constraints: Constraints,
  choose: typeof chooseLayout,
): Promise<Layout> {
  const options = ownOptions(model);
  const layout = await withExpertCache(await choose(options, constraints), options, constraints);
  return await withLongSteps(layout, constraints);
}

function placementOf(
  fit: Pick<Fit, 'model' | 'library' | 'sizing' | 'layout' | 'split' | 'threads'>,
): Omit<Placement, 'logits'> {
  const { model, library, sizing, layout, split, threads } = fit;
  const { experts, layers } = sizing.constraints;
  const { contextLength, gpuLayers, cpuExperts = 0 } = layout;
  return {
    contextLength,
    gpuLayers,
    backend: gpuLayers > 0 ? library.backend : 'cpu',
    totalLayers: sizing.totalLayers,
    threads: threads.count,
    ...(writesTokens(model) && { batchSize: sizing.step(layout).batchSize }),
    ...(experts &&
      gpuLayers > 0 && {
        expertLayers: layers.mixtures,
        cpuExperts,
        expertCacheMb: Math.ceil(layers.cacheBytes(layout) / 1e6),
      }),
    ...(split.length > 0 && { tensorSplit: split.map((gpu) => gpu.layers).join(',') }),
  };
}

/** The model, its projector, its draft model and the process that holds them. */
async function sizeProcess(model: ModelToLoad, library: Library): Promise<Pick<Fit, 'file' | 'sizing'>> {
  const [path] = model.files.weights;
  const insights = await insightsInto(path, library, model.headerFolder);
  const file = insights.ggufFileInfo;
  const subject = { ...model, path, insights };
  const sizing = sizingOf(subject, library);
  const estimate = async (layout: Layout): Promise<Memory> =>
    sum(
      await sizing.constraints.estimate(layout),
      adapterMemory(model, sizing, layout),
      overhead(file, model, library, layout),
    );
  const whole = { ...sizing, constraints: { ...sizing.constraints, estimate } };
  return { file, sizing: await withSpeculation(await withProjector(whole, subject), model, library) };
}

function overhead(
  file: GgufFileInfo,
  { options }: ModelToLoad,
  { backend }: Library,
  { gpuLayers }: Layout,
): Memory {
  return sum({ ram: processBytes(file), vram: 0 }, gpuLayers > 0 ? backendMemory(backend, options) : NONE);
}

/** Each tensor of an adapter lies where the weight that it changes does. */
function adapterMemory(
  { adapters = [] }: ModelToLoad,
  { totalLayers }: Sizing,
  { gpuLayers }: Layout,
): Memory {
  const bytes = adapters.reduce((total, adapter) => total + adapter.bytes, 0);
  const vram = (bytes * gpuLayers) / totalLayers;
  return { ram: bytes - vram, vram };
}

/** Where the model runs, and each decision and fallback on the way there. */
export function placeModel(fit: Fit, { copyReason, kernels, outcomes: drafting = [] }: Readiness): Placed {
  const { model, library, sizing, threads } = fit;
  const placement: Placement = { ...placementOf(fit), logits: copyReason === null ? 'in-place' : 'copied' };
  const outcomes = [
    ...placementOutcomes({
      name: model.name,
      options: model.options,
      placement,
      gpus: sizing.gpus,
      trainedContextLength: sizing.constraints.trainedContextLength,
      defaultContextLength: defaultContextLength(sizing.constraints),
      copyReason,
    }),
    ...offloadOutcomes({ ...fit, model: { ...model, options: ownOptions(model) } }),
    ...threads.outcomes,
    fit.pool
      ? info(
          'model.pool.persistent',
          'One pool of threads lasts as long as the model, and does all its CPU work',
        )
      : info('model.pool.none', 'The GPU runs every layer, so no CPU threads are kept'),
    ...(kernels?.outcomes ?? []),
    ...drafting,
    ...unusedOptions(model),
    ...guessedTokenizer(fit),
    ...sizing.outcomes,
    ...library.fallbacks,
  ];
  return { name: model.name, placement, outcomes, kernels: new KernelReport(kernels) };
}

/** llama.cpp tells only its own log. Files from before May 2024 have no such name. */
function guessedTokenizer({ model, file }: Fit): Outcome[] {
  const { model: kind, pre } = file.metadata.tokenizer.ggml;
  if (kind !== 'gpt2' || pre !== undefined) return [];
  const message = `The file of ${model.name} names no pre-tokenizer, so prompts may be split otherwise than in training, and replies be worse. Download a newer conversion of it.`;
  return [warning('model.tokenizer.guessed', message)];
}

const KIND_NAMES: Record<ModelKind, string> = {
  autoregressive: 'writes token by token',
  diffusion: 'is a diffusion model',
  'masked-lm': 'is a masked language model',
  embedding: 'is an embedding model',
};

function modelKind({ family, pooling }: ModelToLoad): ModelKind {
  return kindOf({ family, embeds: pooling !== undefined });
}

/** The load options that were set, and are for another kind of model. */
function foreignOptions(model: ModelToLoad): LoadOptionName[] {
  return LOAD_OPTION_NAMES.filter(
    (option) => model.options[option] !== undefined && !appliesTo(option, modelKind(model)),
  );
}

function ownOptions(model: ModelToLoad): LoadOptions {
  const options: LoadOptions = { ...model.options };
  for (const name of foreignOptions(model)) options[name] = undefined;
  return options;
}

export function unusedOptions(model: ModelToLoad): Outcome[] {
  const { name, options } = model;
  const unused = foreignOptions(model);
  if (unused.length > 0) {
    const message = `${name} ${KIND_NAMES[modelKind(model)]}, so it has no use for ${unused.join(' or ')}.`;
    return [warning('model.options.unused', message)];
  }
  if (options.draftModel === undefined || options.speculation !== false) return [];
  return [warning('model.options.unused', 'The draft model is not loaded, because speculation is off.')];
}
