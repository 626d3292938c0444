import { createSampler } from '../../../../sampler/sampler.ts';
import type { Draw, NativeSampler } from '../../../../sampler/types.ts';
import type { NativeConstraint } from '../../addon/constraint.ts';
import type { NativeContext, RowPick } from '../../addon/runtime.ts';
import { createConstraint } from '../../jobs/constraint.ts';
import type { DrawEvent, Job, JobEvent } from '../../jobs/reply-job.ts';
import type { Spans } from '../../jobs/spans.ts';
import { BannedPhrases } from '../rules/banned-phrases.ts';
import { ThinkingBudget } from '../rules/thinking-budget.ts';
import { backtracked, budgetSpent } from './outcomes.ts';

export type StepTimes = Pick<DrawEvent, 'forwardMs' | 'sampleMs' | 'drawnAt'>;

/** A phrase that a format demands can be split into tokens in a great many ways, and each is a dead end. */
const MOST_RETREATS = 64;
const NO_WAY_ON =
  'The reply cannot go on without a banned phrase: every other token is ruled out. Remove the phrase, or loosen the format.';
const NO_WAY_OUT = 'The thinking budget is spent, but the format does not let the reasoning end here.';

/** The tokens of one reply, and every rule on them. It gives a token out once nothing can take it back. */
export class Writer {
  /** The prompt, then the reply so far. */
  tokens: number[];
  media: Spans['media'];
  /** How many of those are the reply. */
  written = 0;
  done = false;
  readonly #job: Job;
  readonly #context: Pick<NativeContext, 'piece'>;
  readonly #emit: (event: JobEvent) => void;
  readonly #sampler: NativeSampler;
  readonly #constraint: NativeConstraint | undefined;
  readonly #phrases: BannedPhrases | undefined;
  readonly #budget: ThinkingBudget | undefined;
  /** The last tokens of the reply, while they may be the start of a banned phrase. */
  readonly #held: DrawEvent[] = [];
  /** The tokens that led to a banned phrase, by their place in the reply. */
  readonly #deadEnds = new Map<number, Int32Array>();
  /** Set once ruling out a phrase's first token has left no token at all. From then on its last is ruled out. */
  #cornered = false;
  /** Steps back from a place with no token left, since a token was last given out. */
  #retreats = 0;

  constructor(job: Job, context: Pick<NativeContext, 'piece' | 'tables'>, emit: (event: JobEvent) => void) {
    this.tokens = [...job.prompt.tokens];
    this.media = job.prompt.media;
    this.#job = job;
    this.#context = context;
    this.#emit = emit;
    this.#sampler = createSampler(job.sampler, job.prompt.tokens);
    this.#constraint = job.constraint && createConstraint(job.constraint, context);
    this.#phrases = job.bans && new BannedPhrases(job.bans.phrases);
    this.#budget = job.thinking && new ThinkingBudget(job.thinking);
  }

  /** How many more tokens the reply may have. */
  get allowance(): number {
    const most = this.#job.sampler.settings.max_tokens;
    return most < 0 ? Infinity : most - this.written;
  }

  get isHolding(): boolean {
    return this.#held.length > 0;
  }

  replacePrompt(prompt: Spans<Int32Array>): void {
    this.media = prompt.media;
    this.tokens = [...prompt.tokens, ...this.tokens.slice(this.tokens.length - this.written)];
  }

  pick(row: number, guesses: Int32Array | undefined): RowPick {
    const banned = this.#deadEnds.get(this.written);
    return { sampler: this.#sampler, row, guesses, banned, constraint: this.#constraint };
  }

  /** Takes what a pick drew. Each draw followed from the one before, so a rule that steps in voids the rest. */
  take(draws: Draw[], times: StepTimes): void {
    const gauges = this.#sampler.gauges();
    for (const draw of draws) {
      if (!this.#add({ type: 'draw', draw, gauges, ...times })) return;
    }
  }

  /** Does what the rules ask before the next draw. Returns whether they asked nothing. */
  proceed(): boolean {
    const owed = this.#budget?.owed;
    if (owed?.length) this.#force(owed.slice(0, this.allowance));
    if (this.allowance === 0 && !this.done) this.finish({ type: 'end', reason: 'max-tokens' });
    return !this.done && !owed?.length;
  }

  finish(event: JobEvent): void {
    this.#release(this.written);
    this.done = true;
    this.#emit(event);
  }

  close(): void {
    this.#sampler.close();
    this.#constraint?.close();
  }

  #add(event: DrawEvent): boolean {
    const { token, error } = event.draw;
    if (error !== undefined) {
      if (this.#deadEnds.has(this.written)) this.#retreat();
      else this.finish({ type: 'error', message: error });
      return false;
    }
    this.tokens.push(token);
    this.written++;
    this.#held.push(event);
    if (this.#job.endTokens.includes(token)) {
      this.finish({ type: 'end', reason: 'end-token' });
      return false;
    }
    this.#budget?.push(token, this.#context.piece(token, true));
    const start = this.#phrases && this.#search(this.#phrases, token);
    if (start !== undefined) {
      this.#backtrack(this.#cornered ? this.written - 1 : start);
      return false;
    }
    this.#release(this.#phrases?.clear ?? this.written);
    return this.proceed();
  }

  #search(phrases: BannedPhrases, token: number): number | undefined {
    const piece = this.#context.piece(token, false);
    if (!this.#job.bans?.markers.includes(Buffer.from(piece).toString())) return phrases.push(piece);
    phrases.interrupt();
    return undefined;
  }

  /** A token drawn after backtracking can complete a phrase that began in what is already out. */
  #backtrack(start: number): void {
    const place = Math.max(start, this.written - this.#held.length);
    const dropped = this.tokens.splice(place - this.written);
    this.#held.length -= dropped.length;
    this.written = place;
    for (const later of this.#deadEnds.keys()) if (later > place) this.#deadEnds.delete(later);
    this.#deadEnds.set(place, Int32Array.of(...(this.#deadEnds.get(place) ?? []), ...dropped.slice(0, 1)));
    this.#rewind();
    this.#emit({ type: 'outcome', outcome: backtracked() });
  }

  #retreat(): void {
    if (!this.#cornered) {
      this.#cornered = true;
      this.#deadEnds.clear();
    } else if (this.isHolding && ++this.#retreats <= MOST_RETREATS) {
      this.#backtrack(this.written - 1);
    } else {
      this.done = true;
      this.#emit({ type: 'error', message: NO_WAY_ON });
    }
  }

  #force(tokens: readonly number[]): void {
    this.#release(this.written);
    this.#rewind();
    for (const token of tokens) {
      if (this.#constraint?.allows(token) === false) {
        this.finish({ type: 'error', message: NO_WAY_OUT });
        return;
      }
      this.#constraint?.push(token);
      this.tokens.push(token);
      this.written++;
      this.#sampler.push(token);
      this.#phrases?.interrupt();
      this.#budget?.pay(token);
      this.#emit({ type: 'forced', token });
    }
    this.#emit({ type: 'outcome', outcome: budgetSpent(this.#job.sampler.settings.thinking_budget) });
  }

  /** Brings every rule back to the end of the reply. */
  #rewind(): void {
    for (const rule of [this.#sampler, this.#constraint, this.#phrases, this.#budget])
      rule?.rewind(this.written);
  }

  /** Gives out what is held among the reply's first `count` tokens. */
  #release(count: number): void {
    const events = this.#held.splice(0, count - (this.written - this.#held.length));
    if (events.length > 0) this.#retreats = 0;
    for (const event of events) this.#emit(event);
  }
}
