import type { CanvasReduction, CanvasRequest } from '../../../sampler/types.ts';

export interface MaskedLmOptions {
  /** Of the encoder. The head always runs on the CPU. */
  gpuLayers: number;
  threads: number;
}

/**
 * A BERT-class masked language model, which fills gaps. It keeps nothing between passes.
 * Every call blocks until it is done. Logits stay on the native side.
 */
export interface NativeMaskedLm {
  /** The most tokens in one pass. */
  readonly contextLength: number;
  readonly vocabularySize: number;
  /**
   * One pass over a whole text, which the caller has put between [CLS] and [SEP], the vocabulary's `bos` and `eos`.
   * Only the positions in `rows` are predicted, and never as the mask token.
   */
  forward(tokens: Int32Array, rows: Int32Array): void;
  /** Reduces the logits of the last `forward`: entry i is for position `rows[i]`. */
  reduce(request: CanvasRequest): CanvasReduction;
  /** Frees the memory now, and not when the object is collected. Any later use throws. */
  close(): void;
}

/** `openLlama` comes first. */
export interface MaskedLmAddon {
  MaskedLm: new (path: string, options: MaskedLmOptions) => NativeMaskedLm;
}
