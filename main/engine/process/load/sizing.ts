import type { GgufFileInfo } from 'node-llama-cpp';
import type { Outcome } from '../../../../contract/activity.ts';
import type { Memory } from '../../../../contract/engine.ts';
import { writesTokens } from '../../../gguf/family.ts';
import { readHeaderSync } from '../../../gguf/header.ts';
import { obstacleTo } from '../../../gguf/support.ts';
import { COMFORTABLE_SHARE, thisMachine } from '../../../support/machine.ts';
import { warning } from '../../../support/outcomes.ts';
import type { Neighbours } from '../../protocol/calls.ts';
import { loadAddon } from '../addon/addon.ts';
import { checkDiffusionGemmaOnGpu } from '../addon/diffusion-gemma-check.ts';
import { ROWS_PER_SLOT, slotsFor, type SpeculationSetup } from '../jobs/setup.ts';
import {
  batchMemory,
  contextMemory,
  feedForwardMemory,
  memoryOf,
  spareLogits,
  type Step,
  type Subject,
} from './context-memory.ts';
import { cardsOf } from './gpu-split.ts';
import { Layers } from './layers.ts';
import type { Library } from './library.ts';
import { NONE, sum } from './memory.ts';
import type { Constraints, Layout } from './memory-plan.ts';
import { backendMemory, privateRoom } from './process-memory.ts';
import { twinOf } from './traits.ts';

/** A step cannot be interrupted, so on a CPU prompts are read in smaller ones. */
const CPU_STEPS = { usual: 128, long: 512 };
const GPU_STEPS = { usual: 512, long: 2048 };
/** Each step of a masked model runs over its whole context in one batch, whose memory grows with the square. */
const LONGEST_DEFAULT_MASKED_CONTEXT = 2048;
const MOST_MASKED_ROWS = 512;
/** Most embedding models read a text in one pass too. */
const LONGEST_DEFAULT_EMBEDDING_CONTEXT = 8192;

/** node-llama-cpp keeps back this share of a GPU, for what an estimate misses and for other programs. */
const SPARE_SHARE = 0.08;
const LEAST_SPARE_BYTES = 500e6;

/** What a model needs of this machine. */
export interface Sizing {
  constraints: Constraints;
  totalLayers: number;
  /** The bytes of its tensors, with and without a drafter's. */
  weights: number;
  ownWeights: number;
  /** The GPUs that it may use. */
  gpus: string[];
  outcomes: Outcome[];
  step(layout: Layout): Step;
  /** Whether llama.cpp may map the file, and need not read it into memory. */
  isMapped?(layout: Layout): boolean;
  draftFile?: GgufFileInfo;
  /** Its weights and working memory. None where the model is loaded to read text alone. */
  projector?: (layout: Layout) => Memory;
  /** None where the model does not speculate. */
  speculation?: (layout: Layout) => SpeculationSetup;
}

export function sizingOf(subject: Subject, library: Library): Sizing {
  const { backend } = library;
  // Asked afresh, since other models may have left since the library was opened.
  const gpus = backend === 'cpu' ? [] : loadAddon().listGpus();
  const freeBytes = gpus.reduce((bytes, gpu) => bytes + gpu.freeBytes, 0);
  const totalBytes = gpus.reduce((bytes, gpu) => bytes + gpu.totalBytes, 0);
  const vram = roomOn({ freeBytes, totalBytes }, subject, library);
  const machine = {
    available: { ram: thisMachine().memoryBytes, vram },
    unified: backend === 'metal' || gpus.some((gpu) => gpu.integrated),
    cards: writesTokens(subject) ? cardsOf(gpus, vram, subject.options.tensorSplit) : undefined,
  };
  return subject.family === 'uniform'
    ? ownGraph(subject, library, machine)
    : llamaGraph(subject, library, machine);
}

/**
 * The estimate counts the back end's own memory, which this process has already taken from what is free. A card that
 * other programs have mostly filled keeps back no more than a card as small as the rest would.
 */
function roomOn(
  gpu: Parameters<typeof gpuRoom>[0],
  { neighbours }: Subject,
  { llama, backend }: Library,
): number {
  const freeBytes = gpu.freeBytes + backendMemory(backend).vram;
  const room = gpuRoom({ ...gpu, freeBytes }, neighbours);
  return Math.max(0, room - Math.min(llama.vramPaddingSize, Math.max(LEAST_SPARE_BYTES, SPARE_SHARE * room)));
}

export function usualStepFor({ contextLength, gpuLayers, batchSize }: Layout): number {
  return Math.min(contextLength, batchSize ?? (gpuLayers > 0 ? GPU_STEPS : CPU_STEPS).usual);
}

