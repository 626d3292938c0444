import type { Outcome } from '../../../../../contract/activity.ts';
import { formatCount } from '../../../../../contract/format.ts';
import type { Draw } from '../../../../sampler/types.ts';
import { info, warning } from '../../../../support/outcomes.ts';
import { NO_TOKEN, type NativeContext, type Run } from '../../addon/llama.ts';
import type { MediaRows, Pace, Reuse } from '../../jobs/messages.ts';
import type { Ticket } from '../../jobs/queue.ts';
import type { Job, JobEvent, JobPrompt } from '../../jobs/reply-job.ts';
import type { Snapshot } from '../../jobs/snapshot.ts';
import { batchEnd, positionOf, spanAt, type MediaSpan } from '../../jobs/spans.ts';
import type { SequencePool } from '../kv-cache/sequence-pool.ts';
import type { Sequence } from '../kv-cache/sequence.ts';
import type { DraftBudget, Speculation, Speculator } from '../speculation/speculator.ts';
import { ReplyTokens, type Ending, type StepTimes } from './reply-tokens.ts';

/** About the most tokens that a model with checkpoints prefills again, to take back a banned phrase or a loop. */
const PHRASE_BOOKMARKS = 32;
const LOOP_BOOKMARKS = 512;
/** A prefix that two conversations share is likely to come a third time, if it is as long as a system prompt. */
const LONG_PREFIX = 64;
/** CUDA reads this many cells again sooner than it copies a checkpoint off the card. */
const TOO_FEW_FOR_A_CARD = 128;
/** The disk is asked if this many tokens are still to prefill, and a file is loaded if it saves as many. */
const WORTH_RESTORING = 128;

const DIVERGED =
  'The reply gave way to the app, and did not repeat exactly when it was written again. Send the request again.';
const NOT_RESTORED = warning(
  'prompt.cache.refused',
  'The prompt is read again, because its copy on disk found no room in the context, or was made for another back end.',
);

/** Only the slot changes its phase. */
type State =
  /** Waiting to start. */
  | { phase: 'queued' }
  /** Waiting to go on, after giving up its sequence. */
  | { phase: 'paused' }
  /** Waiting for the disk. `reuse` is what the slot starts with if the disk has nothing better. */
  | { phase: 'restoring'; sequence: Sequence; reuse: Reuse; resumes: boolean }
  /**
   * In `decode` one token is pending. A rewind, a forced token or a shorter prompt leads back to `prefill`. In
   * `encoding` the next cells are media, whose rows have been asked for.
   */
  | { phase: 'prefill' | 'encoding' | 'decode'; sequence: Sequence; reused: number }
  | { phase: 'ended' };

/** What one slot puts into a forward pass. */
export interface SlotRun extends Run {
  slot: Slot;
  /** The last of its tokens, which the reply does not hold yet. */
  draft: Int32Array | undefined;
}

/** What all slots of a model share. */
export interface Shared {
  context: NativeContext;
  contextLength: number;
  pool: SequencePool;
  speculator: Speculator | undefined;
  emit: (id: number, event: JobEvent, pace: Pace) => void;
}

/** One request, from the queue to its last event. Its methods are in the order of that life. */
export class Slot implements Ticket {
  readonly id: number;
  readonly origin: Ticket['origin'];
  readonly job: Job;
  readonly #shared: Shared;
  readonly #needsCheckpoints: boolean;
  readonly #reported = new Set<string>();
  #state: State = { phase: 'queued' };
  #reply: ReplyTokens;
  #prompt: JobPrompt;
  #speculation: Speculation | undefined;
  /** The lengths at which to take a checkpoint, in rising order. */
  #stops: number[] = [];
  /** Of the media span that is being read. */
  #rows: MediaRows | undefined;
  #hasDrawn = false;
  /** For a reproducible reply: the token or type of each event sent, and how many of them this attempt has matched. */
  readonly #sent: (number | string)[] = [];
  #matched = 0;

  constructor(job: Job, shared: Shared) {
    this.id = job.id;
    this.origin = job.origin;
    this.job = job;
    this.#shared = shared;
    this.#needsCheckpoints = shared.context.needsCheckpoints;
    this.#prompt = job.prompt;
    this.#reply = new ReplyTokens(job, shared.context, this.#sendOnce);
  }

