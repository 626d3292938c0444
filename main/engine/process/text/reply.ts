import type { Outcome } from '../../../../contract/activity.ts';
import type { FinishReason, Timings } from '../../../../contract/engine.ts';
import type { Part } from '../../../../contract/parts.ts';
import { gainOf, roughGain } from '../../../../contract/speculation-gain.ts';
import type { GenerationEvent, GenerationResult, SpeltLogprobs } from '../../../inference/generation.ts';
import { now } from '../../../support/clock.ts';
import { info, Tally } from '../../../support/outcomes.ts';
import type { ReplyText } from '../formats/reply/reply-text.ts';
import type { Plan } from '../jobs/plans.ts';

const REPORT_INTERVAL_MS = 250;

/** Whoever in main made a call. */
export interface Caller<Event = GenerationEvent> {
  signal: AbortSignal;
  emit: (event: Event) => void;
  /** Sends outcomes to the log and the Activity panel. */
  report: (outcomes: Outcome[]) => void;
}

/** A reply as it grows. It sends its parts to the caller, and keeps its tokens, outcomes and timings for the result. */
export abstract class Reply {
  cachedTokens = 0;
  protected text: ReplyText;
  /** The tokens that the model wrote, without end tokens. */
  protected readonly tokens: number[] = [];
  protected readonly startedAt = now();
  /** The logprobs of tokens that have made no text yet. They go with the next parts that are sent. */
  protected readonly unsentLogprobs: SpeltLogprobs[] = [];
  readonly #promptTokens: number;
  readonly #caller: Caller;
  readonly #outcomes = new Tally();
  readonly #unreported = new Tally();
  #reportedAt = 0;
  #firstStepAt: number | undefined;
  #lastStepAt: number | undefined;
  #sampleMs = 0;
  #textMs = 0;

  constructor(text: ReplyText, promptTokens: number, caller: Caller) {
    this.text = text;
    this.#promptTokens = promptTokens;
    this.#caller = caller;
  }

  /** Records outcomes. A new one is reported at once. Counts rise with every token, so they are reported in batches. */
  note(...outcomes: Outcome[]): void {
    const { size } = this.#outcomes.lines;
    for (const outcome of outcomes) {
      this.#outcomes.add(outcome);
      this.#unreported.add(outcome);
    }
    if (this.#outcomes.lines.size > size || now() - this.#reportedAt >= REPORT_INTERVAL_MS) this.#report();
  }

  /** Records outcomes, and also shows them to the user beside the reply. */
  notify(...notices: Outcome[]): void {
    this.note(...notices);
    for (const { message } of notices) this.#caller.emit({ type: 'notice', message });
  }

  /** Passes on what the preparing thread found. */
  announce({ outcomes, notices }: Plan): void {
    this.note(...outcomes);
    this.notify(...notices);
  }

  /** Gives the decode thread's events to `handle`, until that names a reason to finish. */
  async follow<Event>(
    events: AsyncIterable<Event> | Iterable<Event>,
    handle: (event: Event) => FinishReason | undefined,
  ): Promise<FinishReason> {
    try {
      for await (const event of events) {
        const started = performance.now();
        const reason = handle(event);
        this.#textMs += performance.now() - started;
        if (reason) return reason;
      }
      return 'cancelled';
    } finally {
      this.#report();
    }
  }

  /** Sends the text that was held back. That text may hold a stop string or leave a call open, which changes the reason. */
  finish(reason: FinishReason, modelOutcomes: Outcome[]): GenerationResult {
    const { text } = this;
    this.send(text.end(reason !== 'stop'));
    let finishReason = reason;
    if (reason === 'length' && text.stopped) finishReason = 'stop';
    if (reason === 'stop' && text.inCall) finishReason = 'length';
    const timings = this.timings();
    const gain = gainOf(timings);
    if (gain !== null) this.note(info('speculation.gain', `Guessing ahead made a reply ${roughGain(gain)}`));
    return {
      parts: text.parts,
      ...(text.stopped && { stopString: text.stopString }),
      tokens: this.tokens,
      finishReason,
      usage: {
        prompt_tokens: this.#promptTokens,
        cached_tokens: this.cachedTokens,
        completion_tokens: this.tokens.length,
      },
      timings,
      gauges: null,
      logprobs: [],
      dispatch: [...modelOutcomes, ...this.#outcomes.lines.values()],
    };
  }

  protected timings(): Timings {
    const firstStepAt = this.#firstStepAt ?? now();
    const decodeMs = (this.#lastStepAt ?? firstStepAt) - firstStepAt;
    return {
      prompt_ms: firstStepAt - this.startedAt,
      decode_ms: decodeMs,
      sample_ms: this.#sampleMs,
      forward_ms: Math.max(0, decodeMs - this.#sampleMs),
      text_ms: Math.max(0, this.#textMs),
    };
  }

  /** The prompt's time ends where the first step starts. */
  protected timeStep(startedAt: number, endedAt: number, sampleMs: number): void {
    this.#firstStepAt ??= startedAt;
    this.#lastStepAt = endedAt;
    this.#sampleMs += sampleMs;
  }

  protected send(parts: Part[]): void {
    if (parts.length === 0 && this.unsentLogprobs.length === 0) return;
    this.emit({
      type: 'parts',
      parts,
      tokenCount: this.tokens.length,
      drawnAt: this.#lastStepAt ?? now(),
      ...(this.unsentLogprobs.length > 0 && { logprobs: this.unsentLogprobs.splice(0) }),
    });
  }

  /** The time that sending takes is left out of `text_ms`. */
  protected emit(event: GenerationEvent): void {
    const started = performance.now();
    this.#caller.emit(event);
    this.#textMs -= performance.now() - started;
  }

  #report(): void {
    if (this.#unreported.lines.size === 0) return;
    this.#caller.report([...this.#unreported.lines.values()]);
    this.#unreported.lines.clear();
    this.#reportedAt = now();
  }
}