function longStepFor({ contextLength, gpuLayers }: Layout): number {
  return Math.min(contextLength, (gpuLayers > 0 ? GPU_STEPS : CPU_STEPS).long);
}

type Machine = Pick<Constraints, 'available' | 'unified' | 'cards'>;

/** Experts that are read lie in pinned memory, from which a card copies them several times as fast. */
function pinningOf(layers: Layers, { unified }: Machine): (layout: Layout) => boolean {
  const pinnable = privateRoom(COMFORTABLE_SHARE);
  return (layout) =>
    layers.cacheBytes(layout) > 0 ||
    (!unified && layers.movedBytes(layout) > 0 && layers.cpuBytes(layout) <= pinnable);
}

function llamaGraph(subject: Subject, library: Library, machine: Machine): Sizing {
  const { family, pooling, insights, options } = subject;
  const file = insights.ggufFileInfo;
  // llama.cpp would say only that it cannot make sense of the file, and some of these it would run wrongly.
  const obstacle = obstacleTo(file.metadata.general.architecture, readHeaderSync(subject.path));
  if (obstacle !== null) throw new Error(obstacle);
  const { totalLayers, trainContextSize } = insights;
  if (family === 'masked-lm' && (options.contextLength ?? 0) > (trainContextSize ?? Infinity)) {
    throw new Error(`it has only ${trainContextSize} positions. Choose a context no longer than that`);
  }

  const layers = new Layers(file, totalLayers);
  const slots = slotsFor(file, options);
  const step = (layout: Layout): Step => {
    const { contextLength } = layout;
    if (pooling) return { batchSize: readsInParts(subject) ? usualStepFor(layout) : contextLength, rows: 0 };
    if (family === 'masked-lm') return { batchSize: contextLength, rows: contextLength };
    if (family === 'masked')
      return { batchSize: contextLength, rows: Math.min(contextLength, MOST_MASKED_ROWS) };
    if (family === 'block') return { batchSize: usualStepFor(layout), rows: usualStepFor(layout) };
    const batchSize = layout.longSteps ? longStepFor(layout) : usualStepFor(layout);
    return { batchSize, rows: ROWS_PER_SLOT, sequences: slots };
  };
  // Metal takes all of a mapped file from its first tensor on the GPU to its last, and the output layer usually
  // comes first. So leaving layers to the CPU would free nothing.
  const isMappedOnMetal = (layout: Layout): boolean =>
    layout.gpuLayers === 0 || (layout.gpuLayers >= totalLayers && layers.movedBytes(layout) === 0);
  const pinsExperts = pinningOf(layers, machine);
  const isMapped = (layout: Layout): boolean =>
    library.backend === 'metal' ? isMappedOnMetal(layout) : !pinsExperts(layout);
  const estimate = async (layout: Layout): Promise<Memory> => {
    // llama.cpp cannot size a file with a head that it does not know, and such a model is small.
    if (family === 'masked-lm') return { ram: 2 * insights.modelSize, vram: 0 };
    const weights = await insights.estimateModelResourceRequirementsV2({
      gpuLayers: layout.gpuLayers,
      useMmap: isMapped(layout),
    });
    const context = await contextMemory(subject, layout, step(layout));
    const moved = layers.movedBytes(layout);
    const copies = machine.unified ? 0 : layers.uploadBytes(layout) + layers.cacheBytes(layout);
    return sum(
      memoryOf(weights),
      { ram: moved, vram: copies - moved },
      context,
      layout.batchSize === undefined ? NONE : batchMemory(subject, layout, usualStepFor(layout)),
      layout.longSteps
        ? feedForwardMemory(subject, layout, longStepFor(layout) - usualStepFor(layout))
        : NONE,
      family === 'masked' ? maskedExtras(file, layout, totalLayers) : NONE,
    );
  };
  // Without flash attention, a step's memory is its tokens times the context's, for every head.
  const takesLongSteps = writesTokens(subject) && options.flashAttention !== false;
  const movesExperts = library.backend !== 'cpu' && !pooling && family !== 'masked-lm';
  const experts = {
    uploads: !machine.unified,
    // Elsewhere the cache has never been timed.
    cachesByDefault:
      writesTokens(subject) && library.backend === 'cuda' && !machine.unified && !machine.cards,
    // Each step of a prompt copies nearly every expert, however few its tokens.
    batchSize: takesLongSteps && !machine.unified ? GPU_STEPS.long : undefined,
  };
  const constraints = {
    ...machine,
    trainedContextLength: trainContextSize,
    longestContext: pooling && trainContextSize,
    longestDefaultContext: longestDefaultContext(subject),
    offloadableLayers: library.backend === 'cpu' ? 0 : totalLayers,
    layers,
    experts: movesExperts && layers.mixtures > 0 ? experts : undefined,
    estimate,
    longStepMargin: takesLongSteps
      ? (layout: Layout): Memory => spareLogits(subject, layout, step(layout))
      : undefined,
  };
  const gpus = library.gpus.map(({ name }) => name);
  const weights = insights.modelSize;
  return { constraints, totalLayers, weights, ownWeights: weights, gpus, outcomes: [], step, isMapped };
}

