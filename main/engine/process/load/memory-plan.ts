import type { Memory } from '../../../../contract/engine.ts';
import { formatBytes, formatCount } from '../../../../contract/format.ts';
import type { LoadOptions } from '../../../../contract/load-options.ts';
import { COMFORTABLE_SHARE } from '../../../support/machine.ts';
import { sum } from './memory.ts';

const LONGEST_DEFAULT_CONTEXT = 32_768;
const SHORTEST_DEFAULT_CONTEXT = 4096;

/** Where the weights are nearly all of it, a shorter context loses much and gains little. */
const LEAST_WORTHWHILE_SAVING = 0.04;

export interface Layout {
  contextLength: number;
  gpuLayers: number;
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
  const { available, estimate, longestContext = Infinity } = constraints;
  const longest = Math.min(options.contextLength ?? defaultContextLength(constraints), longestContext);
  const shortest =
    options.contextLength === undefined ? Math.min(longest, SHORTEST_DEFAULT_CONTEXT) : longest;
  const gpuLayers = Math.min(options.gpuLayers ?? Infinity, constraints.offloadableLayers);
  const withLayersThatFit = async (contextLength: number): Promise<Layout> => {
    const layout = { contextLength, gpuLayers };
    if (options.gpuLayers !== undefined || (await estimate(layout)).vram <= available.vram) return layout;
    return { contextLength, gpuLayers: await mostLayersThatFit(layout, constraints) };
  };

  const ideal = { contextLength: longest, gpuLayers };
  if (isRoomy(await estimate(ideal), constraints)) return ideal;
  const leanest = await withLayersThatFit(shortest);
  const least = await estimate(leanest);
  for (let contextLength = longest; contextLength > shortest; contextLength = Math.floor(contextLength / 2)) {
    const longer = { ...leanest, contextLength };
    const need = await estimate(longer);
    if (isRoomy(need, constraints)) return longer;
    const saving = 1 - (least.ram + least.vram) / (need.ram + need.vram);
    if (saving >= LEAST_WORTHWHILE_SAVING) continue;
    // Where layers are on the CPU anyway, a context that costs this little is worth one or two more.
    const layout = leanest.gpuLayers < gpuLayers ? await withLayersThatFit(contextLength) : longer;
    if ((await shortfallOf(layout, constraints)) === null) return layout;
  }
  return leanest;
}

/** Long steps get only memory that is left over, so they never cost a model context or layers. */
export async function withLongSteps(layout: Layout, constraints: Constraints): Promise<Layout> {
  const { estimate, longStepMargin } = constraints;
  if (!longStepMargin) return layout;
  const longer = { ...layout, longSteps: true };
  return isRoomy(sum(await estimate(longer), longStepMargin(longer)), constraints) ? longer : layout;
}

/** Why a layout does not fit, as a clause. */
export async function shortfallOf(layout: Layout, constraints: Constraints): Promise<string | null> {
  const { available, estimate } = constraints;
  const need = await estimate(layout);
  const context = `with a context of ${formatCount(layout.contextLength, 'token')}`;
  if (layout.gpuLayers > 0 && need.vram > available.vram) {
    return (
      `${context}, ${formatCount(layout.gpuLayers, 'layer')} on the GPU would take ${formatBytes(need.vram)}, ` +
      `and it has ${formatBytes(available.vram)} free. Choose fewer GPU layers or a shorter context`
    );
  }
  const ram = mainMemoryOf(need, constraints);
  if (ram <= available.ram) return null;
  return (
    `${context} it needs ${formatBytes(ram)} of memory, and this computer has ` +
    `${formatBytes(available.ram)}. Choose a smaller model or a shorter context`
  );
}

function isRoomy(need: Memory, constraints: Constraints): boolean {
  const { ram, vram } = constraints.available;
  return need.vram <= vram && mainMemoryOf(need, constraints) <= ram * COMFORTABLE_SHARE;
}

function mainMemoryOf({ ram, vram }: Memory, { unified }: Constraints): number {
  return ram + (unified ? vram : 0);
}

async function mostLayersThatFit(tooMany: Layout, { available, estimate }: Constraints): Promise<number> {
  let fitting = 0;
  let failing = tooMany.gpuLayers;
  while (failing - fitting > 1) {
    const gpuLayers = Math.floor((fitting + failing) / 2);
    if ((await estimate({ ...tooMany, gpuLayers })).vram <= available.vram) fitting = gpuLayers;
    else failing = gpuLayers;
  }
  return fitting;
}
