// What speculation adds to a load: snapshots of a recurrent state, and a drafter.
import type { GgufFileInfo } from 'node-llama-cpp';
import type { Memory } from '../../../../contract/engine.ts';
import { loadValue } from '../../../../contract/load-options.ts';
import type { DraftTraits } from '../../../gguf/drafters.ts';
import type { ModelToLoad } from '../../protocol/calls.ts';
import type { AutoregressiveSetup, BlockTraits, DrafterSetup } from '../jobs/setup.ts';
import { insightsInto } from './header.ts';
import type { Library } from './library.ts';
import { NONE, sum } from './memory.ts';
import type { Layout } from './memory-plan.ts';
import { sizingOf, type Sizing } from './sizing.ts';
import { headMemory, snapshotMemory } from './speculation-memory.ts';

/** Each token costs a copy of every slot's state, and few drafts are accepted beyond this, but for DFlash's. */
const ROLLBACK = 4;
const BLOCK_ROLLBACK = 7;
const USUAL_BLOCK = 16;

/** Adds the snapshots and the drafter to a model's sizing. */
export async function withSpeculation(sizing: Sizing, model: ModelToLoad, library: Library): Promise<Sizing> {
  if (!speculates(model)) return sizing;
  const target = await insightsInto(model.files.weights[0], library, model.headerFolder);
  const path = model.files.drafter?.[0];
  const own = path === undefined ? undefined : await insightsInto(path, library, model.headerFolder);
  const whole =
    path !== undefined && own && model.drafter?.kind === 'model'
      ? sizingOf({ ...model, path, insights: own, adapters: undefined }, library)
      : undefined;
  const drafting = {
    ...sizing,
    weights: sizing.weights + (own?.modelSize ?? 0),
    draftFile: own?.ggufFileInfo,
    // A drafter goes to the GPU only if all of its model does.
    draftLayers: ({ gpuLayers }: Layout): number =>
      gpuLayers < sizing.totalLayers ? 0 : (own ?? target).totalLayers,
  };

  const estimate = async (layout: Layout): Promise<Memory> => {
    const step = sizing.step(layout);
    const { rollback = 0, drafter } = speculationSetup(model, drafting, layout).speculation ?? {};
    // An MTP layer in the model's own file is its last, and so the first to go to the GPU.
    const place = {
      contextLength: layout.contextLength,
      gpuLayers: own ? drafting.draftLayers(layout) : layout.gpuLayers,
    };
    const head = drafter && !whole ? headMemory(drafter, (own ?? target).ggufFileInfo, place, step) : NONE;
    return sum(
      await sizing.constraints.estimate(layout),
      snapshotMemory(target, layout, rollback * (step.sequences ?? 1)),
      (await whole?.constraints.estimate(place)) ?? head,
    );
  };
  return { ...drafting, constraints: { ...sizing.constraints, estimate } };
}

export function speculationSetup(
  model: ModelToLoad,
  { draftFile, draftLayers }: Sizing,
  layout: Layout,
): Pick<AutoregressiveSetup, 'speculation'> {
  if (!speculates(model)) return {};
  const drafter = model.drafter && {
    ...shapeOf(model.drafter, draftFile),
    path: model.files.drafter?.[0],
    gpuLayers: draftLayers?.(layout) ?? 0,
    isNamed: model.options.draftModel !== undefined,
  };
  return { speculation: { rollback: drafter?.block ? BLOCK_ROLLBACK : ROLLBACK, drafter } };
}

function speculates({ family, pooling, options }: ModelToLoad): boolean {
  return family === 'autoregressive' && pooling === undefined && loadValue(options, 'speculation');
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