function longestDefaultContext({ family, pooling }: Subject): number | undefined {
  if (pooling) return LONGEST_DEFAULT_EMBEDDING_CONTEXT;
  return family === 'masked' ? LONGEST_DEFAULT_MASKED_CONTEXT : undefined;
}

/** Only where no token sees a later one, and the last speaks for them all. */
function readsInParts({ pooling, insights }: Subject): boolean {
  const { attention } = insights.ggufFileInfo.architectureMetadata as { attention?: { causal?: boolean } };
  return pooling === 'last' && attention?.causal !== false;
}

/** What llama.cpp's estimate leaves out: logits on the host, and the cache that a twin architecture brings. */
function maskedExtras(file: GgufFileInfo, { contextLength, gpuLayers }: Layout, totalLayers: number): Memory {
  const { general, tokenizer } = file.metadata;
  const keys = file.fullTensorInfo?.filter(({ name }) => name.endsWith('.attn_k.weight')) ?? [];
  const width = keys.reduce((total, { dimensions }) => total + Number(dimensions[1]), 0);
  const cache = twinOf(general.architecture) ? 2 * width * contextLength * Uint16Array.BYTES_PER_ELEMENT : 0;
  const rows = Math.min(contextLength, MOST_MASKED_ROWS);
  const logits = rows * tokenizer.ggml.tokens.length * Float32Array.BYTES_PER_ELEMENT;
  const onGpu = gpuLayers / totalLayers;
  return { ram: logits + cache * (1 - onGpu), vram: cache * onGpu };
}

function ownGraph(subject: Subject, library: Library, machine: Machine): Sizing {
  const { path, options, insights } = subject;
  const addon = loadAddon();
  const { flashAttention } = options;
  const { layers: totalLayers, canvasLength, trainedContextLength } = addon.describeDiffusionGemma(path);
  const offered = library.backend === 'cpu' ? null : addon.diffusionGemmaGpu();
  const fault = offered && checkDiffusionGemmaOnGpu(flashAttention);
  const gpu = fault ? null : offered;
  const message = `DiffusionGemma runs on the slower CPU, because on ${offered?.name} ${fault}. A newer GPU driver may mend that.`;

  const [largest] = gpu ? addon.listGpus().sort((one, other) => other.totalBytes - one.totalBytes) : [];
  const vram = largest ? roomOn(largest, subject, library) : 0;
  const layers = new Layers(insights.ggufFileInfo, totalLayers);
  const pinsExperts = pinningOf(layers, machine);
  // A step uses nearly every expert, so a cache would save no copy. A longer batch would take the room of experts,
  // which every step would then pay for.
  const experts = { uploads: !machine.unified, cachesByDefault: false, batchSize: undefined };
  const constraints = {
    available: { ...machine.available, vram },
    unified: machine.unified,
    trainedContextLength,
    offloadableLayers: gpu ? totalLayers : 0,
    layers,
    experts: gpu ? experts : undefined,
    estimate: (layout: Layout): Promise<Memory> =>
      Promise.resolve(
        addon.estimateDiffusionGemma(path, {
          ...layout,
          batchSize: usualStepFor(layout),
          flashAttention,
          cpuTensors: layers.movedTensors(layout),
        }),
      ),
  };
  return {
    constraints,
    totalLayers,
    weights: insights.modelSize,
    ownWeights: insights.modelSize,
    gpus: gpu ? [gpu.name] : [],
    outcomes: fault ? [warning('model.gpu-check.failed', message)] : [],
    step: (layout) => ({ batchSize: usualStepFor(layout), rows: canvasLength }),
    isMapped: (layout) => !pinsExperts(layout),
  };
}

/** CUDA and Vulkan take other processes' memory off what is free. Metal does not, so the total bounds it too. */
export function gpuRoom(gpu: { freeBytes: number; totalBytes: number }, neighbours?: Neighbours): number {
  return Math.min(gpu.freeBytes + (neighbours?.leaving ?? 0), gpu.totalBytes - (neighbours?.staying ?? 0));
}
