import type { ContextOptions, NativeModel } from './runtime.ts';

/** Every call blocks until it is done. */
export interface NativeEmbedder {
  readonly vocabularySize: number;
  /** Adds the tokens that the model wants around a text. The spelling of a control token stays text. */
  tokenize(text: string): Int32Array;
  /** The pooled vector, not scaled. A text longer than a batch is read in several, if the model has a cache. */
  embed(tokens: Int32Array): Float32Array;
}

export interface EmbedderAddon {
  Embedder: new (
    model: NativeModel,
    options: Pick<ContextOptions, 'length' | 'batchSize' | 'threads' | 'flashAttention'>,
  ) => NativeEmbedder;
}
