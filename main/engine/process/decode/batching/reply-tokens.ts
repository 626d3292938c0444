import { formatCount } from '../../../../../contract/format.ts';
import type { Draw, NativeSampler } from '../../../../sampler/types.ts';
import { info } from '../../../../support/outcomes.ts';
import { createSampler } from '../../addon/addon.ts';
import type { NativeConstraint } from '../../addon/constraint.ts';
import type { NativeContext, RowPick } from '../../addon/llama.ts';
import { createConstraint } from '../../formats/constraint.ts';
import type { DrawEvent, Job, JobEvent } from '../../jobs/reply-job.ts';
import { withoutMedia, type Spans } from '../../jobs/spans.ts';
import { BannedPhrases } from '../rules/banned-phrases.ts';
import { LoopGuard, type Loop } from '../rules/loop-guard.ts';
import { ThinkingBudget } from '../rules/thinking-budget.ts';

export type StepTimes = Pick<DrawEvent, 'forwardMs' | 'sampleMs' | 'drawnAt' | 'speculation'>;
export type Ending = Extract<JobEvent, { type: 'end' | 'error' }>;
/** What follows a token: the next draw stands, or a rule changed the reply and the model must run first, or the end. */
type Verdict = 'stands' | 'changed' | Ending;

/** A phrase that a format demands can be split into tokens in a great many ways, and each is a dead end. */
const MOST_RETREATS = 64;
/** How often a reply is drawn again from the start of a loop. The next loop ends it. */
const LOOP_TRIES = 3;
const NO_WAY_ON =
  'The reply cannot go on without a banned phrase: every other token is ruled out. Remove the phrase, or loosen the format.';
const NO_WAY_OUT = 'The thinking budget is spent, but the format does not let the reasoning end here.';
const BACKTRACKED = info(
  'reply.backtracked',
  'Going back to the start of a banned phrase, to write something else',
);

/** The tokens of one reply, and every rule on them. A token is emitted once no rule holds it back. */
export class ReplyTokens implements Spans {
  /** The prompt, then the reply so far. */
  tokens: number[];
  media: Spans['media'];
  /** How many of those are the reply. */
  generated = 0;
  /** Where the reply stands in its grammar. */
  readonly constraint: NativeConstraint | undefined;
  readonly #job: Job;
  readonly #context: Pick<NativeContext, 'piece'>;
  readonly #emit: (event: JobEvent) => void;
  readonly #sampler: NativeSampler;
  readonly #phrases: BannedPhrases | undefined;
  readonly #budget: ThinkingBudget | undefined;
  readonly #guard: LoopGuard | undefined;
  /** The last tokens of the reply, while they may be the start of a banned phrase or of a loop. */
  readonly #held: DrawEvent[] = [];
  /** The tokens that led to a banned phrase or a loop, by their place in the reply. */
  readonly #deadEnds = new Map<number, Int32Array>();
  /** Set once ruling out a phrase's first token has left no token at all. From then on a phrase's last token is ruled out. */
  #cornered = false;
  /** Steps back from a place with no token left, since a token was last emitted. */
  #retreats = 0;
  /** The places where loops were cut, and how many tokens went with them. */
  readonly #cuts: number[] = [];
  #dropped = 0;

  constructor(job: Job, context: Pick<NativeContext, 'piece' | 'tables'>, emit: (event: JobEvent) => void) {
    this.tokens = [...job.prompt.tokens];
    this.media = job.prompt.media;
    this.#job = job;
    this.#context = context;
    this.#emit = emit;
    this.#sampler = createSampler(job.sampler, withoutMedia(job.prompt));
    this.constraint = job.constraint && createConstraint(job.constraint, context);
    this.#phrases = job.bans && new BannedPhrases(job.bans.phrases);
    this.#budget = job.thinking && new ThinkingBudget(job.thinking);
    this.#guard =
      job.loops &&
      new LoopGuard(job.loops, (token) => context.piece(token, true), job.constraint !== undefined);
  }

  /** How many more tokens the reply may have. */
  get allowance(): number {
    const most = this.#job.sampler.settings.max_tokens;
    return most < 0 ? Infinity : most - this.generated;
  }

  /** Whether the last tokens may be the start of a banned phrase. */
  get isHolding(): boolean {
    return this.#held.length > 0 && (this.#phrases?.clear ?? Infinity) < this.generated;
  }

  /** Whether the last tokens may be part of a loop. */
  get isRepeating(): boolean {
    return this.#guard?.isRepeating ?? false;
  }

  /** Whether the next token is drawn in place of a loop. No later loop is cut before it. */
  get isAtCut(): boolean {
    return this.#cuts.at(-1) === this.generated;
  }

  replacePrompt(prompt: Spans<Int32Array>): void {
    this.media = prompt.media;
    this.tokens = [...prompt.tokens, ...this.tokens.slice(this.tokens.length - this.generated)];
  }

