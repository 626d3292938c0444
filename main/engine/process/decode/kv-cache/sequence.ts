import type { NativeContext, Run } from '../../addon/llama.ts';
import type { Provenance } from '../../jobs/queue.ts';
import type { Checkpoint, Snapshot } from '../../jobs/snapshot.ts';
import {
  mediaWithin,
  overlap,
  positionOf,
  spanAt,
  type MediaSpan,
  type Overlap,
  type Spans,
} from '../../jobs/spans.ts';

/** A checkpoint can be a hundred megabytes. The newest serves the next turn and a retry; the rest serve going back. */
const MAX_CHECKPOINTS = 4;

/** Keeps a cache of its own in step with a context's sequences, as a draft head must. */
export interface Follower {
  /** After each pass, and before anything of it is taken back. */
  follow(runs: readonly Run[]): void;
  truncate(sequence: number, length: number): void;
  /** `target` is empty. */
  share(source: number, target: number): void;
  save(sequence: number, mostBytes: number): Uint8Array<ArrayBuffer> | undefined;
  /** `sequence` is empty, and `state` was saved at `length`. */
  load(sequence: number, length: number, state: Uint8Array): void;
}

/** One sequence of a context: the tokens that it holds, and the points that it can go back to. */
export class Sequence implements Spans {
  readonly id: number;
  /** The last prompt's turn boundary. A prompt that shares this much is the same conversation. */
  turnBoundary = 0;
  /** Whose request used the sequence last. */
  provenance: Provenance = {};
  /** How many of its first tokens are on disk. */
  stored = 0;
  readonly #context: NativeContext;
  readonly #follower: Follower | undefined;
  readonly #needsCheckpoints: boolean;
  readonly #isRecurrent: boolean;
  #tokens: number[] = [];
  #media: readonly MediaSpan[] = [];
  #checkpoints: Checkpoint[] = [];
  #bookmark: Checkpoint | undefined;

  constructor(context: NativeContext, id: number, follower?: Follower) {
    this.#context = context;
    this.#follower = follower;
    this.#needsCheckpoints = context.needsCheckpoints;
    this.#isRecurrent = context.lockstep !== 'none';
    this.id = id;
  }

  get tokens(): readonly number[] {
    return this.#tokens;
  }

  get media(): readonly MediaSpan[] {
    return this.#media;
  }

  get length(): number {
    return this.#tokens.length;
  }

  get bookmarked(): number | undefined {
    return this.#bookmark?.length;
  }

  overlap(prompt: Spans): Overlap {
    return overlap(this, this.#needsCheckpoints ? this.#checkpoints : null, prompt);
  }

  /** Notes that the model has run over `tokens`, or over that many cells of `span`. */
  append(tokens: Int32Array, span?: MediaSpan): void {
    if (span?.start === this.length) this.#media = [...this.#media, span];
    // A head's graph takes a token for each state, and no gap. So it starts afresh after media.
    if (span) this.#follower?.truncate(this.id, 0);
    for (const token of tokens) this.#tokens.push(token);
  }

  /** Makes the present length a point to go back to, on a model that cannot simply be truncated. */
  checkpoint(): void {
    if (!this.#needsCheckpoints || this.#checkpoints.at(-1)?.length === this.length) return;
    this.#checkpoints = [...this.#checkpoints, this.#capture()].slice(-MAX_CHECKPOINTS);
  }

  /** Takes a checkpoint within a reply. It replaces the previous bookmark, and leaves the turns' checkpoints alone. */
  bookmark(): void {
    this.#bookmark = this.#capture();
  }

  /** Keeps the first `length` tokens, or as many of them as the model can go back to. */
  rewindTo(wanted: number): void {
    const length = spanAt(this, wanted)?.start ?? wanted;
    // A recurrent state goes back one token for each position, and with M-RoPE many cells of media share a position.
    const miscounts = this.#isRecurrent && this.#media.some(({ start }) => start >= length);
    if ((miscounts || !this.#truncate(length)) && !this.#restoreWithin(length)) this.clear();
  }

  clear(): void {
    this.#truncate(0);
  }

  /** Becomes the same as `source`. The two share their cells of the cache, so this takes no room. */
  copy(source: Sequence): void {
    this.clear();
    this.#context.share(source.id, this.id);
    this.#follower?.share(source.id, this.id);
    this.#tokens = [...source.#tokens];
    this.#media = source.#media;
    this.#checkpoints = source.#checkpoints;
    this.stored = source.stored;
    // A window or a running state is overwritten as it goes on, so each sequence needs its own.
    if (this.#needsCheckpoints && !this.#context.restore(this.id, source.#capture().state)) this.clear();
  }

  /** Null if it would be larger than `mostBytes`. */
  snapshot(mostBytes: number): Snapshot | null {
    const state = this.#context.save(this.id, mostBytes);
    const checkpoints = this.#needsCheckpoints ? structuredClone(this.#checkpoints.slice(-1)) : null;
    const { origin, owner } = this.provenance;
    const tokens = Int32Array.from(this.#tokens);
    return (
      state && {
        tokens,
        media: this.#media,
        turnBoundary: this.turnBoundary,
        state,
        checkpoints,
        draftState: this.#follower?.save(this.id, mostBytes - state.length),
        origin,
        owner,
      }
    );
  }

  /** Returns false, and is left empty, if the context has no room for the snapshot or cannot use it. */
  load({ tokens, media, state, checkpoints, draftState }: Snapshot): boolean {
    this.clear();
    if (!this.#context.load(this.id, state)) {
      this.clear();
      return false;
    }
    this.#tokens = [...tokens];
    this.#media = media;
    this.#checkpoints = checkpoints ?? [];
    this.stored = tokens.length;
    if (draftState) this.#follower?.load(this.id, positionOf(this, this.length), draftState);
    return true;
  }

  #capture(): Checkpoint {
    return { length: this.length, state: this.#context.checkpoint(this.id) };
  }

  #truncate(length: number): boolean {
    const position = positionOf(this, length);
    if (!this.#context.truncate(this.id, position)) return false;
    this.#follower?.truncate(this.id, position);
    this.#tokens.length = length;
    this.#media = mediaWithin(this, length);
    this.#checkpoints = this.#checkpoints.filter((checkpoint) => checkpoint.length <= length);
    if (this.#bookmark && this.#bookmark.length > length) this.#bookmark = undefined;
    this.stored = Math.min(this.stored, length);
    return true;
  }

  #restoreWithin(length: number): boolean {
    const [checkpoint] = [...this.#checkpoints, ...(this.#bookmark ? [this.#bookmark] : [])]
      .filter((candidate) => candidate.length <= length)
      .sort((first, second) => second.length - first.length);
    if (!checkpoint) return false;
    return this.#context.restore(this.id, checkpoint.state) && this.#truncate(checkpoint.length);
  }
}
