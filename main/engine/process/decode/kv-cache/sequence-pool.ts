import { now } from '../../../../support/clock.ts';
import type { ContextOptions, NativeContext } from '../../addon/llama.ts';
import type { Reuse } from '../../jobs/messages.ts';
import { inSameScope, isFromApi, type Provenance, type Ticket } from '../../jobs/queue.ts';
import type { CacheNote, Snapshot } from '../../jobs/snapshot.ts';
import { sharedCells, type Spans } from '../../jobs/spans.ts';
import { Sequence, type Follower } from './sequence.ts';

/** Anything shorter is prefilled again in a step or two, and is not worth a file. */
const SHORTEST_STORED = 256;
/** A file is written whole, so one that is to be replaced must have grown by this share, unless the process is about to end. */
const LEAST_GROWTH = 1 / 8;
const LEAST_FINAL_GROWTH = 32;
/**
 * On Vulkan, or without flash attention, idle cells slow the attention of every step. This many are always kept, and
 * more only if they would be slow to get back.
 */
const FREE_CELLS = 128;
const STALE_AFTER_MS = 60_000;

/** The way to the prompt cache on disk. */
export interface Disk {
  capBytes: number;
  /** Whether the user lets it keep the API's prompts. */
  keepsApi?: boolean;
  tell: (note: CacheNote) => void;
}

/** The context's sequences. One that no request is using keeps its KV cache, for as long as there is room. */
export class SequencePool {
  readonly #length: number;
  readonly #disk: Disk | undefined;
  readonly #all: Sequence[];
  /** When each idle sequence was released, the longest ago first. */
  readonly #idle: Map<Sequence, number>;

  constructor(
    context: NativeContext,
    limits: Pick<ContextOptions, 'sequences' | 'length'>,
    disk?: Disk,
    follower?: Follower,
  ) {
    this.#length = limits.length;
    this.#disk = disk;
    this.#all = Array.from({ length: limits.sequences }, (_, id) => new Sequence(context, id, follower));
    this.#idle = new Map(this.#all.map((sequence) => [sequence, 0]));
  }

  /** What a sequence holds for a request under way. Nothing if it is idle. */
  inUse(id: number): Spans<readonly number[]> {
    const sequence = this.#all[id];
    return sequence && !this.#idle.has(sequence) ? sequence : { tokens: [], media: [] };
  }

