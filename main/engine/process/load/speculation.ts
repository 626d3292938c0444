// What speculation adds to a load: snapshots of a recurrent state, and a drafter.
import type { GgufFileInfo } from 'node-llama-cpp';
import type { Memory } from '../../../../contract/engine.ts';
import { loadValue } from '../../../../contract/load-options.ts';
import { writesTokens } from '../../../gguf/family.ts';
import type { DraftTraits } from '../../../gguf/drafters.ts';
import { warning } from '../../../support/outcomes.ts';
import type { ModelToLoad } from '../../protocol/calls.ts';
import type { BlockTraits, DrafterSetup, SpeculationSetup } from '../jobs/setup.ts';
import { insightsInto, type Insights } from './header.ts';
import type { Library } from './library.ts';
import { NONE, sum } from './memory.ts';
import { chooseLayout, shortfallOf, type Layout } from './memory-plan.ts';
import { sizingOf, type Sizing } from './sizing.ts';
import { headMemory, ROLLBACK_ARCHITECTURES, snapshotMemory } from './speculation-memory.ts';

/** Each token costs a copy of every slot's state, and few drafts are accepted beyond this, but for DFlash's. */
const ROLLBACK = 4;
const BLOCK_ROLLBACK = 7;
const USUAL_BLOCK = 16;
/** How well a model fits, from worst to best: not at all, with layers on the CPU, and wholly where it is wanted. */
const [REFUSED, SPLIT, WHOLE] = [0, 1, 2];

/** What speculation may take. */
interface Allowance {
  rollback: number;
  drafter: DraftTraits | undefined;
}

/**
 * Adds snapshots and the drafter to a model's sizing. Layers on the CPU would lose more than guesses gain, so where
 * the model fits only without some of that, speculation takes less.
 */
export async function withSpeculation(bare: Sizing, model: ModelToLoad, library: Library): Promise<Sizing> {
  const { options } = model;
  if (!writesTokens(model) || !loadValue(options, 'speculation')) return bare;
  const standingOf = async ({ constraints }: Sizing): Promise<number> => {
    const layout = await chooseLayout(options, constraints);
    if (await shortfallOf(layout, constraints)) return REFUSED;
    return layout.gpuLayers < Math.min(options.gpuLayers ?? Infinity, constraints.offloadableLayers)
      ? SPLIT
      : WHOLE;
  };
  if (!canTakeBack(await insightsInto(model.files.weights[0], library, model.headerFolder))) {
    if (options.draftModel === undefined) return { ...bare, speculation: () => ({ rollback: 0 }) };
    throw new Error('its recurrent state cannot take back a wrong guess. Use no draft model');
  }
  const [most, ...lesser] = allowancesOf(model);
  const full = await sizingWith(most, bare, model, library);
  const standing = await standingOf(full);
  const best = standing === WHOLE ? WHOLE : await standingOf(bare);
  if (standing >= best) return full;

  for (const allowance of lesser) {
    const sizing = await sizingWith(allowance, bare, model, library);
    if ((await standingOf(sizing)) < best) continue;
    const loss =
      most.drafter && !allowance.drafter ? 'runs without its drafter' : 'guesses fewer tokens ahead';
    const message = `${model.name} ${loss}, for want of memory. A shorter context or fewer requests at once would leave more.`;
    return { ...sizing, outcomes: [...sizing.outcomes, warning('model.speculation.reduced', message)] };
  }
  return full;
}

function canTakeBack({ isRecurrent, isHybrid, ggufFileInfo }: Insights): boolean {
  return (
    !(isRecurrent || isHybrid) || ROLLBACK_ARCHITECTURES.includes(ggufFileInfo.metadata.general.architecture)
  );
}

/** From the most to the least. A drafter that the user named is never left out. */
function allowancesOf({ drafter, options }: ModelToLoad): [Allowance, ...Allowance[]] {
  const rollback = drafter?.kind === 'dflash' ? BLOCK_ROLLBACK : ROLLBACK;
  const shorter = [2, 1].map((rollback) => ({ rollback, drafter }));
  const without = [2, 1, 0].map((rollback) => ({ rollback, drafter: undefined }));
  return [{ rollback, drafter }, ...shorter, ...(options.draftModel === undefined ? without : [])];
}

async function sizingWith(
  { rollback, drafter: traits }: Allowance,
  bare: Sizing,
  model: ModelToLoad,
  library: Library,
): Promise<Sizing> {
  const target = await insightsInto(model.files.weights[0], library, model.headerFolder);
  const path = traits && model.files.drafter?.[0];
  const own = path === undefined ? undefined : await insightsInto(path, library, model.headerFolder);
  const holder = own ?? target;
  const whole =
    path !== undefined && traits?.kind === 'model'
      ? sizingOf({ ...model, path, insights: holder, adapters: undefined }, library)
      : undefined;

  const speculation = ({ gpuLayers }: Layout): SpeculationSetup => ({
    rollback,
    drafter: traits && {
      ...shapeOf(traits, own?.ggufFileInfo),
      path,
      // A drafter goes to the GPU only if all of its model does. An MTP layer in the model's file is the first to go.
      gpuLayers: own ? (gpuLayers < bare.totalLayers ? 0 : own.totalLayers) : gpuLayers,
      isNamed: model.options.draftModel !== undefined,
    },
  });
  const drafterMemory = async (layout: Layout): Promise<Memory> => {
    const { drafter } = speculation(layout);
    if (!drafter) return NONE;
    const { contextLength, batchSize } = layout;
    const place = { contextLength, batchSize, gpuLayers: drafter.gpuLayers };
    return whole
      ? await whole.constraints.estimate(place)
      : headMemory(drafter, holder.ggufFileInfo, place, bare.step(layout));
  };
  const estimate = async (layout: Layout): Promise<Memory> =>
    sum(
      await bare.constraints.estimate(layout),
      snapshotMemory(target, layout, rollback * (bare.step(layout).sequences ?? 1)),
      await drafterMemory(layout),
    );
  return {
    ...bare,
    weights: bare.weights + (own?.modelSize ?? 0),
    draftFile: own?.ggufFileInfo,
    speculation,
    constraints: { ...bare.constraints, estimate },
  };
}

/** `file` is the drafter's own, if it has one. */
function shapeOf(
  { kind, width, targetLayers }: DraftTraits,
  file: GgufFileInfo | undefined,
): Omit<DrafterSetup, 'path' | 'gpuLayers' | 'isNamed'> {
  const readsLayers = kind === 'eagle3' || kind === 'dflash';
  return {
    kind,
    targetLayers: readsLayers ? targetLayers : [],
    stateWidth: readsLayers ? width * targetLayers.length : width,
    ownWidth: file?.architectureMetadata.embedding_length ?? width,
    block: file && kind === 'dflash' ? blockOf(file) : undefined,
  };
}

function blockOf({ metadata, architectureMetadata }: GgufFileInfo): BlockTraits {
  const shape = architectureMetadata as { block_size?: number; attention?: { causal?: boolean } };
  const { mask_token_id: maskToken = -1 } = metadata.tokenizer.ggml as { mask_token_id?: number };
  return { size: shape.block_size ?? USUAL_BLOCK, maskToken, causal: shape.attention?.causal ?? false };
}
