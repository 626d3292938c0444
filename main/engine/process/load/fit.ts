import type { GgufFileInfo } from 'node-llama-cpp';
import type { Outcome } from '../../../../contract/activity.ts';
import type { LoadPlan, Memory, Placement } from '../../../../contract/engine.ts';
import { appliesTo, kindOf, LOAD_OPTION_NAMES, type ModelKind } from '../../../../contract/load-options.ts';
import { info, warning } from '../../../support/outcomes.ts';
import type { Footprint, ModelToLoad } from '../../protocol/calls.ts';
import type { PoolOptions } from '../addon/llama.ts';
import { KernelReport } from '../hardware/kernels/report.ts';
import { planThreads, type ThreadPlan } from '../hardware/threads/plan.ts';
import { thisTopology } from '../hardware/threads/topology.ts';
import type { KernelPlan } from '../jobs/kernels.ts';
import type { Readiness } from '../jobs/messages.ts';
import { insightsInto } from './header.ts';
import { planKernels } from './kernel-plan.ts';
import type { Library } from './library.ts';
import { NONE, sum } from './memory.ts';
import {
  chooseLayout,
  defaultContextLength,
  planMemory,
  shortfallOf,
  withLongSteps,
  type Layout,
} from './memory-plan.ts';
import { placementOutcomes } from './placement-outcomes.ts';
import { backendMemory, processBytes } from './process-memory.ts';
import { sizingOf, type Sizing } from './sizing.ts';
import { withSpeculation } from './speculation.ts';

/** How a model is to lie on this machine. Only its header has been read. */
export interface Fit {
  model: ModelToLoad;
  library: Library;
  file: GgufFileInfo;
  sizing: Sizing;
  layout: Layout;
  threads: ThreadPlan;
  /** None where the CPU has next to nothing to compute. */
  pool: PoolOptions | undefined;
  footprint: Footprint;
  /** None where a GPU runs every layer. */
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
  const { options } = model;
  const threads = planThreads(options, thisTopology(library.llama.cpuMathCores));
  const { file, sizing } = await sizeProcess(model, library);
  const { constraints } = sizing;
  const layout = await withLongSteps(await planMemory(options, constraints), constraints);

  const onCpu = layout.gpuLayers < sizing.totalLayers;
  const usesPool = onCpu || model.family !== 'autoregressive' || threads.cpus.length > 0;
  const footprint = {
    memory: await constraints.estimate(layout),
    gpuRoom: constraints.available.vram,
    unified: constraints.unified,
    busyThreads: onCpu ? threads.count : 0,
    cores: threads.cores,
  };
  const pool = usesPool ? { threads: threads.count, cpus: threads.cpus, spin: onCpu } : undefined;
  const fit = { model, library, file, sizing, layout, threads, pool, footprint };
  return { ...fit, kernels: onCpu ? planKernels(fit) : undefined };
}

/** What `fitModel` would choose, and where that would throw for want of memory, why. */
export async function planFit(model: ModelToLoad, library: Library): Promise<LoadPlan> {
  const { file, sizing } = await sizeProcess(model, library);
  const { constraints, totalLayers, weights } = sizing;
  const layout = await withLongSteps(await chooseLayout(model.options, constraints), constraints);
  const memory = await constraints.estimate(layout);
  const shortfall = await shortfallOf(layout, constraints);
  const own = overhead(file, model, library, layout);
  return {
    contextLength: layout.contextLength,
    gpuLayers: layout.gpuLayers,
    backend: layout.gpuLayers > 0 ? library.backend : 'cpu',
    totalLayers,
    threads: planThreads(model.options, thisTopology(library.llama.cpuMathCores)).count,
    trainedContextLength: constraints.trainedContextLength ?? null,
    parallel: sizing.step(layout).sequences ?? 1,
    memory,
    weights,
    context: Math.max(0, memory.ram + memory.vram - weights - own.ram - own.vram),
    available: constraints.available,
    unified: constraints.unified,
    problem: shortfall && `${model.name} would not load: ${shortfall}.`,
  };
}

/** The model, its draft model and the process that holds them. */
async function sizeProcess(model: ModelToLoad, library: Library): Promise<Pick<Fit, 'file' | 'sizing'>> {
  const [path] = model.files.weights;
  const insights = await insightsInto(path, library, model.headerFolder);
  const file = insights.ggufFileInfo;
  const sizing = await withSpeculation(sizingOf({ ...model, path, insights }, library), model, library);
  const estimate = async (layout: Layout): Promise<Memory> =>
    sum(await sizing.constraints.estimate(layout), overhead(file, model, library, layout));
  return { file, sizing: { ...sizing, constraints: { ...sizing.constraints, estimate } } };
}

function overhead(
  file: GgufFileInfo,
  { options }: ModelToLoad,
  { backend }: Library,
  { gpuLayers }: Layout,
): Memory {
  return sum({ ram: processBytes(file), vram: 0 }, gpuLayers > 0 ? backendMemory(backend, options) : NONE);
}

/** Where the model runs, and each decision and fallback on the way there. */
export function placeModel(fit: Fit, { copyReason, kernels }: Readiness): Placed {
  const { model, library, sizing, layout, threads } = fit;
  const placement: Placement = {
    contextLength: layout.contextLength,
    gpuLayers: layout.gpuLayers,
    backend: layout.gpuLayers > 0 ? library.backend : 'cpu',
    totalLayers: sizing.totalLayers,
    threads: threads.count,
    logits: copyReason === null ? 'in-place' : 'copied',
  };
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
    ...threads.outcomes,
    fit.pool
      ? info(
          'model.pool.persistent',
          'One pool of threads lasts as long as the model, and does all its CPU work',
        )
      : info('model.pool.none', 'The GPU runs every layer, so no CPU threads are kept'),
    ...(kernels?.outcomes ?? []),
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

export function unusedOptions({ name, family, pooling, options }: ModelToLoad): Outcome[] {
  const kind = kindOf({ family, embeds: pooling !== undefined });
  const unused = LOAD_OPTION_NAMES.filter(
    (option) => options[option] !== undefined && !appliesTo(option, kind),
  );
  if (unused.length > 0) {
    const message = `${name} ${KIND_NAMES[kind]}, so it has no use for ${unused.join(' or ')}.`;
    return [warning('model.options.unused', message)];
  }
  if (options.draftModel === undefined || options.speculation !== false) return [];
  return [warning('model.options.unused', 'The draft model is not loaded, because speculation is off.')];
}
