import type { CanvasReduction, CanvasRequest } from '../../../sampler/types.ts';
import type { CudaProducts } from './cuda-products.ts';

/** What decides how much memory a DiffusionGemma takes, and where. */
export interface DiffusionGemmaLayout {
  /** In tokens: the prefix and the canvas after it. */
  contextLength: number;
  /** Up to `layers`. The output head goes to the GPU first, then the blocks from last to first. */
  gpuLayers: number;
  /** The most tokens in one `encode`. It does not limit the canvas. */
  batchSize: number;
  /** Unset, it is used where the back end has it. True is an error where it does not. */
  flashAttention?: boolean;
  /** A regular expression for the names of the blocks' matrices that stay in main memory, wherever their block is. */
  cpuTensors?: string;
  /** False reads the weights that stay in main memory into pinned memory, where the GPU has use for it. */
  mapped?: boolean;
}

export interface DiffusionGemmaOptions extends DiffusionGemmaLayout {
  threads: number;
  onProgress?: (fraction: number) => void;
}

export interface DiffusionGemmaShape {
  readonly canvasLength: number;
  /** The blocks and the output head. */
  readonly layers: number;
  readonly vocabularySize: number;
  readonly trainedContextLength: number;
}

/** How the rows of a step were conditioned on the step before. All are 0 on a canvas's first step. */
export interface Conditioning {
  /** The rows that summed only the tokens that carry their mass. */
  peakedRows: number;
  /** How many tokens that was, in all. */
  tokens: number;
  /** The rows that summed over the whole vocabulary. */
  flatRows: number;
}

/** Weights, and the cache of one sequence. Every call blocks until it is done. Logits stay on the native side. */
export interface NativeDiffusionGemma extends DiffusionGemmaShape {
  /** Why logits are copied; null when they are read in place. */
  readonly copyReason: string | null;
  /** Null unless the GPU is on CUDA. */
  readonly cudaProducts: CudaProducts | null;
  readonly flashAttention: boolean;
  /** The tokens in the prefix cache. */
  readonly length: number;
  /** Appends up to `batchSize` tokens to the prefix: part of a prompt, or of a finished canvas. */
  encode(tokens: Int32Array): void;
  /**
   * Keeps the first `length` tokens, or returns false and changes nothing if the sliding layers have forgotten
   * what came before that point. A length of 0 always succeeds.
   */
  truncate(length: number): boolean;
  /**
   * One forward pass over up to `canvasLength` tokens that follow the prefix, which it leaves as it is.
   * `previousTemperature` is null on a canvas's first step. After that it is the last step's, above 0, and the
   * model is conditioned on that step's prediction: the prefix must be the same, and a row that the step lacked is
   * not conditioned. The last `reduce` supplies the bans, and if it ran at this temperature, the peaked rows' tokens.
   */
  denoise(canvas: Int32Array, previousTemperature: number | null): Conditioning;
  /** Reduces each row of the last `denoise`. Row i predicts position i of the canvas. */
  reduce(request: CanvasRequest): CanvasReduction;
  /** Frees the memory now, and not when the object is collected. Any later use throws. */
  close(): void;
}

/** `openLlama` comes before any of these. */
export interface DiffusionGemmaAddon {
  DiffusionGemma: new (path: string, options: DiffusionGemmaOptions) => NativeDiffusionGemma;
  /** Reads only the header. */
  describeDiffusionGemma(path: string): DiffusionGemmaShape;
  /** The bytes that a layout takes, mapped weights included. Reads only the header. */
  estimateDiffusionGemma(path: string, layout: DiffusionGemmaLayout): { ram: number; vram: number };
  /** The one GPU that it would use: the largest, discrete before integrated. */
  diffusionGemmaGpu(): { name: string; freeBytes: number } | null;
}
