import type { Outcome } from '../../../../contract/activity.ts';
import type { FinishReason, Timings } from '../../../../contract/engine.ts';
import { isProse, textOf, textParts, type Part } from '../../../../contract/parts.ts';
import { gainOf, roughGain } from '../../../../contract/speculation-gain.ts';
import type {
  GenerationEvent,
  GenerationResult,
  SpeltLogprobs,
  TokenText,
} from '../../../inference/generation.ts';
import type { TokenLogprob, TokenLogprobs } from '../../../sampler/types.ts';
import { now } from '../../../support/clock.ts';
import { info, Tally } from '../../../support/outcomes.ts';
import type { ReplyText } from '../formats/reply/reply-text.ts';
import type { Vocabulary } from '../formats/vocabulary.ts';
import type { Plan } from '../jobs/plans.ts';
import type { CutEvent, DrawEvent } from '../jobs/reply-job.ts';
import { TraceRecorder } from './trace-recorder.ts';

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
      timings: this.timings(),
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

/** What the result needs of a draw. `place` is how many tokens came before it. */
interface Step extends Omit<DrawEvent, 'draw'> {
  place: number;
  logprobs: TokenLogprobs | undefined;
}

/** The reply of an autoregressive model, which grows by one token at a time. Its figures leave out what was cut. */
export class TokenReply extends Reply {
  readonly recorder: TraceRecorder | undefined;
  readonly #vocabulary: Vocabulary;
  #steps: Step[] = [];
  #inherited: { tokens: readonly number[]; known: number } = { tokens: [], known: 0 };
  #reasoningTokens = 0;
  #looped = false;
  /** The time that went into loops. The clock of `#steps` stands still meanwhile. */
  #lostMs = 0;
  #loopNotice: string | undefined;

  constructor(text: ReplyText, vocabulary: Vocabulary, promptTokens: number, caller: Caller, traced = false) {
    super(text, promptTokens, caller);
    this.#vocabulary = vocabulary;
    this.recorder = traced ? new TraceRecorder(text) : undefined;
  }

  get reachedStopString(): boolean {
    return this.text.stopped;
  }

  /** Whether the reply is all reasoning, and might have come to an answer with more room. */
  get isUnanswered(): boolean {
    const { parts } = this.text;
    return !this.#looped && parts.length > 0 && parts.every(({ type }) => type === 'reasoning');
  }

  /** Starts with the tokens of an earlier reply, and sends their text but for the first `known` characters. */
  inherit(tokens: readonly number[], known: number): void {
    this.#inherited = { tokens, known };
    for (const token of tokens) {
      this.text.pushGiven(token);
      this.recorder?.inherit(token);
    }
    this.send(this.#ownParts());
  }

  addDraw({ draw, ...figures }: DrawEvent): void {
    const { token, logprobs, trace } = draw;
    const place = this.tokens.length;
    if (this.#vocabulary.endTokens.includes(token)) {
      this.#steps.push({ ...figures, place, logprobs: undefined });
      this.recorder?.add(token, trace);
      return;
    }
    if (logprobs) this.unsentLogprobs.push(this.#spell(logprobs));
    const { drawnAt } = figures;
    this.#steps.push({ ...figures, drawnAt: drawnAt - this.#lostMs, place, logprobs });
    this.timeStep(drawnAt, drawnAt, 0);
    this.addToken(token, trace);
  }

  /** A token that the thinking budget forced was not drawn, and has no trace record. */
  addToken(token: number, record?: Uint32Array): void {
    const wasReasoning = this.text.inReasoning;
    const parts = this.text.push(token);
    this.tokens.push(token);
    const { inReasoning } = this.text;
    if (wasReasoning || inReasoning) this.#reasoningTokens = this.tokens.length;
    if (parts.length > 0) this.send(parts);
    this.recorder?.add(token, record);
  }

  /** Takes back a loop. The text's parsers cannot go back, so they read the tokens that are left again. */
  cut({ length, drawnAt, givesUp }: CutEvent, outcome: Outcome): void {
    this.note(outcome);
    this.emit({ type: 'notice', message: outcome.message, replaces: this.#loopNotice });
    this.#loopNotice = outcome.message;
    this.#looped = givesUp;
    this.#steps = this.#steps.filter(({ place }) => place < length);
    this.#lostMs = drawnAt - (this.#steps.at(-1)?.drawnAt ?? drawnAt);
    if (length >= this.tokens.length) return;
    this.tokens.length = length;
    this.#reasoningTokens = Math.min(this.#reasoningTokens, length);
    this.unsentLogprobs.length = 0;
    this.text = this.text.anew();
    for (const token of this.#inherited.tokens) this.text.pushGiven(token);
    for (const token of this.tokens) this.text.push(token);
    this.recorder?.rewind(length, this.text);
    this.emit({ type: 'rewritten', parts: this.#ownParts() });
  }

  override finish(reason: FinishReason, modelOutcomes: Outcome[]): GenerationResult {
    const gain = gainOf(this.timings());
    if (gain !== null) this.note(info('speculation.gain', `Guessing ahead made a reply ${roughGain(gain)}`));
    const written = this.#written;
    return {
      ...super.finish(reason, modelOutcomes),
      ...(this.#looped && { looped: true }),
      reasoningTokens: this.#reasoningTokens,
      gauges: written.at(-1)?.gauges ?? null,
      logprobs: written.flatMap(({ logprobs }) => logprobs ?? []),
    };
  }

  protected override timings(): Timings {
    const sum = (steps: Step[], figure: (step: Step) => number | undefined): number =>
      steps.reduce((total, step) => total + (figure(step) ?? 0), 0);
    const speculation = {
      drafted: sum(this.#steps, (step) => step.speculation?.drafted),
      accepted: sum(this.#steps, (step) => step.speculation?.accepted),
      saved_ms: sum(this.#steps, (step) => step.speculation?.savedMs),
    };
    const written = this.#written;
    return {
      ...super.timings(),
      decode_ms: (written.at(-1)?.drawnAt ?? 0) - (written[0]?.drawnAt ?? 0),
      sample_ms: sum(written, (step) => step.sampleMs),
      // The pass before the first token is the prompt's.
      forward_ms: sum(this.#steps.slice(1), (step) => step.forwardMs),
      ...(speculation.drafted > 0 && { speculation }),
    };
  }

  /** The steps but for an end token's. */
  get #written(): Step[] {
    return this.#steps.filter(({ place }) => place < this.tokens.length);
  }

  /** The parts so far, but for the inherited text that the caller has. */
  #ownParts(): Part[] {
    const { parts } = this.text;
    const { known } = this.#inherited;
    const reasoning = textOf(parts, 'reasoning');
    const text = textOf(parts).slice(Math.max(known - reasoning.length, 0));
    return [...textParts(text, reasoning.slice(known)), ...parts.filter((part) => !isProse(part))];
  }

  /** Part of a character shows as U+FFFD in `text`, and whole in `bytes`. */
  #spell({ token, model }: TokenLogprobs): SpeltLogprobs {
    const spell = (entry: TokenLogprob): TokenText => {
      const bytes = Buffer.from(this.#vocabulary.piece(entry.token));
      return { ...entry, text: bytes.toString(), bytes: [...bytes] };
    };
    return { ...spell({ token, logprob: model.logprob }), top: model.top.map(spell) };
  }
}
