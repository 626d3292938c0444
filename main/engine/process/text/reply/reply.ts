import type { Outcome } from '../../../../../contract/activity.ts';
import type { FinishReason } from '../../../../../contract/engine.ts';
import type { GenerationEvent, GenerationResult } from '../../../../inference/generation.ts';
import type { Gauges, TokenLogprobs } from '../../../../sampler/types.ts';
import type { JobEvent } from '../../jobs/reply-job.ts';
import { GrowingReply } from './growing-reply.ts';
import type { Pieces, ReplyText } from '../../formats/reply/reply-text.ts';
import { spellLogprobs } from './spelt-logprobs.ts';

type DrawEvent = Extract<JobEvent, { type: 'draw' }>;

/** A reply that is drawn a token at a time. */
export class Reply extends GrowingReply {
  readonly #pieces: Pieces;
  readonly #logprobs: TokenLogprobs[] = [];
  #reasoningTokens = 0;
  #gauges: Gauges | null = null;

  constructor(text: ReplyText, pieces: Pieces, promptTokens: number, emit: (event: GenerationEvent) => void) {
    super(text, promptTokens, emit);
    this.#pieces = pieces;
  }

  add({ draw, gauges, sampleMs, drawnAt }: DrawEvent): void {
    if (draw.logprobs) {
      this.#logprobs.push(draw.logprobs);
      this.unsentLogprobs.push(spellLogprobs(draw.logprobs, this.#pieces));
    }
    this.timeStep(drawnAt, drawnAt, sampleMs);
    this.#gauges = gauges;
    this.addToken(draw.token);
  }

  /** Also for one that the thinking budget wrote. */
  addToken(token: number): void {
    const wasReasoning = this.#isReasoning();
    const output = this.text.push(token);
    this.tokens.push(token);
    if (wasReasoning || this.#isReasoning()) this.#reasoningTokens = this.tokens.length;
    if (output.content !== '' || output.reasoning !== '' || output.calls.length > 0) this.send(output);
  }

  /** Sends the text that replayed tokens have come to, but for its first `known` characters. */
  catchUp(known: number): void {
    const { reasoning, content } = this.text.whole;
    const knownContent = Math.max(known - reasoning.length, 0);
    this.send({ reasoning: reasoning.slice(known), content: content.slice(knownContent), calls: [] });
  }

  override finish(finishReason: FinishReason, dispatch: Outcome[]): GenerationResult {
    return {
      ...super.finish(finishReason, dispatch),
      reasoningTokens: this.#reasoningTokens,
      gauges: this.#gauges,
      logprobs: this.#logprobs,
    };
  }

  #isReasoning(): boolean {
    return this.text.inReasoning;
  }
}
