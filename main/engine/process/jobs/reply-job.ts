// What the text thread asks of an autoregressive model, and what the decode thread answers.
import type { Outcome } from '../../../../contract/activity.ts';
import type { Draw, Gauges, SamplerConfig } from '../../../sampler/types.ts';
import type { ConstraintSpec } from '../addon/constraint.ts';
import type { Failure, Reuse } from './messages.ts';
import type { Provenance, Ticket } from './queue.ts';
import type { MediaSpan, Spans } from './spans.ts';

export interface ThinkingLimit {
  /** The most tokens between the two markers. */
  budget: number;
  open: string;
  close: string;
  closeTokens: number[];
  /** Whether the reply begins inside the reasoning. */
  opened: boolean;
}

/** What the loop guard knows of a request. */
export interface LoopWatch {
  /** Whether tokens that were emitted may be taken back. If not, a span that may be a loop is held back. */
  retracts: boolean;
  reasoning: Pick<ThinkingLimit, 'open' | 'close' | 'opened'> | null;
  /** The `lettersOf` the user's message. */
  given: string;
  /** How many times that message asks for something to be written, and how many if it is words of its own. */
  count: number;
  countOfGiven: number;
}

/** A text without its case, spacing, digits and punctuation, to look for another in. */
export function lettersOf(text: string): string {
  return text.toLowerCase().replaceAll(/[^\p{L}\p{M}]/gu, '');
}

export interface JobPrompt extends Spans<Int32Array> {
  /** Where the conversation so far ends and the reply's opening begins: later turns share the part before. */
  turnBoundary: number;
}

/** One request, in tokens. */
export interface Job extends Ticket, Provenance {
  prompt: JobPrompt;
  /** The same request with less history, to carry on with if the reply fills the context. */
  shorterPrompt: JobPrompt | null;
  sampler: SamplerConfig;
  endTokens: readonly number[];
  /** A token that is spelt as one of the `markers` is not text, and so no part of a phrase. */
  bans?: { phrases: string[]; markers: string[] };
  thinking?: ThinkingLimit;
  loops?: LoopWatch;
  constraint?: ConstraintSpec;
  /** Texts that the reply may resemble, the likeliest first. */
  predictions?: Int32Array[];
  /** Whether tokens that come in quick succession may be sent on together. */
  patient?: boolean;
}

export interface DrawEvent {
  type: 'draw';
  draw: Draw;
  gauges: Gauges;
  /** This token's share of its step. */
  forwardMs: number;
  sampleMs: number;
  drawnAt: number;
  /** What its step's draft gained, on the step's first draw alone. `savedMs` is negative if the draft cost time. */
  speculation?: { drafted: number; accepted: number; savedMs: number };
}

/** The loop guard has cut the reply to `length` tokens. Only under `retracts` is that fewer than were emitted. */
export interface CutEvent {
  type: 'cut';
  length: number;
  /** How many tokens all cuts have taken so far, and when the last of them was drawn. */
  dropped: number;
  drawnAt: number;
  /** How many times the reply had been cut before, and whether it now ends. */
  earlier: number;
  givesUp: boolean;
}

/** A job's last event is an `end`, an `error`, or the last before it was cancelled. Only a `cut` takes tokens back. */
export type JobEvent =
  | ({ type: 'started' } & Reuse)
  | { type: 'reading'; completed: number; total: number; picture?: true }
  /** The job waits for a `supply` command with the span's rows. */
  | { type: 'media-wanted'; id: number; span: MediaSpan }
  | { type: 'shortened' }
  | DrawEvent
  | CutEvent
  /** A token of the reply that the thinking budget wrote, and not the model. */
  | { type: 'forced'; token: number }
  | { type: 'outcome'; outcome: Outcome }
  | { type: 'end'; reason: 'end-token' | 'max-tokens' | 'context-full' | 'loop' }
  | Failure;
