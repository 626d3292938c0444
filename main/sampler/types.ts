import type { LoadOptions } from '../../contract/load-options.ts';
import type { Settings, Stage } from '../../contract/settings.ts';

/** `auto` samples on CUDA where the logits are there, and otherwise on the CPU. */
export type SamplerBackend = NonNullable<LoadOptions['sampler']> | 'auto';
export type Kernels = 'reference' | 'portable' | 'avx2' | 'avx512' | 'neon' | 'accelerate' | 'metal' | 'cuda';
export type Algorithm = 'full-sort' | 'argmax' | 'select-first' | 'gumbel-max' | 'rejection' | 'dense';

/** Besides the stages that a user may reorder, bias comes first and one of the other three may come last. */
export type NativeStage = Stage | 'logit_bias' | 'mirostat_1' | 'mirostat_2' | 'adaptive_p';

/** What the sampler needs to know of a model's tokens. */
export interface SamplerVocabulary {
  size: number;
  endTokens: readonly number[];
  /** Tokens that the model says must never be drawn. */
  suppressedTokens?: readonly number[];
  /** The bytes of a token, control tokens spelt out. */
  piece(token: number): Uint8Array;
  /** Plain text to tokens, with no BOS and no control tokens. */
  tokenize(text: string): Int32Array;
}

/** Token sequences that break DRY's repeats: any one of `heads`, followed by `tail`. */
export interface Breaker {
  heads: Int32Array;
  tail: number[];
}

/** One request's settings, resolved against a vocabulary. It can be posted to another thread. */
export interface SamplerConfig {
  settings: Settings;
  vocabularySize: number;
  /** The stages to run, in order. */
  stages: NativeStage[];
  biases: { token: number; bias: number }[];
  /** Token sequences that DRY never matches across. */
  breakers: Breaker[];
  backend: SamplerBackend;
  /** Whether to compare every step with the reference. */
  check: boolean;
  /** Whether each draw comes with its `trace`. */
  trace?: boolean;
}

/** Entropy of the final distribution in nats, over the tokens that were not chosen greedily. */
export interface Gauges {
  last: number;
  mean: number;
  /** How many of those tokens had an entropy below 0.3. */
  low: number;
  total: number;
}

export interface TokenLogprob {
  token: number;
  logprob: number;
}

/** The drawn token's log-probability under one distribution, and that distribution's likeliest tokens. */
export interface Logprobs {
  logprob: number;
  top: TokenLogprob[];
}

export interface TokenLogprobs {
  token: number;
  /** The softmax of the logits as the model wrote them. */
  model: Logprobs;
  /** The distribution that the token was drawn from. */
  final: Logprobs;
}

/** Where logits were sampled. */
export interface Route {
  kernels: Kernels;
  /** Set when they had to be moved there, from wherever the forward pass left them. */
  copied?: true;
  /** Set when another back end should have sampled them, and is off or declined to. `reason` is a clause. */
  detour?: {
    from: Kernels;
    cause: 'off' | 'format' | 'stages' | 'long-list' | 'range' | 'guidance';
    reason: string;
  };
}

/** The result of sampling one row. */
export interface Draw extends Route {
  /** -1 when `error` is set. */
  token: number;
  /** Why this row, and no other, could not be sampled. */
  error?: string;
  /** Set when `top_logprobs` is above 0. */
  logprobs?: TokenLogprobs;
  /** A record, as main/sampler/trace-record.ts reads it. Set when the sampler traces. */
  trace?: Uint32Array;
  algorithm: Algorithm;
  /** How many logits were NaN, when any was. */
  nanCount?: number;
  /** Set when rejection ran out of rounds and took the likeliest token. */
  capped?: true;
  /** The reference's token, when every step is being checked. */
  expected?: number;
}

/** All state of one request: settings, history, random stream, mirostat and gauges. A draw advances it. */
export interface NativeSampler {
  gauges(): Gauges;
  /** Moves past a token that was not drawn: penalties see it, and nothing learns from it. */
  push(token: number): void;
  /** Goes back to where it was after `length` tokens of the reply. */
  rewind(length: number): void;
  /** Draws from the present state many times, without advancing it. Model logits never come this way. */
  survey(logits: Float32Array, draws: number): Survey;
  /** Frees its memory now, and not at some later collection. It cannot be used again. */
  close(): void;
}

export interface Survey {
  /** Like `counts`, indexed by token, and empty when the draw has an error. */
  probabilities: Float64Array;
  counts: Int32Array;
  entropy: number;
  /** The first draw; or a later one, if that hit the round cap or differed from the reference. */
  draw: Draw;
}

/** How to reduce the rows of one denoising step. */
export interface CanvasRequest {
  /** Tokens that have no chance, and count for nothing in entropy or probabilities. */
  banned?: Int32Array;
  /** At 0 the draw is the argmax, and the rest is untempered. */
  temperature: number;
  /** One number in [0, 1) for each row. Its draw is the first token by id whose cumulative chance exceeds that. */
  uniforms: Float64Array;
  backend: SamplerBackend;
  /** Whether entropy and probabilities are the model's own, with the temperature left to the draw alone. */
  untempered?: boolean;
  /** Whether to compare every row with the reference. */
  check?: boolean;
}

/** One entry for each row. */
export interface CanvasReduction extends Route {
  /** How many rows differ from the reference by more than rounding, when the step was checked. */
  mismatches?: number;
  /** Like `drawn`, -1 for a row with no finite logit. */
  argmax: Int32Array;
  drawn: Int32Array;
  nanCount: Int32Array;
  /** In nats. */
  entropy: Float64Array;
  /** The argmax's probability. */
  confidence: Float64Array;
  /** That, less the runner-up's. */
  margin: Float64Array;
  drawnProbability: Float64Array;
}

export interface SelfTestResult {
  name: string;
  passed: boolean;
  detail: string;
}

/** One step's sampling: a token under the default settings, or the reduction of a canvas. */
export interface Workload {
  vocabularySize: number;
  /** 0 for a token. */
  canvasRows: number;
  threads: number;
}

export interface TrialsAddon {
  /** Those that this CPU has, narrowest first. */
  instructionSets(): Kernels[];
  /** Opens a back end, and checks it against the reference. */
  testSampler(backend: Kernels): SelfTestResult;
  /** Microseconds for a step, on logits that the back end reads in place. Throws if it is off. */
  timeSampler(backend: Kernels | 'cpu', workload: Workload): number;
}

/** One step, on what a trace kept of its logits. */
export interface ReplayInput {
  config: SamplerConfig;
  history: Int32Array;
  /** Mirostat's limit on surprise, and the probability that adaptive-p aims for. */
  surpriseLimit: number;
  adaptiveTarget: number;
  tokens: Int32Array;
  logits: Float32Array;
  /** Indexes into FATES. Only a token that is `kept` takes part. */
  fates: Uint8Array;
  /** No other token's logit is higher, and together they weigh as much as `tailWeight` tokens at it. */
  ceiling: number;
  tailWeight: number;
}

/** One entry for each of the input's tokens. */
export interface Replay {
  fates: Uint8Array;
  chances: Float64Array;
  /** 1 where the fate depends on how the tail's weight is shared out. */
  doubted: Uint8Array;
  /** The most that any chance does. */
  spread: number;
}

export interface SamplerAddon extends TrialsAddon {
  replayStep(input: ReplayInput): Replay;
  Sampler: new (config: SamplerConfig, history: Int32Array) => NativeSampler;
}
