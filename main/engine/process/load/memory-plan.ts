import type { Memory } from '../../../../contract/engine.ts';
import { formatBytes, formatCount } from '../../../../contract/format.ts';
import type { LoadOptions } from '../../../../contract/load-options.ts';
import { COMFORTABLE_SHARE } from '../../../support/machine.ts';
import { splitOver, type Cards, type Portion } from './gpu-split.ts';
import type { Layers, Offload } from './layers.ts';
import { NONE, sum } from './memory.ts';

const LONGEST_DEFAULT_CONTEXT = 32_768;
const SHORTEST_DEFAULT_CONTEXT = 4096;

/** Where the weights are nearly all of it, a shorter context loses much and gains little. */
const LEAST_WORTHWHILE_SAVING = 0.04;

/** A missed expert crosses a bus that is slower than main memory, so a cache pays only if it misses seldom. */
const LEAST_CACHED_SHARE = 1 / 3;

export interface Layout extends Offload {
  contextLength: number;
  /** The tokens in a step, where that is not the usual number. */
  batchSize?: number;
  /** Whether a batch has room for the long steps of a prompt that runs alone. */
  longSteps?: boolean;
}

export interface Constraints {
  trainedContextLength: number | undefined;
  /** For a model that has no use for more, whatever was chosen for models in general. */
  longestContext?: number;
  /** For a model to which a long context costs more than usual. */
  longestDefaultContext?: number;
  /** The layers that a GPU could take: 0 when there is none. */
  offloadableLayers: number;
  layers: Layers;
  /** For a model whose experts can leave the GPU without their layers. */
  experts?: {
    /** Whether the GPU has memory of its own, to which it copies them for a prompt or into a cache. */
    uploads: boolean;
    cachesByDefault: boolean;
    /** The batch that makes up for those copies. */
    batchSize: number | undefined;
  };
  cards?: Cards;
  /** All main memory, and what is free on the GPU. */
  available: Memory;
  /** Whether the GPU's memory is part of main memory. */
  unified: boolean;
  estimate: (layout: Layout) => Promise<Memory>;
  /** For a model that can take long steps: how far the estimate of a layout with them may fall short. */
  longStepMargin?: (layout: Layout) => Memory;
}

/** The context that a model gets where memory is plentiful. */
export function defaultContextLength({ trainedContextLength, longestDefaultContext }: Constraints): number {
  return Math.min(trainedContextLength ?? Infinity, longestDefaultContext ?? LONGEST_DEFAULT_CONTEXT);
}

/** As `chooseLayout`, but throws, with the numbers, when the model cannot fit. */
export async function planMemory(options: LoadOptions, constraints: Constraints): Promise<Layout> {
  const layout = await chooseLayout(options, constraints);
  const shortfall = await shortfallOf(layout, constraints);
  if (shortfall) throw new Error(shortfall);
  return layout;
}

/**
 * Chooses what the user left open. Context is given up before GPU layers are, since layers on the CPU slow every
 * token. Each length is compared with the shortest, as several small savings may add up to a fit.
 */
export async function chooseLayout(options: LoadOptions, constraints: Constraints): Promise<Layout> {
  const { estimate, longestContext = Infinity } = constraints;
  const longest = Math.min(options.contextLength ?? defaultContextLength(constraints), longestContext);
  const shortest =
    options.contextLength === undefined ? Math.min(longest, SHORTEST_DEFAULT_CONTEXT) : longest;
  const ideal = idealLayout(longest, options, constraints);
  const fitted = (contextLength: number): Promise<Layout> =>
    fitToGpu({ ...ideal, contextLength }, options, constraints);

  if (await isRoomy(ideal, constraints)) return await fitted(longest);
  const leanest = await fitted(shortest);
  const least = await estimate(leanest);
  // Where layers are on the CPU anyway, a context that costs little is worth one or two more. It is always worth
  // a few layers' experts, which slow a token far less.
  const hasCpuLayers = leanest.gpuLayers < ideal.gpuLayers;
  const mayMoveMore = hasCpuLayers || leanest.cpuExperts !== undefined || constraints.experts?.uploads;
  for (let contextLength = longest; contextLength > shortest; contextLength = Math.floor(contextLength / 2)) {
    const longer = { ...leanest, contextLength };
    if (await isRoomy(longer, constraints)) return longer;
    const need = await estimate(longer);
    const saving = 1 - (least.ram + least.vram) / (need.ram + need.vram);
    if (saving >= LEAST_WORTHWHILE_SAVING) continue;
    const layout = mayMoveMore ? await fitted(contextLength) : longer;
    const keepsLayers = hasCpuLayers || layout.gpuLayers === ideal.gpuLayers;
    if (keepsLayers && (await shortfallOf(layout, constraints)) === null) return layout;
  }
  return leanest;
}

/** All on the GPU, but for what the user chose. */
function idealLayout(contextLength: number, options: LoadOptions, constraints: Constraints): Layout {
  const { experts, layers, offloadableLayers } = constraints;
  const { gpuLayers = Infinity, cpuExperts, expertCacheMb, batchSize } = options;
  return {
    contextLength,
    gpuLayers: Math.min(gpuLayers, offloadableLayers),
    cpuExperts: experts && cpuExperts && Math.min(cpuExperts, layers.mixtures),
    expertCacheBytes: experts?.uploads && expertCacheMb !== undefined ? expertCacheMb * 1e6 : undefined,
    batchSize,
  };
}

