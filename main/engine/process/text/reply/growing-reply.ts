import type { Outcome } from '../../../../../contract/activity.ts';
import type { FinishReason } from '../../../../../contract/engine.ts';
import type { GenerationEvent, GenerationResult, SpeltLogprobs } from '../../../../inference/generation.ts';
import { now } from '../../../../support/clock.ts';
import { piecesOf, type Output, type ReplyText } from '../../formats/reply/reply-text.ts';

/** What every kind of model's reply has as it grows: its tokens, its text and its figures. */
export abstract class GrowingReply {
  cachedTokens = 0;
  protected readonly text: ReplyText;
  protected readonly emit: (event: GenerationEvent) => void;
  /** Those that the model wrote, without end tokens. */
  protected readonly tokens: number[] = [];
  protected readonly startedAt = now();
  /** Those of the tokens that have yet to come to any text. They go with the next that is sent. */
  protected readonly unsentLogprobs: SpeltLogprobs[] = [];
  readonly #promptTokens: number;
  #firstAt: number | undefined;
  #lastAt: number | undefined;
  #sampleMs = 0;

  constructor(text: ReplyText, promptTokens: number, emit: (event: GenerationEvent) => void) {
    this.text = text;
    this.#promptTokens = promptTokens;
    this.emit = emit;
  }

  get reachedStopString(): boolean {
    return this.text.stopped;
  }

  /** Sends the text that was held back, which may hold a stop string or leave a call unfinished. */
  finish(reason: FinishReason, dispatch: Outcome[]): GenerationResult {
    this.send(this.text.end(reason !== 'stop'));
    let finishReason = reason;
    if (reason === 'length' && this.text.stopped) finishReason = 'stop';
    if (reason === 'stop' && this.text.inCall) finishReason = 'length';
    const firstAt = this.#firstAt ?? now();
    return {
      parts: this.text.parts,
      ...(this.text.stopped && { stopString: this.text.stopString }),
      tokens: this.tokens,
      finishReason,
      usage: {
        prompt_tokens: this.#promptTokens,
        cached_tokens: this.cachedTokens,
        completion_tokens: this.tokens.length,
      },
      timings: {
        prompt_ms: firstAt - this.startedAt,
        decode_ms: (this.#lastAt ?? firstAt) - firstAt,
        sample_ms: this.#sampleMs,
      },
      gauges: null,
      logprobs: [],
      dispatch,
    };
  }

  /** The prompt's time ends where the first step starts. */
  protected timeStep(startedAt: number, endedAt: number, sampleMs: number): void {
    this.#firstAt ??= startedAt;
    this.#lastAt = endedAt;
    this.#sampleMs += sampleMs;
  }

  protected send(output: Output): void {
    const parts = piecesOf(output);
    if (parts.length === 0 && this.unsentLogprobs.length === 0) return;
    this.emit({
      type: 'parts',
      parts,
      tokenCount: this.tokens.length,
      drawnAt: this.#lastAt ?? now(),
      ...(this.unsentLogprobs.length > 0 && { logprobs: this.unsentLogprobs.splice(0) }),
    });
  }
}
