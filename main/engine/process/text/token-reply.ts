import type { Outcome } from '../../../../contract/activity.ts';
import type { FinishReason, Timings } from '../../../../contract/engine.ts';
import { isProse, textOf, textParts, type Part } from '../../../../contract/parts.ts';
import type { GenerationResult, SpeltLogprobs, TokenText } from '../../../inference/generation.ts';
import type { TokenLogprob, TokenLogprobs } from '../../../sampler/types.ts';
import type { ReplyText } from '../formats/reply/reply-text.ts';
import type { Vocabulary } from '../formats/vocabulary.ts';
import type { CutEvent, DrawEvent } from '../jobs/reply-job.ts';
import { Reply, type Caller } from './reply.ts';
import { TraceRecorder } from './trace-recorder.ts';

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