  /** How many tokens of a prompt are in memory, within the request's scope. */
  reach(prompt: Spans, request: Provenance): number {
    return Math.max(0, ...this.#scopeOf(request).map((sequence) => sequence.overlap(prompt).reach));
  }

  /** Whether the disk keeps prompts of the request's scope. */
  hasDiskFor(request: Provenance): boolean {
    return this.#disk !== undefined && (this.#disk.keepsApi === true || !isFromApi(request));
  }

  /** Asks for a snapshot with at least `least` cells of a prompt. The answer comes as a `restore` command. */
  askDisk({ id, origin }: Ticket, { tokens, media }: Spans, least: number): void {
    this.#disk?.tell({
      type: 'wanted',
      id,
      origin,
      prompt: { tokens: Int32Array.from(tokens), media },
      least,
    });
  }

  /** A sequence with the longest prefix of `prompt` that any in the request's scope holds, be it idle or in use. */
  take(prompt: Spans, { origin, owner, ephemeral }: Provenance): { sequence: Sequence } & Reuse {
    const matches = this.#scopeOf({ origin }).map((source) => {
      const { shared, reach } = source.overlap(prompt);
      const continues =
        shared === source.length || (source.turnBoundary > 0 && shared >= source.turnBoundary);
      return { source, shared, reach, inPlace: shared > 0 && continues && this.#idle.has(source) };
    });
    const furthest = Math.max(...matches.map(({ reach }) => reach));
    const best =
      matches.find(({ inPlace, shared }) => inPlace && shared >= furthest) ??
      matches.find(({ reach }) => reach > 0 && reach === furthest);

    const sequence = best?.inPlace ? best.source : this.#spare();
    this.#idle.delete(sequence);
    if (!best?.inPlace) this.#store(sequence);
    if (best && best.source !== sequence) sequence.copy(best.source);
    sequence.rewindTo(best?.shared ?? 0);
    sequence.provenance = { origin, owner, ephemeral };
    this.#tidy();
    const shared = Math.max(0, ...matches.map((match) => match.shared));
    return { sequence, reused: sequence.length, lost: shared - sequence.length };
  }

  release(sequence: Sequence): void {
    this.#idle.set(sequence, now());
  }

  /** Keeps the text of chats that were erased from being reused or written to disk. */
  forget(owners: readonly string[]): void {
    for (const sequence of this.#all) {
      if (!owners.some((owner) => owner === sequence.provenance.owner)) continue;
      sequence.provenance.ephemeral = true;
      if (this.#idle.has(sequence)) sequence.clear();
    }
  }

  /** Empties the idle sequence that was used longest ago. False when all are empty. */
  evict(): boolean {
    const oldest = this.#idle.keys().find(({ length }) => length > 0);
    if (!oldest) return false;
    this.#store(oldest);
    oldest.clear();
    return true;
  }

  /** Replaces what a sequence holds, making room first. */
  load(sequence: Sequence, snapshot: Snapshot): boolean {
    sequence.clear();
    const cells = (): number => this.#all.reduce((sum, { length }) => sum + length, snapshot.tokens.length);
    while (cells() > this.#length && this.evict());
    return sequence.load(snapshot);
  }

  /** One idle sequence that the disk lacks enough of, which then counts as stored. */
  nextSnapshot(thorough: boolean): Snapshot | null {
    for (const sequence of this.#idle.keys()) {
      const snapshot = this.#snapshot(sequence, thorough);
      if (snapshot) return snapshot;
    }
    return null;
  }

  #scopeOf(request: Provenance): Sequence[] {
    return this.#all.filter(({ provenance }) => inSameScope(provenance, request));
  }

  /** The empty sequence with the lowest id, which keeps those in use together, or else the one used longest ago. */
  #spare(): Sequence {
    const empty = this.#all.find((sequence) => sequence.length === 0 && this.#idle.has(sequence));
    const spare = empty ?? this.#idle.keys().next().value;
    if (!spare) throw new Error('Every sequence is in use.');
    return spare;
  }

  /** Empties idle sequences that are short, or are stale and on disk, beyond the newest FREE_CELLS cells. */
  #tidy(): void {
    let kept = 0;
    for (const [sequence, since] of [...this.#idle].reverse()) {
      const unstored = sequence.length - sequence.stored;
      const cheap = unstored < SHORTEST_STORED && (sequence.stored === 0 || now() - since > STALE_AFTER_MS);
      if (kept >= FREE_CELLS && cheap) sequence.clear();
      kept += sequence.length;
    }
  }

  #store(sequence: Sequence): void {
    const snapshot = this.#snapshot(sequence, false);
    if (snapshot) this.#disk?.tell({ type: 'evicted', snapshot });
  }

  #snapshot(sequence: Sequence, thorough: boolean): Snapshot | null {
    const { length, stored, provenance } = sequence;
    if (!this.#disk || !this.hasDiskFor(provenance) || provenance.ephemeral) return null;
    const leastGrowth = thorough ? LEAST_FINAL_GROWTH : Math.max(SHORTEST_STORED, length * LEAST_GROWTH);
    if (length < SHORTEST_STORED || length - stored < leastGrowth) return null;
    const snapshot = sequence.snapshot(this.#disk.capBytes);
    if (!snapshot) {
      this.#disk.tell({ type: 'oversized' });
      return null;
    }
    for (const other of this.#scopeOf(provenance))
      other.stored = Math.max(other.stored, sharedCells(other, sequence));
    return snapshot;
  }
}
