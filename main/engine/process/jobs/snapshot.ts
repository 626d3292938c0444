// What the decode thread and the prompt cache on disk exchange.
import type { Provenance, Ticket } from './queue.ts';
import type { Spans } from './spans.ts';

/** The part of a sequence's state that cannot be rewound, as it was at `length` cells. */
export interface Checkpoint {
  length: number;
  state: Uint8Array<ArrayBuffer>;
}

/** A sequence outside its context. It owns its memory, which can be transferred to another thread. */
export interface Snapshot extends Spans<Int32Array<ArrayBuffer>>, Pick<Provenance, 'origin' | 'owner'> {
  turnBoundary: number;
  state: Uint8Array<ArrayBuffer>;
  /** Null for a model that can be rewound to any token. */
  checkpoints: Checkpoint[] | null;
  /** A draft head's KV cache. */
  draftState?: Uint8Array<ArrayBuffer>;
  /** With this key it is no sequence, but an encoded picture: it has no tokens, and its state is the rows. */
  picture?: string;
}

export type CacheNote =
  /** Asks for a snapshot that holds at least `least` cells of the prompt. */
  | ({ type: 'wanted'; prompt: Spans; least: number } & Ticket)
  | { type: 'evicted'; snapshot: Snapshot }
  | { type: 'oversized' };

export function statesOf({ state, checkpoints, draftState }: Snapshot): Uint8Array<ArrayBuffer>[] {
  return [
    state,
    ...(checkpoints ?? []).map((checkpoint) => checkpoint.state),
    ...(draftState ? [draftState] : []),
  ];
}

export function buffersOf(snapshot: Snapshot | null): ArrayBuffer[] {
  return snapshot ? statesOf(snapshot).map(({ buffer }) => buffer) : [];
}

/** Frees a state at once. It can be gigabytes, and a thread that has gone idle collects no garbage. */
export function discard({ state, draftState }: Snapshot): void {
  state.buffer.transfer(0);
  draftState?.buffer.transfer(0);
}
