import { info } from '../../../support/outcomes.ts';
import { loadAddon } from '../addon/addon.ts';
import type { NativeEmbedder } from '../addon/llama.ts';
import { chooseKernels } from '../hardware/kernels/choice.ts';
import { placeModel, type Fit, type Placed } from './fit.ts';

export interface EmbeddingModel extends Placed {
  embedder: NativeEmbedder;
}

const POOLINGS = {
  mean: 'the mean over its tokens',
  cls: 'that of its first token',
  last: 'that of its last token',
};

/** There is no text to make beside a pass, so the model runs on the calling thread. */
export function loadEmbedder(fit: Fit, onProgress: (fraction: number) => void): EmbeddingModel {
  const { files, options, pooling } = fit.model;
  if (pooling === undefined || pooling === 'rank') {
    throw new Error('it is a reranker, which scores pairs of texts. Gesso does not run those');
  }
  const { layout, sizing, threads, pool } = fit;
  const addon = loadAddon();
  if (pool) addon.openThreadPool(pool);
  const kernels = fit.kernels && chooseKernels(fit.kernels);
  const model = addon.loadModel(files.weights[0], {
    gpuLayers: layout.gpuLayers,
    mapped: sizing.isMapped?.(layout),
    onProgress,
  });
  const embedder = new addon.Embedder(model, {
    length: layout.contextLength,
    batchSize: sizing.step(layout).batchSize,
    threads: threads.count,
    flashAttention: options.flashAttention,
  });
  const placed = placeModel(fit, { copyReason: null, kernels });
  const { outcomes } = placed;
  const pooled = `A text's embedding is ${POOLINGS[pooling]}, scaled to unit length`;
  outcomes.push(info(`model.pooling.${pooling}`, pooled));
  if (layout.contextLength < (options.contextLength ?? 0)) {
    const message = `The context is shorter than was chosen, since the model has only ${layout.contextLength} positions`;
    outcomes.push(info('model.context.capped', message));
  }
  return { ...placed, embedder };
}
