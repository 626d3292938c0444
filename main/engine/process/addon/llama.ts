import type { CanvasReduction, CanvasRequest, Draw, NativeSampler } from '../../../sampler/types.ts';
import type { NativeConstraint } from './constraint.ts';
import type { ModelOptions } from './model-options.ts';
import type { ProjectorHost } from './projector-addon.ts';

export interface VocabularyTables {
  /** Token i is `bytes.subarray(offsets[i], offsets[i + 1])`. A control token is spelt out. */
  bytes: Uint8Array;
  offsets: Int32Array;
  /** llama.cpp's `llama_token_attr` bits. */
  attributes: Int32Array;
  endTokens: Int32Array;
  suppressedTokens: Int32Array;
  /** -1 where the vocabulary has none. */
  bos: number;
  eos: number;
  /** What comes before each part, when a model fills in the middle. */
  prefix: number;
  suffix: number;
  middle: number;
  addsBos: boolean;
}

export interface NativeTokenizer {
  /** Adds no BOS, and treats the spelling of a control token as ordinary text. */
  tokenize(text: string): Int32Array;
  tables(): VocabularyTables;
  chatTemplate(): string | null;
}

/** An opaque handle on loaded weights. */
export interface NativeModel {
  readonly brand: unique symbol;
}

export interface ContextOptions {
  /** In tokens, shared by all sequences. */
  length: number;
  /** The most tokens in one step. */
  batchSize: number;
  sequences: number;
  outputsPerSequence: number;
  threads: number;
  /** Unset leaves the choice to llama.cpp. */
  flashAttention?: boolean;
  copyLogits?: boolean;
  /** Caches keys and values as 32-bit floats, and not as 16-bit ones. */
  preciseCache?: boolean;
  /** ggml's numbers for the types of the cached keys and values, which are otherwise 16-bit floats. */
  keyType?: number;
  valueType?: number;
  /** The room on the GPU for copies of experts that lie in main memory. */
  expertCacheBytes?: number;
  /** LoRA adapters in GGUF. */
  adapters?: { path: string; scale: number }[];
  /** How many tokens of a pass a recurrent state can take back. Each costs a copy of every sequence's state. */
  rollback?: number;
  /** Whether the tokens of a pass see each other. */
  bidirectional?: boolean;
  /**
   * Which hidden states `states` gives: the inputs of these layers side by side, or with none the final state.
   * With `outputsOnly`, only tokens that have logits have a final state.
   */
  states?: { layers: number[]; outputsOnly?: boolean };
  /**
   * Makes it the context of a draft head, which may use its target's weights and cache. `mtp` runs the layers for
   * multi-token prediction. Each token comes with `rowWidth` numbers.
   */
  head?: { target: NativeContext; mtp: boolean; rowWidth: number };
}

/** Consecutive tokens of one sequence. */
export interface Run {
  sequence: number;
  position: number;
  tokens: Int32Array;
  /** How many of the last tokens get a row of logits. */
  outputs: number;
  /** A row for each token. With NO_TOKEN for a token, the model takes the row alone. */
  embeddings?: Float32Array;
  /** For a picture's cells, theirs from its chunk. `position` is then the chunk's, even if the run is a later part of it. */
  coordinates?: Int32Array;
  /** Whether its tokens see each other. Such a run is alone in its step. */
  bidirectional?: boolean;
}

export const NO_TOKEN = -1;

/** One request's rows of a step. */
export interface RowPick {
  sampler: NativeSampler;
  row: number;
  /** The drafted tokens that the later rows follow. A row is drawn from only if the token before it was accepted. */
  draft?: Int32Array;
  /** Tokens that the first row may not draw. */
  banned?: Int32Array;
  constraint?: NativeConstraint;
}

/** What a model with recurrent state asks of the runs of a step: equal lengths, and perhaps consecutive ids. */
export type Lockstep = 'none' | 'equal-runs' | 'equal-neighbours';

