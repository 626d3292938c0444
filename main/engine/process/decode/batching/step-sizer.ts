/** A prompt that runs alone takes steps up to this long, which is how long a cancellation or a newcomer waits. */
const ALONE_MS = 500;
/** Beside replies that are being written, each of which gets one token a step. */
const BESIDE_REPLIES_MS = 100;
/** Sizes are multiples of this, so that llama.cpp can reuse its graph and the kernels have whole tiles. */
const GRAIN = 32;
/** Two steps tell the fixed cost of a step only if one has this many times the tokens of the other. */
const TELLING_RATIO = 1.5;

interface TimedStep {
  tokens: number;
  ms: number;
  /** The request that had the step to itself, if one did. */
  reader: number | undefined;
}

/** Chooses how many tokens a step with a prefill holds, from how long such steps have taken. */
export class StepSizer {
  /** What a step holds where nothing speaks for another size. */
  readonly usual: number;
  readonly #most: number;
  #last: TimedStep | undefined;
  /** What a step costs however few its tokens: reading the weights, or sending them to a GPU. */
  #fixedMs = 0;

  constructor(usual: number, most: number) {
    this.usual = usual;
    this.#most = most;
  }

  /** Only the prompt's own steps count, since a token costs more the further into a conversation it lies. */
  alone(reader: number): number {
    if (this.#last?.reader !== reader) return this.usual;
    const { tokens, ms } = this.#last;
    return within((tokens * ALONE_MS) / ms, this.usual, this.#most);
  }

  /** At least half of the step's time goes to its tokens, or a prompt would crawl for little gain to the replies. */
  besideReplies(): number {
    if (!this.#last) return this.usual;
    const { tokens, ms } = this.#last;
    const fixedMs = Math.min(this.#fixedMs, ms);
    const spareMs = Math.max(BESIDE_REPLIES_MS - fixedMs, fixedMs);
    return within((tokens * spareMs) / (ms - fixedMs), GRAIN, this.usual);
  }

  record(step: TimedStep): void {
    const last = this.#last;
    this.#last = step;
    if (!last || Math.max(last.tokens / step.tokens, step.tokens / last.tokens) < TELLING_RATIO) return;
    const tokenMs = Math.max(0, (step.ms - last.ms) / (step.tokens - last.tokens));
    this.#fixedMs = Math.max(0, step.ms - tokenMs * step.tokens);
  }
}

function within(tokens: number, least: number, most: number): number {
  return Math.min(most, Math.max(least, Math.floor(tokens / GRAIN) * GRAIN));
}
