import { loadAddon } from '../../../addon/addon.ts';
import type { ContextOptions, NativeContext, NativeModel } from '../../../addon/llama.ts';
import {
  HEAD_BATCH,
  HEAD_SPARE_CELLS,
  type DrafterSetup,
  type SpeculationSetup,
} from '../../../jobs/setup.ts';
import { DraftModel } from './draft-model.ts';
import { Assistant, DFlash, Eagle3, Mtp, type HeadGraph } from './head-graphs.ts';
import { Head } from './head.ts';

/** A loaded model that is to be drafted for. */
export interface Target {
  model: NativeModel;
  context: NativeContext;
  /** A drafter keeps to the GPUs that its target uses. */
  gpuShares: number[] | undefined;
  /** Its batch is the most tokens that a drafter should read in one pass. */
  limits: ContextOptions;
}

/** What a target's context must offer for speculation. */
export function targetOptions({ rollback, drafter }: SpeculationSetup): Partial<ContextOptions> {
  if (!drafter || drafter.kind === 'model') return { rollback };
  return { rollback, states: { layers: drafter.targetLayers, outputsOnly: drafter.kind === 'assistant' } };
}

/** Loads a drafter, for a target that was opened with `targetOptions`. */
export function openNetwork(drafter: DrafterSetup, target: Target): DraftModel | Head {
  const { kind, path, gpuLayers } = drafter;
  const addon = loadAddon();
  const model =
    path === undefined
      ? target.model
      : addon.loadModel(path, { gpuLayers, gpuShares: target.gpuShares, mtp: kind === 'mtp' });
  const { length, batchSize, sequences, threads, flashAttention, copyLogits } = target.limits;
  const { preciseCache, keyType, valueType } = target.limits;
  const cache = { length, sequences, flashAttention, preciseCache, keyType, valueType };
  const limits = { ...cache, batchSize, outputsPerSequence: 1, threads, copyLogits };
  if (kind === 'model') return new DraftModel(new addon.Context(model, limits), target.context, limits);

  const open = (rowWidth: number, changes?: Partial<ContextOptions>): NativeContext =>
    new addon.Context(model, {
      ...limits,
      length: length + HEAD_SPARE_CELLS,
      batchSize: HEAD_BATCH,
      states: { layers: [] },
      head: { target: target.context, mtp: kind === 'mtp' || kind === 'assistant', rowWidth },
      ...changes,
    });
  return new Head(graphOf(drafter, open), target.context);
}

function graphOf(
  drafter: DrafterSetup,
  open: (rowWidth: number, changes?: Partial<ContextOptions>) => NativeContext,
): HeadGraph {
  const { kind, stateWidth, ownWidth, block } = drafter;
  if (block) {
    if (block.maskToken < 0) throw new Error('its file names no mask token');
    const context = open(0, { outputsPerSequence: block.size, bidirectional: !block.causal });
    return new DFlash(context, stateWidth, HEAD_BATCH, block);
  }
  if (kind === 'eagle3') return new Eagle3(open(ownWidth), stateWidth);
  return new (kind === 'assistant' ? Assistant : Mtp)(open(stateWidth), stateWidth, HEAD_BATCH);
}