  pick(row: number, draft: Int32Array | undefined): RowPick {
    const banned = this.#deadEnds.get(this.generated);
    return { sampler: this.#sampler, row, draft, banned, constraint: this.constraint };
  }

  /** Applies the rules that bear on an empty reply. */
  begin(): Ending | undefined {
    return endingOf(this.#enforceLimits());
  }

  /** Takes what a pick drew. Each draw followed from the one before, so a rule that steps in voids the rest. */
  accept(draws: Draw[], { speculation, ...times }: StepTimes): Ending | undefined {
    const gauges = this.#sampler.gauges();
    for (const draw of draws) {
      const event: DrawEvent = { type: 'draw', draw, gauges, ...times };
      if (speculation && draw === draws[0]) event.speculation = speculation;
      const verdict = this.#add(event);
      if (verdict !== 'stands') return endingOf(verdict);
    }
    return undefined;
  }

  /** Emits the tokens that are held back, for a reply that ends. */
  flush(): void {
    this.#release(this.generated);
  }

  close(): void {
    this.#sampler.close();
    this.constraint?.close();
  }

  #add(event: DrawEvent): Verdict {
    const { token, error } = event.draw;
    if (error !== undefined) {
      if (this.isAtCut) return this.#cut({ start: this.generated, word: this.generated }, event, true);
      return this.#deadEnds.has(this.generated) ? this.#retreat() : { type: 'error', message: error };
    }
    this.tokens.push(token);
    this.generated++;
    this.#held.push(event);
    if (this.#job.endTokens.includes(token)) return { type: 'end', reason: 'end-token' };
    this.#budget?.push(token, this.#context.piece(token, true));
    const loop = this.#guard?.push(token);
    const start = this.#phrases && this.#search(this.#phrases, token);
    if (start !== undefined) return this.#backtrack(this.#cornered ? this.generated - 1 : start);
    if (loop) return this.#cut(loop, event);
    this.#release(Math.min(this.#phrases?.clear ?? this.generated, this.#guard?.release() ?? this.generated));
    return this.#enforceLimits();
  }

  /** The thinking budget and `max_tokens`. */
  #enforceLimits(): Verdict {
    const owed = this.#budget?.owed;
    const verdict = owed?.length ? this.#force(owed.slice(0, this.allowance)) : 'stands';
    return endingOf(verdict) ?? (this.allowance === 0 ? { type: 'end', reason: 'max-tokens' } : verdict);
  }

  #search(phrases: BannedPhrases, token: number): number | undefined {
    const piece = this.#context.piece(token, false);
    if (!this.#job.bans?.markers.includes(Buffer.from(piece).toString())) return phrases.push(piece);
    phrases.interrupt();
    return undefined;
  }

  /** A token drawn after backtracking can complete a phrase that began in tokens that were already emitted. */
  #backtrack(start: number): Verdict {
    this.#ruleOut(Math.max(start, this.generated - this.#held.length));
    this.#emit({ type: 'outcome', outcome: BACKTRACKED });
    return 'changed';
  }

  /** Draws again from the first word of a loop, or ends the reply before it once the tries are spent. */
  #cut({ start, word }: Loop, { drawnAt }: DrawEvent, givesUp = this.#cuts.length === LOOP_TRIES): Verdict {
    const length = givesUp ? start : word;
    this.#dropped += this.generated - length;
    this.#ruleOut(length);
    this.#guard?.settle();
    this.#release(this.#phrases?.clear ?? length);
    this.#emit({ type: 'cut', length, dropped: this.#dropped, drawnAt, earlier: this.#cuts.length, givesUp });
    this.#cuts.push(length);
    return givesUp ? { type: 'end', reason: 'loop' } : 'changed';
  }

  /** Goes back to a place, to draw there again without the token that it had. */
  #ruleOut(place: number): void {
    const dropped = this.tokens.splice(this.tokens.length - (this.generated - place));
    this.#held.length = Math.max(this.#held.length - dropped.length, 0);
    this.generated = place;
    for (const later of this.#deadEnds.keys()) if (later > place) this.#deadEnds.delete(later);
    this.#deadEnds.set(place, Int32Array.of(...(this.#deadEnds.get(place) ?? []), ...dropped.slice(0, 1)));
    this.#rewind();
  }

  /** For a place where the dead ends have left no token to draw. */
  #retreat(): Verdict {
    if (!this.#cornered) {
      this.#cornered = true;
      this.#deadEnds.clear();
      return 'changed';
    }
    if (this.isHolding && ++this.#retreats <= MOST_RETREATS) return this.#backtrack(this.generated - 1);
    // The tokens that the phrase holds are its start, and are never emitted.
    this.#release(this.#phrases?.clear ?? 0);
    this.#held.length = 0;
    return { type: 'error', message: NO_WAY_ON };
  }

  #force(tokens: readonly number[]): Verdict {
    this.flush();
    this.#rewind();
    for (const token of tokens) {
      if (this.constraint?.allows(token) === false) return { type: 'error', message: NO_WAY_OUT };
      this.constraint?.push(token);
      this.tokens.push(token);
      this.generated++;
      this.#sampler.push(token);
      this.#phrases?.interrupt();
      this.#budget?.pay(token);
      this.#guard?.push(token);
      this.#emit({ type: 'forced', token });
    }
    this.#guard?.settle();
    const closed = "The model's thinking was closed at its budget";
    const budget = formatCount(this.#job.sampler.settings.thinking_budget, 'token');
    this.#emit({ type: 'outcome', outcome: info('reply.thinking-budget', `${closed} of ${budget}`, closed) });
    return 'changed';
  }

  /** Brings every rule back to the end of the reply. */
  #rewind(): void {
    for (const rule of [this.#sampler, this.constraint, this.#phrases, this.#budget, this.#guard])
      rule?.rewind(this.generated);
  }

  /** Emits what is held among the reply's first `count` tokens. */
  #release(count: number): void {
    const events = this.#held.splice(0, count - (this.generated - this.#held.length));
    if (events.length > 0) this.#retreats = 0;
    for (const event of events) this.#emit(event);
  }
}

function endingOf(verdict: Verdict): Ending | undefined {
  return typeof verdict === 'string' ? undefined : verdict;
}