  get phase(): State['phase'] {
    return this.#state.phase;
  }

  get reply(): ReplyTokens {
    return this.#reply;
  }

  /** Whether it can take no step until the text thread has answered. */
  get isWaiting(): boolean {
    return this.phase === 'restoring' || this.phase === 'encoding';
  }

  /** Logits depend on their batch mates and on how their prefix was batched, so a reproducible reply shares neither. */
  get runsAlone(): boolean {
    return this.job.sampler.settings.reproducible;
  }

  /** How many tokens the model must run over before the next draw. */
  get pending(): number {
    return this.#reply.tokens.length - ('sequence' in this.#state ? this.#state.sequence.length : 0);
  }

  /** How many cells the slot took over from other requests, or would if it started now. */
  get reusable(): number {
    if ('reused' in this.#state) return this.#state.reused;
    return this.phase === 'restoring' ? 0 : this.#shared.pool.reach(this.#reply, this);
  }

  /** Takes a sequence with as much of the prompt as memory holds, and asks the disk for more where that may pay. */
  start(): void {
    const { pool } = this.#shared;
    const resumes = this.phase === 'paused';
    if (this.runsAlone) while (pool.evict());
    const { sequence, ...reuse } = pool.take(this.#reply, this.job);
    this.#state = { phase: 'restoring', sequence, reuse, resumes };
    const asksDisk = pool.hasDiskFor(this) && !this.runsAlone && this.pending > WORTH_RESTORING;
    if (asksDisk) pool.askDisk(this, this.#reply, reuse.reused + WORTH_RESTORING);
    else this.restore(null);
  }

  /** Takes the disk's answer, and begins the prefill. */
  restore(snapshot: Snapshot | null): void {
    if (this.#state.phase !== 'restoring') return;
    const { resumes } = this.#state;
    const { sequence, reuse } = snapshot ? this.#load(this.#state.sequence, snapshot) : this.#state;
    const { reused, lost } = reuse;
    this.#state = { phase: 'prefill', sequence, reused };
    this.#planStops(sequence, lost >= LONG_PREFIX ? [reused + lost] : []);
    if (!resumes) {
      const { speculator, pool } = this.#shared;
      const { job, report, reportOnce } = this;
      this.#speculation = speculator?.open({ job, text: this.#reply, pool, report, reportOnce });
      this.#sendOnce({ type: 'started', reused, lost });
    }
    this.#advance(resumes ? undefined : this.#reply.begin());
  }

  /** Takes the rows that it asked for. If it has been paused since, it may have come to want others. */
  supply(rows: MediaRows): void {
    if (this.phase !== 'encoding' || this.#nextSpan?.hash !== rows.hash) return;
    this.#rows = rows;
    this.#advance(undefined);
  }

  /** What may follow the one pending token, if any draft is worth its cost. */
  draft({ cost, most }: DraftBudget): Int32Array | undefined {
    const { allowance, tokens } = this.#reply;
    // A draft is no longer than what could all become part of the reply.
    const length = Math.min(most, Math.min(allowance, this.#shared.contextLength - tokens.length) - 1);
    return length > 0
      ? this.#speculation?.draft(this.#reply, this.#running.sequence, cost, length)
      : undefined;
  }

  /** Up to `room` of the pending tokens, and then the draft. */
  plan(room: number, draft?: Int32Array): SlotRun {
    const { sequence } = this.#running;
    const reply = this.#reply;
    const start = sequence.length;
    const stop = this.#needsCheckpoints ? this.#checkpoint(sequence) : Infinity;
    const span = this.#nextSpan;
    if (span && this.#rows) return this.#planMedia(span, this.#rows, room);
    const end = Math.min(batchEnd(reply, start, room), stop);
    const tokens = new Int32Array(end - start + (draft?.length ?? 0));
    for (let index = start; index < end; index++) tokens[index - start] = reply.tokens[index] ?? 0;
    if (draft) tokens.set(draft, end - start);
    const outputs = end === reply.tokens.length ? 1 + (draft?.length ?? 0) : 0;
    return { slot: this, sequence: sequence.id, position: positionOf(reply, start), tokens, outputs, draft };
  }

  /** After a run that has no rows of logits. */
  prefilled(run: SlotRun): void {
    const { sequence } = this.#running;
    sequence.append(run.tokens, this.#nextSpan);
    const total = this.#prompt.tokens.length;
    if (sequence.length < total) this.#sendOnce({ type: 'reading', completed: sequence.length, total });
    this.#advance(undefined);
  }

  /** After a run whose rows were drawn from: one draw for each accepted token of its draft, and one more. */
  accept(run: SlotRun, draws: Draw[], times: StepTimes): void {
    const { sequence } = this.#running;
    const reply = this.#reply;
    const before = reply.tokens.length;
    sequence.append(run.tokens);
    let ending = reply.accept(draws, times);
    if (run.draft) this.#speculation?.accept(run.draft.length, draws.length - 1);

    // The KV cache drops the rejected part of the draft, and whatever a rule has taken back.
    const limit = Math.min(sequence.length, reply.tokens.length - 1);
    let agreed = Math.min(before, limit);
    while (agreed < limit && sequence.tokens[agreed] === reply.tokens[agreed]) agreed++;
    if (agreed < sequence.length) sequence.rewindTo(agreed);
    while (!ending && reply.tokens.length >= this.#shared.contextLength) ending = this.#shorten(sequence);
    this.#advance(ending);
  }

  /** Gives up the sequence. Only the very same passes give the same logits, so a reproducible reply starts again. */
  pause(): void {
    const state = this.#state;
    const resumes = state.phase === 'restoring' ? state.resumes : !this.runsAlone;
    this.#leave({ phase: resumes ? 'paused' : 'queued' });
    if (!this.runsAlone) return;
    this.#matched = 0;
    this.#prompt = this.job.prompt;
    this.#reply.close();
    this.#reply = new ReplyTokens(this.job, this.#shared.context, this.#sendOnce);
  }

  /** After a failed pass, when there is no telling what the sequence holds. */
  fail(message: string): void {
    if (this.phase === 'ended') return;
    this.#running.sequence.clear();
    if (this.#matched === this.#sent.length) this.#reply.flush();
    this.#send({ type: 'error', message });
    this.close();
  }

  /** Leaves the KV cache for other requests to reuse, and frees the native memory that the collector does not see. */
  close(): void {
    if (this.phase === 'ended') return;
    this.#leave({ phase: 'ended' });
    this.#reply.close();
    this.#speculation?.close();
  }

  readonly report = (outcome: Outcome): void => {
    this.#send({ type: 'outcome', outcome });
  };

  readonly reportOnce = (outcome: Outcome): void => {
    if (!this.#reported.has(outcome.kind)) this.report(outcome);
    this.#reported.add(outcome.kind);
  };

  get #running(): Extract<State, { reused: number }> {
    if ('reused' in this.#state) return this.#state;
    throw new Error(`A request that is ${this.phase} cannot take a step.`);
  }

  /** The media span that the next cell to be read is part of. */
  get #nextSpan(): MediaSpan | undefined {
    return spanAt(this.#reply, this.#running.sequence.length);
  }

  #planMedia(span: MediaSpan, { embeddings, coordinates, bidirectional }: MediaRows, room: number): SlotRun {
    const { id, length: start } = this.#running.sequence;
    const end = batchEnd(this.#reply, start, bidirectional ? Infinity : room);
    const partOf = (numbers: number): [number, number] => {
      const perCell = numbers / span.cells;
      return [(start - span.start) * perCell, (end - span.start) * perCell];
    };
    return {
      slot: this,
      sequence: id,
      position: positionOf(this.#reply, start),
      tokens: new Int32Array(end - start).fill(NO_TOKEN),
      embeddings: embeddings.subarray(...partOf(embeddings.length)),
      coordinates: coordinates.subarray(...partOf(coordinates.length)),
      bidirectional,
      outputs: 0,
      draft: undefined,
    };
  }

  #advance(ending: Ending | undefined): void {
    const span = ending ? undefined : this.#nextSpan;
    if (this.#rows?.hash !== span?.hash) this.#rows = undefined;
    if (span && !this.#rows) {
      this.#running.phase = 'encoding';
      this.#send({ type: 'media-wanted', id: this.id, span });
      return;
    }
    this.#running.phase = this.pending === 1 ? 'decode' : 'prefill';
    if (!ending) return;
    this.#reply.flush();
    if (ending.type === 'error') this.#send(ending);
    else this.#sendOnce(ending);
    this.close();
  }

  #leave(next: State): void {
    if ('sequence' in this.#state) this.#shared.pool.release(this.#state.sequence);
    this.#state = next;
  }

  #load(sequence: Sequence, snapshot: Snapshot): { sequence: Sequence; reuse: Reuse } {
    const { pool } = this.#shared;
    if (!pool.load(sequence, snapshot)) {
      // The attempt emptied the sequence, and the prompt may only fit by sharing a prefix with another request.
      pool.release(sequence);
      const { sequence: fresh, ...reuse } = pool.take(this.#reply, this.job);
      this.report(NOT_RESTORED);
      return { sequence: fresh, reuse };
    }
    const { shared } = sequence.overlap(this.#reply);
    sequence.rewindTo(shared);
    const taking = (what: string): string => `Taking ${what} from the prompt cache on disk`;
    const size = formatCount(sequence.length, 'token');
    this.report(info('prompt.cache.restored', taking(size), taking('the start of a prompt')));
    return { sequence, reuse: { reused: sequence.length, lost: shared - sequence.length } };
  }

  #planStops(sequence: Sequence, others: number[]): void {
    const { turnBoundary } = this.#prompt;
    sequence.turnBoundary = turnBoundary;
    const earliest = this.#shared.context.overlaps ? TOO_FEW_FOR_A_CARD : 0;
    this.#stops = [...others, turnBoundary]
      .filter((stop) => stop > earliest)
      .sort((first, second) => first - second);
  }

  /** Takes the checkpoint that is due, if one is, and returns the length at which the next may be. */
  #checkpoint(sequence: Sequence): number {
    const { length } = sequence;
    const { tokens, generated, isHolding, isRepeating, isAtCut } = this.#reply;
    const { bans, loops } = this.job;
    if (this.#stops.includes(length)) sequence.checkpoint();
    const stop = this.#stops.find((candidate) => candidate > length) ?? tokens.length;
    if (!isAtCut && (!(bans ?? loops) || isHolding || isRepeating)) return stop;

    // To draw a token again, the model must run over the one before it again.
    const last = tokens.length - 1;
    const isDue = isAtCut || (bans !== undefined && generated === 0);
    if (length < last) return isDue ? Math.min(stop, last) : stop;
    const since = length - (sequence.bookmarked ?? 0);
    const isStale = bans ? since >= PHRASE_BOOKMARKS : Math.min(since, generated) >= LOOP_BOOKMARKS;
    if (isDue ? since > 0 : isStale) sequence.bookmark();
    return stop;
  }

  /** A reply that has filled the context goes on once after the shorter prompt, if the job has one. */
  #shorten(sequence: Sequence): Ending | undefined {
    const shorter = this.job.shorterPrompt;
    if (!shorter || shorter === this.#prompt) return { type: 'end', reason: 'context-full' };
    this.#prompt = shorter;
    this.#reply.replacePrompt(shorter);
    sequence.rewindTo(this.runsAlone ? 0 : sequence.overlap(this.#reply).shared);
    this.#planStops(sequence, []);
    this.#sendOnce({ type: 'shortened' });
    return undefined;
  }

  /** A reproducible reply that started again skips the events that it has sent. Throws if one of them differs. */
  readonly #sendOnce = (event: JobEvent): void => {
    if (this.runsAlone) {
      const mark =
        event.type === 'draw' ? event.draw.token : event.type === 'forced' ? event.token : event.type;
      if (this.#matched < this.#sent.length) {
        if (this.#sent[this.#matched] !== mark) throw new Error(DIVERGED);
        this.#matched++;
        return;
      }
      this.#matched = this.#sent.push(mark);
    }
    this.#send(event);
  };

  #send(event: JobEvent): void {
    const mayWait = this.#hasDrawn && this.job.patient && (event.type === 'draw' || event.type === 'outcome');
    this.#hasDrawn ||= event.type === 'draw';
    this.#shared.emit(this.id, event, mayWait ? 'patient' : 'usual');
  }
}