/** Every call blocks until it is done. Logits stay on the native side. */
export interface NativeContext {
  /** Why logits are copied; null when they are read in place. */
  readonly copyReason: string | null;
  /** Whether `truncate` can fail. */
  readonly needsCheckpoints: boolean;
  readonly lockstep: Lockstep;
  /** How many tokens `truncate` can take back, straight after a pass of one more. Infinity without a recurrent state. */
  readonly rollback: number;
  readonly vocabularySize: number;
  /** A token's bytes. A control token has none, unless it is spelt out. */
  piece(token: number, spellControl: boolean): Uint8Array;
  tables(): VocabularyTables;
  /** Adds no BOS, and treats the spelling of a control token as ordinary text. */
  tokenize(text: string): Int32Array;
  /** One forward pass over runs in rising order of sequence. A step that llama.cpp would split is refused. */
  decode(runs: Run[]): void;
  /**
   * The same, but where the cache has no room it returns false and changes nothing. Where the context `overlaps`, a
   * pass with outputs is only queued, and whatever needs it waits for it.
   */
  tryDecode(runs: Run[]): boolean;
  readonly overlaps: boolean;
  /** Waits for the last pass. Returns the milliseconds spent waiting for it since `tryDecode`, in `draw` too. */
  finish(): number;
  /** Draws for all requests of the last decode at once. The picks must cover its rows, in order, or else only `row`. */
  draw(picks: RowPick[], row?: number): Draw[][];
  /** The hidden states of the last pass, row after row. */
  states(): Float32Array;
  /** Runs the model's encoder on `count` rows. `states` then gives its results. */
  encode(embeddings: Float32Array, count: number): void;
  /** From its next pass of a new shape on, a head scores only this many of the first tokens, where it can. */
  cutVocabulary(tokens: number): void;
  /** How many tokens its last pass scored. */
  readonly scoredTokens: number;
  /** Draws from each row of the last decode, with the sampler at the same index. */
  sample(samplers: NativeSampler[]): Draw[];
  /** Keeps the first `length` tokens, or returns false and changes nothing. A length of 0 always succeeds. */
  truncate(sequence: number, length: number): boolean;
  /** The state that `truncate` cannot rewind. Restore it, then truncate to where it was taken. */
  checkpoint(sequence: number): Uint8Array<ArrayBuffer>;
  restore(sequence: number, checkpoint: Uint8Array): boolean;
  /** Lets an empty sequence use the cells of another. It needs a checkpoint of its own, where those are needed. */
  share(source: number, target: number): void;
  /** All that a sequence holds, or null if that is more than `mostBytes`. */
  save(sequence: number, mostBytes: number): Uint8Array<ArrayBuffer> | null;
  /** After a failure the sequence must be emptied. */
  load(sequence: number, state: Uint8Array): boolean;
}

/** One sequence of a masked or block diffusion model. The tokens of a pass see each other, and the cache before them. */
export interface NativeMaskedContext {
  readonly copyReason: string | null;
  /**
   * Forgets all from `position` on, and runs `tokens` there. `rows` are the rising indices into `tokens` that get
   * logits. An architecture without a cache takes only position 0.
   */
  forward(position: number, tokens: Int32Array, rows: Int32Array): void;
  /** Keeps the last pass's logits as those of the model without its prompt. */
  keepUnconditional(): void;
  /** Moves the last pass's logits away from the kept ones, by `weight` times the difference. */
  guide(weight: number): void;
  /** Reduces the rows of the last pass. The mask token has no chance in them. */
  reduce(request: CanvasRequest): CanvasReduction;
}

/** Every call blocks until it is done. */
export interface NativeEmbedder {
  readonly vocabularySize: number;
  /** Adds the tokens that the model wants around a text. The spelling of a control token stays text. */
  tokenize(text: string): Int32Array;
  /** The pooled vector, not scaled. A text longer than a batch is read in several, if the model has a cache. */
  embed(tokens: Int32Array): Float32Array;
}

export interface PoolOptions {
  /** The calling thread is one of them. */
  threads: number;
  /** Each thread is pinned to one of these, going round again if they are too few. Empty pins none. */
  cpus: number[];
  /** Whether the threads spin for a moment between passes, and do not sleep at once. */
  spin: boolean;
}

export interface Gpu {
  name: string;
  integrated: boolean;
  freeBytes: number;
  totalBytes: number;
}

export interface LlamaAddon {
  /** Binds llama.cpp for every thread of the process. It comes before the rest. */
  openLlama(libraryPaths: string[]): void;
  /** Loads a build's back ends, where node-llama-cpp has not. It comes before `openLlama`. */
  loadBackends(libraryPaths: string[], folder: string): void;
  /** Whether the system can open a shared library of this name. Needs no `openLlama`. */
  hasLibrary(name: string): boolean;
  /** The GPUs that llama.cpp spreads a model over, in its order: integrated ones only where there is no other. */
  listGpus(): Gpu[];
  /** The newest CUDA that NVIDIA's driver supports, such as `13.0`; null with no driver. Needs no `openLlama`. */
  cudaDriverVersion(): string | null;
  /** Sets an environment variable so that llama.cpp sees it, which on Windows `process.env` does not. */
  setVariable(name: string, value: string): void;
  /** Every context that this thread creates from now on computes on the pool. A thread opens at most one. */
  openThreadPool(options: PoolOptions): void;
  /** Threads that give the same `key` share one vocabulary. */
  Tokenizer: new (path: string, key?: string) => NativeTokenizer;
  /** Formats with the built-in format that llama.cpp takes a Jinja template for; null if it knows none. */
  formatBuiltIn(
    template: string,
    messages: { role: string; content: string }[],
    openReply: boolean,
  ): string | null;
  loadModel(path: string, options: ModelOptions): NativeModel;
  /** With `model`, it includes the model that this process has loaded from that path. */
  projectorHost(model?: string): ProjectorHost;
  Context: new (model: NativeModel, options: ContextOptions) => NativeContext;
  MaskedContext: new (model: NativeModel, options: ContextOptions, maskToken: number) => NativeMaskedContext;
  Embedder: new (
    model: NativeModel,
    options: Pick<ContextOptions, 'length' | 'batchSize' | 'threads' | 'flashAttention'>,
  ) => NativeEmbedder;
}
