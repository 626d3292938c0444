import type { Outcome } from '../../../../contract/activity.ts';
import type { ConstraintSpec } from '../addon/constraint.ts';
import type { ContextOptions } from '../addon/runtime.ts';
import type { PoolOptions } from '../addon/thread-pool.ts';
import type { Draw, Gauges, SamplerConfig } from '../../../sampler/types.ts';
import type { RequestErrorCode } from '../../../inference/request-error.ts';
import type { Ticket } from '../decode/queue.ts';
import type { ThinkingLimit } from '../decode/rules/thinking-budget.ts';
import type { Failure, Load } from '../decode/scheduler.ts';
import type { Provenance, Snapshot } from '../decode/sequence.ts';

export interface DecoderSetup {
  path: string;
  gpuLayers: number;
  /** False where the weights are to be read into memory. */
  mapped?: boolean;
  context: ContextOptions;
  pool?: PoolOptions;
  /** Whether to guess ahead, by prompt lookup and by the draft model if there is one. */
  speculation?: boolean;
  draft?: { path: string; gpuLayers: number };
  /** Without one, nothing that was read is kept on disk. */
  cache?: { folder: string; capBytes: number; keepsApi?: boolean };
}

export interface PromptTokens {
  tokens: Int32Array;
  /** Where the conversation so far ends and the reply's opening begins: later turns share the part before. */
  turnBoundary: number;
}

/** One request, in tokens. */
export interface Job extends Ticket, Provenance {
  prompt: PromptTokens;
  /** The same request with less history, to carry on with if the reply fills the context. */
  shorterPrompt: PromptTokens | null;
  sampler: SamplerConfig;
  endTokens: readonly number[];
  /** A token that is spelt as one of the `markers` is not text, and so no part of a phrase. */
  bans?: { phrases: string[]; markers: string[] };
  thinking?: ThinkingLimit;
  constraint?: ConstraintSpec;
  /** Whether tokens that come in quick succession may be sent on together. */
  patient?: boolean;
}

/** How much of a prompt need not be read. `lost` more tokens matched, but could not be rewound to. */
export interface Reuse {
  reused: number;
  lost: number;
}

export interface DrawEvent {
  type: 'draw';
  draw: Draw;
  gauges: Gauges;
  /** This token's share of its step. */
  forwardMs: number;
  sampleMs: number;
  drawnAt: number;
}

/** A job's last event is an `end`, an `error`, or the last before it was cancelled. No token is taken back. */
export type JobEvent =
  | ({ type: 'started' } & Reuse)
  | { type: 'reading'; completed: number; total: number }
  | { type: 'shortened' }
  | DrawEvent
  /** A token of the reply that the thinking budget wrote, and not the model. */
  | { type: 'forced'; token: number }
  | { type: 'outcome'; outcome: Outcome }
  | { type: 'end'; reason: 'end-token' | 'max-tokens' | 'context-full' }
  | Failure;

export type ToDecodeThread<Work> =
  | { type: 'submit'; job: Work }
  | { type: 'cancel'; id: number }
  /** Answered with the Load. */
  | { type: 'count' }
  /** While it is on, no step is taken. */
  | { type: 'stand-by'; on: boolean }
  | CacheCommand;

export type CacheCommand =
  /** Answered with a snapshot that is worth writing, or with null when there is none left. */
  | { type: 'save'; thorough: boolean }
  /** The chats were erased. Answered with null. */
  | { type: 'forget'; owners: string[] }
  /** Follows a `wanted`. Null when the disk has nothing to offer. */
  | { type: 'restore'; id: number; snapshot: Snapshot | null };

export type CacheNote =
  /** Asks for a snapshot that holds at least `least` tokens of the prompt. */
  | ({ type: 'wanted'; prompt: Int32Array; least: number } & Ticket)
  | { type: 'evicted'; snapshot: Snapshot }
  | { type: 'oversized' };

export type JobMail<Event> = [id: number, event: Event | Failure];

export type FromDecodeThread<Event> =
  | { type: 'progress'; fraction: number }
  | { type: 'ready'; copyReason: string | null }
  | { type: 'load-failed'; message: string }
  | { type: 'jobs'; mail: JobMail<Event>[] }
  | { type: 'refused'; id: number; message: string; code: RequestErrorCode }
  /** Answers come in the order of their questions. */
  | { type: 'answer'; value: Load | Snapshot | null }
  | { type: 'note'; note: CacheNote };