/** Moves as little off the GPU as will do: experts first, which a token reads few of, and only then whole layers. */
async function fitToGpu(ideal: Layout, options: LoadOptions, constraints: Constraints): Promise<Layout> {
  const { experts, layers } = constraints;
  const fits = async (layout: Layout): Promise<boolean> => (await overflowOf(layout, constraints)) === null;
  if (!ideal.cpuExperts && (await fits(ideal))) return ideal;

  const movesExperts = experts !== undefined && options.cpuExperts === undefined;
  let lean = movesExperts ? { ...ideal, cpuExperts: layers.mixtures } : ideal;
  const withLongBatch = { ...lean, batchSize: ideal.batchSize ?? experts?.batchSize };
  if (layers.movedBytes(lean) > 0 && (await fits(withLongBatch))) lean = withLongBatch;

  if (await fits(lean)) {
    if (!movesExperts) return lean;
    return await fittingNearest(0, layers.mixtures, (cpuExperts) => ({ ...lean, cpuExperts }), fits);
  }
  if (options.gpuLayers !== undefined) return lean;
  return await fittingNearest(lean.gpuLayers, 0, (gpuLayers) => ({ ...lean, gpuLayers }), fits);
}

/** Bisects between a count whose layout does not fit and one whose layout does. */
async function fittingNearest(
  failing: number,
  fitting: number,
  layoutOf: (count: number) => Layout,
  fits: (layout: Layout) => Promise<boolean>,
): Promise<Layout> {
  if (Math.abs(failing - fitting) <= 1) return layoutOf(fitting);
  const middle = Math.floor((fitting + failing) / 2);
  return (await fits(layoutOf(middle)))
    ? await fittingNearest(failing, middle, layoutOf, fits)
    : await fittingNearest(middle, fitting, layoutOf, fits);
}

/**
 * Moves twice the experts that had to go, and caches them in the room that this frees. Experts chosen at random would
 * then be missed as often as they lay in main memory before, and a trained model returns to the same ones.
 */
export async function withExpertCache(
  layout: Layout,
  options: LoadOptions,
  constraints: Constraints,
): Promise<Layout> {
  const { experts, layers, available, estimate } = constraints;
  const isOpen = options.cpuExperts === undefined && options.expertCacheMb === undefined;
  if (!isOpen || !experts?.cachesByDefault || !layout.cpuExperts) return layout;
  const emptied = { ...layout, cpuExperts: Math.min(2 * layout.cpuExperts, layers.mixtures) };
  const expertCacheBytes = Math.floor((available.vram - (await estimate(emptied)).vram) / 1e6) * 1e6;
  const cached = { ...emptied, expertCacheBytes };
  const pays = expertCacheBytes > LEAST_CACHED_SHARE * layers.movedBytes(emptied);
  return pays && (await isRoomy(cached, constraints)) ? cached : layout;
}

/** Long steps get only memory that is left over, so they never cost a model context or layers. */
export async function withLongSteps(layout: Layout, constraints: Constraints): Promise<Layout> {
  const { longStepMargin } = constraints;
  if (!longStepMargin || layout.batchSize !== undefined) return layout;
  const longer = { ...layout, longSteps: true };
  return (await isRoomy(longer, constraints, longStepMargin(longer))) ? longer : layout;
}

/** Why a layout does not fit, as a clause. */
export async function shortfallOf(layout: Layout, constraints: Constraints): Promise<string | null> {
  const { available, estimate, layers } = constraints;
  const [cache, leastCache] = [layers.cacheBytes(layout), layers.leastCacheBytes(layout)];
  if (cache > 0 && cache < leastCache) {
    return `its expert cache needs at least ${Math.ceil(leastCache / 1e6)} MB, for the experts of one token. Choose that or more, or 0 for none`;
  }
  const context = `with a context of ${formatCount(layout.contextLength, 'token')}`;
  const full = await overflowOf(layout, constraints);
  if (full) {
    const others = [
      ...(constraints.experts && (layout.cpuExperts ?? 0) < layers.mixtures
        ? ['more experts on the CPU']
        : []),
      ...(cache > 0 ? ['a smaller expert cache'] : []),
      ...(constraints.cards?.shares ? ['another split'] : []),
    ];
    return (
      `${context}, ${formatCount(full.layers, 'layer')} on ${full.name} would take ${formatBytes(full.bytes)}, ` +
      `and it has ${formatBytes(full.room)} free. Choose ${[...others, 'fewer GPU layers'].join(', ')} or a shorter context`
    );
  }
  const ram = mainMemoryOf(await estimate(layout), constraints);
  if (ram <= available.ram) return null;
  return (
    `${context} it needs ${formatBytes(ram)} of memory, and this computer has ` +
    `${formatBytes(available.ram)}. Choose a smaller model or a shorter context`
  );
}

/** The GPU that has no room for its part, if there is one. */
async function overflowOf(layout: Layout, constraints: Constraints, margin = 0): Promise<Portion | null> {
  const { available, estimate, cards, layers } = constraints;
  if (layout.gpuLayers === 0) return null;
  const bytes = (await estimate(layout)).vram + margin;
  const whole = { name: 'the GPU', room: available.vram, layers: layout.gpuLayers, bytes };
  return [whole, ...splitOver(cards, layers, layout, bytes)].find((gpu) => gpu.bytes > gpu.room) ?? null;
}

async function isRoomy(layout: Layout, constraints: Constraints, margin = NONE): Promise<boolean> {
  const ram = mainMemoryOf(sum(await constraints.estimate(layout), margin), constraints);
  const isComfortable = ram <= constraints.available.ram * COMFORTABLE_SHARE;
  return isComfortable && (await overflowOf(layout, constraints, margin.vram)) === null;
}

function mainMemoryOf({ ram, vram }: Memory, { unified }: Constraints): number {
  return ram + (unified ? vram : 0);
}
