import type { Outcome } from '../../../../../contract/activity.ts';
import { loadAddon } from '../../addon/addon.ts';
import { cudaOutcomes } from '../../addon/cuda-products.ts';
import type { NativeDiffusionGemma } from '../../addon/diffusion-gemma.ts';
import type { DenoiserSetup } from '../../jobs/setup.ts';
import type { Run, Schedule } from './loop.ts';
import { MaskedSchedule } from './masked.ts';
import { blockCausal, encoder, fullAttention } from './predictors.ts';
import { Prefix } from './prefix.ts';
import { UniformSchedule } from './uniform.ts';

/** A loaded diffusion model. */
export interface Denoiser {
  copyReason: string | null;
  /** What loading it has to report. */
  outcomes?: Outcome[];
  /** Null where nothing outlasts a request. */
  prefix: Prefix | null;
  schedule(run: Run): Schedule;
}

const NO_ROWS = new Int32Array();

export function openDiffusionGemma(
  { path, weights, context }: DenoiserSetup,
  onProgress?: (fraction: number) => void,
): NativeDiffusionGemma {
  const { length: contextLength, batchSize, flashAttention, threads } = context;
  const layout = { ...weights, contextLength, batchSize, flashAttention };
  return new (loadAddon().DiffusionGemma)(path, { ...layout, threads, onProgress });
}

export function openDenoiser(setup: DenoiserSetup, onProgress?: (fraction: number) => void): Denoiser {
  const { path, weights, context, traits } = setup;
  const { gpuLayers } = weights;
  const { threads, batchSize } = context;
  const addon = loadAddon();

  if (traits.family === 'uniform') {
    const network = openDiffusionGemma(setup, onProgress);
    const prefix = new Prefix({
      truncate: (length) => network.truncate(length),
      append(_, tokens) {
        network.encode(tokens);
      },
    });
    const schedule = (run: Run): Schedule =>
      new UniformSchedule(run, { network, prefix, batchSize, stableSteps: traits.stableSteps });
    return { copyReason: network.copyReason, outcomes: cudaOutcomes(network.cudaProducts), prefix, schedule };
  }

  if (traits.family === 'masked-lm') {
    const network = new addon.MaskedLm(path, { gpuLayers, threads });
    const schedule = (run: Run): Schedule => new MaskedSchedule(run, encoder(run, network, traits), traits);
    return { copyReason: null, prefix: null, schedule };
  }

  const model = addon.loadModel(path, {
    ...weights,
    architecture: setup.twin,
    onProgress,
  });
  const network = new addon.MaskedContext(model, context, traits.maskToken);
  if (traits.family === 'masked') {
    const schedule = (run: Run): Schedule =>
      new MaskedSchedule(run, fullAttention(run, network, traits), traits);
    return { copyReason: network.copyReason, prefix: null, schedule };
  }

  const prefix = new Prefix({
    // Every pass begins by forgetting what lies at its position and beyond.
    truncate: () => true,
    append(position, tokens) {
      network.forward(position, tokens, NO_ROWS);
    },
  });
  const schedule = (run: Run): Schedule =>
    new MaskedSchedule(run, blockCausal(run, { network, prefix }, traits), traits);
  return { copyReason: network.copyReason, prefix, schedule };
}
