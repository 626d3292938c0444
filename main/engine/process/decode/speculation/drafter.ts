import type { Outcome } from '../../../../../contract/activity.ts';
import type { NativeConstraint } from '../../addon/constraint.ts';
import type { Job } from '../../jobs/reply-job.ts';
import type { Spans } from '../../jobs/spans.ts';
import type { SequencePool } from '../kv-cache/sequence-pool.ts';
import type { Sequence } from '../kv-cache/sequence.ts';
import type { Forecast } from './cost-model.ts';

/** What drafted tokens are reported under. */
export interface DraftSource {
  /** Its part of an outcome's kind: `speculation.NAME.accepted`. */
  readonly name: string;
  /** Completes "Tokens guessed…" for the user. */
  readonly manner: string;
}

/** A source of drafts for one loaded model. A draft decides how many tokens a step yields, and never which. */
export interface Drafter extends DraftSource {
  /** Called once for each request that may speculate, when the request starts. */
  open(request: DraftRequest): DraftSession;
  /** Called with the ids of erased chats, whose text must then be gone. */
  forget?(owners: readonly string[]): void;
}

export interface DraftRequest {
  job: Job;
  /** It grows with the reply. */
  text: DraftText;
  /** The target model's sequences. */
  pool: Pick<SequencePool, 'inUse'>;
  report: (outcome: Outcome) => void;
  reportOnce: (outcome: Outcome) => void;
}

/** The prompt and then the reply, whose length is `generated`. A rule may take tokens back between two steps. */
export interface DraftText extends Spans<readonly number[]> {
  readonly generated: number;
  /** Where the reply stands in its grammar. A drafter that moves it must move it back. */
  readonly constraint?: NativeConstraint;
}

/** One request's drafting. If `forecast` or `draft` throws, the session is closed and the reply goes on without it. */
export interface DraftSession {
  /**
   * Called before each step that has room for a draft of `most` tokens, so it must be cheap beside `tokenMs`, the time
   * of a plain token. Returns nothing if there is nothing to draft. Steps that prefill, and some that are timed, pass
   * without a call.
   */
  forecast(text: DraftText, most: number, tokenMs: number): Forecast | undefined;
  /**
   * Called straight after `forecast`, if the cost model chose this session. Returns at most `length` tokens; with none,
   * the next best session is asked. `target` is the request's sequence, which may be another one after a pause.
   */
  draft(text: DraftText, length: number, target: Pick<Sequence, 'id' | 'provenance'>): Int32Array | undefined;
  /** Where a token of the last draft came from, if the drafter has several sources. */
  sourceOf?(index: number): DraftSource;
  /**
   * Called once the target model has verified the first `drafted` tokens of the draft, which may have been cut short.
   * A step that found no room verifies nothing.
   */
  accept?(drafted: number, accepted: number): void;
  /** Called once, when the request ends or is cancelled. */
  close?(): void;
}
