import { info, warning } from '../../../../support/outcomes.ts';
import type { Occupancy } from '../../../protocol/calls.ts';
import type { ContextOptions } from '../../addon/llama.ts';
import type { MediaRows } from '../../jobs/messages.ts';
import { inSameScope, isFromApi, Queue } from '../../jobs/queue.ts';
import type { Snapshot } from '../../jobs/snapshot.ts';
import { sharedCells } from '../../jobs/spans.ts';
import type { Slot } from './slot.ts';

/** A request starts only if this much of its reply would fit beside the others, and of theirs. */
const REPLY_RESERVE = 256;
/** A request waits for another to prefill a prefix that they share, if that saves this many tokens. */
const WORTH_WAITING = 32;

const QUEUED = info('batch.queued', 'Waiting for other requests to leave a slot, or room in the context');
const SHARED = info('batch.shared', 'Answering beside other requests, in the same forward passes');
const GAVE_WAY = info('batch.gave-way', "Pausing a request from the API, so that the app's own goes first");
const CROWDED_OUT = warning(
  'batch.crowded-out',
  'A request was paused, because those under way together filled the context. A longer context would let more run at once.',
);

function shareableCells(first: Slot, second: Slot): number {
  return inSameScope(first, second) ? sharedCells(first.reply, second.reply) : 0;
}

/** Decides which requests run and which wait. */
export class Scheduler {
  readonly #queue = new Queue<Slot>();
  readonly #limits: Pick<ContextOptions, 'length' | 'sequences'>;
  #running: readonly Slot[] = [];
  #mayAdmit = false;

  constructor(limits: Pick<ContextOptions, 'length' | 'sequences'>) {
    this.#limits = limits;
  }

  /** The slots that have a sequence, in the order in which they started. */
  get running(): readonly Slot[] {
    return this.#running;
  }

  /** Whether something has happened that may let a waiting request start. */
  get mayAdmit(): boolean {
    return this.#mayAdmit;
  }

  get occupancy(): Occupancy {
    return { slots: this.#limits.sequences, busy: this.#running.length, queued: this.#queue.entries.length };
  }

  /** Throws if the queue is full. */
  add(slot: Slot): void {
    try {
      this.#queue.add(slot, this.#limits.sequences - this.#running.length);
    } catch (refusal) {
      slot.close();
      throw refusal;
    }
    this.#mayAdmit = true;
  }

  /** Starts the waiting requests that have room. None overtakes one that has not, so none waits for ever. */
  admit(): void {
    this.#mayAdmit = false;
    let blocked = false;
    for (const slot of this.#queue.entries) {
      blocked ||= !this.#makeRoomFor(slot);
      if (blocked) slot.reportOnce(QUEUED);
      else if (this.#awaitsPrefix(slot)) this.#mayAdmit = true;
      else this.#start(slot);
    }
    // Nothing more can happen until the text thread has answered.
    if (this.#running.length > 0 && this.#running.every(({ isWaiting }) => isWaiting)) this.#mayAdmit = false;
  }

  restore(id: number, snapshot: Snapshot | null): void {
    const slot = this.#running.find((candidate) => candidate.id === id && candidate.phase === 'restoring');
    if (!slot) return;
    this.#mayAdmit = true;
    slot.restore(snapshot);
    if (slot.phase === 'ended') this.remove(id);
  }

  supply(id: number, rows: MediaRows): void {
    this.#running.find((slot) => slot.id === id)?.supply(rows);
    this.#mayAdmit = this.#queue.entries.length > 0;
  }

  /** For when the context is full. The request that started last goes back to wait, the API's before the app's. */
  preempt(): void {
    const slot = this.#running.findLast(isFromApi) ?? this.#running.at(-1);
    slot?.report(CROWDED_OUT);
    if (slot) this.#pause(slot);
  }

  remove(id: number): void {
    [...this.#running, ...this.#queue.entries].find((slot) => slot.id === id)?.close();
    this.#running = this.#running.filter((slot) => slot.id !== id);
    this.#queue.remove(id);
    this.#mayAdmit = this.#queue.entries.length > 0;
  }

  /** The app's request pauses as many of the API's as it must, the newest first. */
  #makeRoomFor(slot: Slot): boolean {
    if (this.#fits(slot, this.#running)) return true;
    const staying = this.#running.filter((other) => !isFromApi(other));
    if (isFromApi(slot) || !this.#fits(slot, staying)) return false;
    for (const other of this.#running.filter(isFromApi).reverse()) {
      other.report(GAVE_WAY);
      this.#pause(other);
      if (this.#fits(slot, this.#running)) break;
    }
    return true;
  }

  /** Alone, a request always fits. A prefix that is shared takes its room once. */
  #fits(slot: Slot, others: readonly Slot[]): boolean {
    if (others.length === 0) return true;
    const all = [...others, slot];
    if (all.length > this.#limits.sequences || all.some(({ runsAlone }) => runsAlone)) return false;
    const reserve = Math.min(REPLY_RESERVE, this.#limits.length / this.#limits.sequences / 2);
    const cells = all.map((later, index) => {
      const { tokens, allowance } = later.reply;
      const common = all.slice(0, index).map((earlier) => shareableCells(earlier, later));
      return tokens.length - Math.min(later.reusable, Math.max(0, ...common)) + Math.min(allowance, reserve);
    });
    const fits = cells.reduce((sum, count) => sum + count) <= this.#limits.length;
    // What the others are still to prefill may turn out to be shared.
    if (!fits && this.#awaitsPrefix(slot)) this.#mayAdmit = true;
    return fits;
  }

  /** Whether a running request is about to prefill enough of this one's prompt to be worth waiting for. */
  #awaitsPrefix(slot: Slot): boolean {
    return this.#running.some((other) => {
      if (other.phase === 'decode') return false;
      const common = shareableCells(other, slot);
      const prefilled = other.reply.tokens.length - other.pending;
      return common - prefilled >= WORTH_WAITING && common - slot.reusable >= WORTH_WAITING;
    });
  }

  #start(slot: Slot): void {
    this.#queue.remove(slot.id);
    this.#running = [...this.#running, slot];
    if (this.#running.length > 1) for (const other of this.#running) other.reportOnce(SHARED);
    slot.start();
    if (slot.phase === 'ended') this.remove(slot.id);
  }

  #pause(slot: Slot): void {
    slot.pause();
    this.#running = this.#running.filter((other) => other !== slot);
    this.#queue.putBack(slot);
  }
}
