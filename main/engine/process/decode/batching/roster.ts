import type { Occupancy } from '../../../protocol/calls.ts';
import type { ContextOptions } from '../../addon/runtime.ts';
import type { Reuse } from '../../jobs/messages.ts';
import { inSameScope, isFromApi, Queue } from '../../jobs/queue.ts';
import type { CacheNote, Snapshot } from '../../jobs/snapshot.ts';
import { sharedCells } from '../../jobs/spans.ts';
import type { Sequence } from '../sequence.ts';
import { crowdedOut, gaveWay, notRestored, restored, shared, waiting } from './outcomes.ts';
import type { SequencePool } from './sequence-pool.ts';
import type { Slot } from './slot.ts';

/** A request starts only if this much of its reply would fit beside the others, and of theirs. */
const REPLY_RESERVE = 256;
/** A request waits for another to read a prefix that they share, if that saves this many tokens. */
const WORTH_WAITING = 32;
/** The disk is asked if this many tokens are still to read, and a file is loaded if it saves as many. */
const WORTH_FETCHING = 128;

type Fetch = (wanted: Extract<CacheNote, { type: 'wanted' }>) => void;

function shareableLength(first: Slot, second: Slot): number {
  return inSameScope(first, second) ? sharedCells(first.writer, second.writer) : 0;
}

/** Decides which requests run, and gives each of them a sequence. */
export class Roster {
  /** In the order in which they started. */
  running: readonly Slot[] = [];
  /** Whether something has happened that may let a waiting request start. */
  changed = false;
  readonly #queue = new Queue<Slot>();
  readonly #pool: SequencePool;
  readonly #limits: Pick<ContextOptions, 'length' | 'sequences'>;
  readonly #fetch: Fetch | undefined;

  /** `fetch` asks the prompt cache on disk, and is answered through `restore`. */
  constructor(
    pool: SequencePool,
    limits: Pick<ContextOptions, 'length' | 'sequences'>,
    fetch: Fetch | undefined,
  ) {
    this.#pool = pool;
    this.#limits = limits;
    this.#fetch = fetch;
  }

  get occupancy(): Occupancy {
    const { sequences } = this.#limits;
    return { slots: sequences, busy: sequences - this.#pool.vacancies, queued: this.#queue.entries.length };
  }

  add(slot: Slot): void {
    try {
      this.#queue.add(slot, this.#pool.vacancies);
    } catch (refusal) {
      slot.close();
      throw refusal;
    }
    this.changed = true;
  }

  remove(id: number): void {
    const slot = this.running.find((candidate) => candidate.id === id);
    (slot ?? this.#queue.entries.find((candidate) => candidate.id === id))?.close();
    if (slot) this.#unseat(slot);
    else this.#queue.remove(id);
    this.changed = this.#queue.entries.length > 0;
  }

  /** Starts the waiting requests that have room. None overtakes one that has not, so none waits for ever. */
  admit(): void {
    this.changed = false;
    let blocked = false;
    for (const slot of this.#queue.entries) {
      blocked ||= !this.#makeRoomFor(slot);
      if (blocked) slot.reportOnce(waiting());
      else if (this.#shouldWait(slot)) this.changed = true;
      else this.#seat(slot);
    }
    // Nothing more can happen until the disk has answered.
    if (this.running.length > 0 && this.running.every(({ fetching }) => fetching)) this.changed = false;
  }

  /** For when the context is full. The request that started last goes back to wait, the API's before the app's. */
  pauseOne(): void {
    const slot = this.running.findLast(isFromApi) ?? this.running.at(-1);
    slot?.report(crowdedOut());
    if (slot) this.#pause(slot);
  }

  restore(id: number, snapshot: Snapshot | null): void {
    const slot = this.running.find((candidate) => candidate.id === id);
    if (!slot?.fetching || !slot.sequence) return;
    const { sequence } = slot;
    this.changed = true;
    if (!snapshot) {
      this.#begin(slot, sequence, slot.fetching);
    } else if (this.#pool.load(sequence, snapshot)) {
      const matching = sequence.overlap(slot.writer).shared;
      sequence.rewindTo(matching);
      slot.report(restored(sequence.length));
      this.#begin(slot, sequence, { reused: sequence.length, lost: matching - sequence.length });
    } else {
      // The attempt emptied its sequence, and it may only fit by sharing a prefix with another.
      this.#pool.release(sequence);
      const { sequence: fresh, ...reuse } = this.#pool.take(slot.writer, slot.job);
      slot.sequence = fresh;
      slot.report(notRestored());
      this.#begin(slot, fresh, reuse);
    }
  }

  #makeRoomFor(slot: Slot): boolean {
    if (this.#fits(slot, this.running)) return true;
    const staying = this.running.filter((other) => !isFromApi(other));
    if (isFromApi(slot) || !this.#fits(slot, staying)) return false;
    for (const other of this.running.filter(isFromApi).reverse()) {
      other.report(gaveWay());
      this.#pause(other);
      if (this.#fits(slot, this.running)) break;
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
      const { tokens, allowance } = later.writer;
      const common = all.slice(0, index).map((earlier) => shareableLength(earlier, later));
      const takenOver = later.sequence ? (later.reused ?? 0) : this.#pool.reach(later.writer, later);
      return tokens.length - Math.min(takenOver, Math.max(0, ...common)) + Math.min(allowance, reserve);
    });
    const fits = cells.reduce((sum, count) => sum + count) <= this.#limits.length;
    // What the others are still to read may turn out to be shared.
    if (!fits && this.#shouldWait(slot)) this.changed = true;
    return fits;
  }

  #shouldWait(slot: Slot): boolean {
    const toCome = this.running
      .filter(({ unread }) => unread > 1)
      .map((other) => {
        const common = shareableLength(other, slot);
        return common - (other.sequence?.length ?? 0) >= WORTH_WAITING ? common : 0;
      });
    return toCome.some(
      (common) => common > 0 && common - this.#pool.reach(slot.writer, slot) >= WORTH_WAITING,
    );
  }

  #seat(slot: Slot): void {
    this.#queue.remove(slot.id);
    if (slot.runsAlone) while (this.#pool.evict());
    const { sequence, ...reuse } = this.#pool.take(slot.writer, slot.job);
    slot.sequence = sequence;
    this.running = [...this.running, slot];
    if (this.running.length > 1) for (const other of this.running) other.reportOnce(shared());

    if (this.#fetch && this.#pool.hasDiskFor(slot) && !slot.runsAlone && slot.unread > WORTH_FETCHING) {
      slot.fetching = reuse;
      const prompt = { tokens: Int32Array.from(slot.writer.tokens), media: slot.writer.media };
      this.#fetch({
        type: 'wanted',
        id: slot.id,
        origin: slot.origin,
        prompt,
        least: reuse.reused + WORTH_FETCHING,
      });
    } else {
      this.#begin(slot, sequence, reuse);
    }
  }

  #begin(slot: Slot, sequence: Sequence, reuse: Reuse): void {
    slot.fetching = null;
    slot.begin(sequence, reuse);
    if (slot.writer.done) this.remove(slot.id);
  }

  #pause(slot: Slot): void {
    this.#unseat(slot);
    slot.pause();
    this.#queue.putBack(slot);
  }

  #unseat(slot: Slot): void {
    if (slot.sequence) this.#pool.release(slot.sequence);
    slot.sequence = null;
    slot.fetching = null;
    this.running = this.running.filter((other) => other !== slot);
  }
}
