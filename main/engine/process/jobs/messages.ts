// The messages between the text thread and the decode thread, whatever the kind of job.
import type { Outcome } from '../../../../contract/activity.ts';
import type { RequestErrorCode } from '../../../inference/request-error.ts';
import type { Occupancy } from '../../protocol/calls.ts';
import type { KernelChoice } from './kernels.ts';
import type { CacheNote, Snapshot } from './snapshot.ts';

/** What the model reads in place of a media span's cells. */
export interface MediaRows {
  hash: string;
  /** A row for each cell, and its four coordinates. */
  embeddings: Float32Array;
  coordinates: Int32Array;
  /** Whether the cells see each other, and so must be read in one pass. */
  bidirectional: boolean;
}

/** How many cells of a prompt need no prefill. `lost` more matched, but the model could not rewind to them. */
export interface Reuse {
  reused: number;
  lost: number;
}

/** What the thread that loaded a model found out. */
export interface Readiness {
  /** Why logits are copied, if they are. */
  copyReason: string | null;
  kernels: KernelChoice | undefined;
  /** What drafts for the model, or why its drafter does not. */
  outcomes?: Outcome[];
}

export interface Failure {
  type: 'error';
  message: string;
}

export type ToDecodeThread<Work> =
  | { type: 'submit'; job: Work }
  | { type: 'cancel'; id: number }
  /** Answered with the occupancy. */
  | { type: 'count' }
  /** While it is on, no step is taken. */
  | { type: 'stand-by'; on: boolean }
  /** Answered with a snapshot that is worth writing, or with null when there is none left. */
  | { type: 'save'; thorough: boolean }
  /** The chats were erased. Answered with null. */
  | { type: 'forget'; owners: string[] }
  /** Follows a `wanted`. Null when the disk has nothing to offer. */
  | { type: 'restore'; id: number; snapshot: Snapshot | null }
  /** Follows a `media-wanted`. */
  | { type: 'supply'; id: number; rows: MediaRows };

/** A `patient` event may go with those of the next steps. */
export type Pace = 'usual' | 'patient';

export type JobMail<Event> = [id: number, event: Event | Failure];

export type FromDecodeThread<Event> =
  | { type: 'progress'; fraction: number }
  | ({ type: 'ready' } & Readiness)
  | { type: 'load-failed'; message: string }
  | { type: 'jobs'; mail: JobMail<Event>[] }
  | { type: 'refused'; id: number; message: string; code: RequestErrorCode }
  /** Answers come in the order of their questions. */
  | { type: 'answer'; value: Occupancy | Snapshot | null }
  | { type: 'note'; note: CacheNote };
