import type { Outcome } from '../../../../../contract/activity.ts';
import type { Draw } from '../../../../sampler/types.ts';
import type { NativeContext, Run } from '../../addon/runtime.ts';
import type { Reuse } from '../../jobs/messages.ts';
import type { Ticket } from '../../jobs/queue.ts';
import type { Job, JobEvent, JobPrompt } from '../../jobs/reply-job.ts';
import { refuseMedia } from '../../jobs/spans.ts';
import type { Sequence } from '../sequence.ts';
import type { Guesser } from '../speculation/guesser.ts';
import { Replay } from './replay.ts';
import { Writer, type StepTimes } from './writer.ts';

/** The most tokens that a model with checkpoints reads again, to take back a banned phrase. */
const BOOKMARK_INTERVAL = 32;
/** A prefix that two conversations share is likely to come a third time, if it is as long as a system prompt. */
const LONG_PREFIX = 64;

/** What one slot puts into a forward pass. */
export interface Part extends Run {
  slot: Slot;
  /** The last of its tokens, which the reply does not hold yet. */
  guesses: Int32Array | undefined;
}

export interface Surroundings {
  context: NativeContext;
  contextLength: number;
  emit: (event: JobEvent) => void;
}

/** One request. It owns everything that belongs to that request, so nothing can fall out of step. */
export class Slot implements Ticket {
  readonly id: number;
  readonly origin: Ticket['origin'];
  readonly job: Job;
  writer: Writer;
  /** Null while it waits in the queue. */
  sequence: Sequence | null = null;
  guesser: Guesser | undefined;
  /** While it waits for the disk: what it will start with if that has nothing better. */
  fetching: Reuse | null = null;
  /** How many tokens it took over from other requests, or null until it has started. */
  reused: number | null = null;
  readonly #context: NativeContext;
  readonly #contextLength: number;
  readonly #rigid: boolean;
  readonly #emit: (event: JobEvent) => void;
  readonly #said = new Set<string>();
  readonly #replay: Replay | undefined;
  #prompt: JobPrompt;
  #shorterPrompt: JobPrompt | null;
  /** The lengths at which to take a checkpoint, in rising order. */
  #stops: number[] = [];

  constructor(job: Job, { context, contextLength, emit }: Surroundings) {
    refuseMedia(job.prompt);
    this.id = job.id;
    this.origin = job.origin;
    this.job = job;
    this.#context = context;
    this.#contextLength = contextLength;
    this.#rigid = context.needsCheckpoints;
    this.#emit = emit;
    this.#prompt = job.prompt;
    this.#shorterPrompt = job.shorterPrompt;
    this.#replay = this.runsAlone ? new Replay() : undefined;
    this.writer = new Writer(job, context, this.#give);
  }

  /** Logits depend on their batch mates and on how their prefix was batched, so such a reply has neither. */
  get runsAlone(): boolean {
    return this.job.sampler.settings.reproducible;
  }

  /** How many tokens the model must run over before the next draw. */
  get unread(): number {
    return this.writer.tokens.length - (this.sequence?.length ?? 0);
  }

  /** The most guesses that could all become part of the reply. */
  get roomForGuesses(): number {
    return Math.min(this.writer.allowance, this.#contextLength - this.writer.tokens.length) - 1;
  }

  report(outcome: Outcome): void {
    this.#emit({ type: 'outcome', outcome });
  }

  reportOnce(outcome: Outcome): void {
    if (!this.#said.has(outcome.kind)) this.report(outcome);
    this.#said.add(outcome.kind);
  }

  /** Starts, or goes on after a pause, with what its sequence holds. */
  begin(sequence: Sequence, reuse: Reuse): void {
    const first = this.reused === null;
    this.reused = reuse.reused;
    this.#planStops(sequence, reuse.lost >= LONG_PREFIX ? [reuse.reused + reuse.lost] : []);
    if (!first) return;
    this.#give({ type: 'started', ...reuse });
    this.writer.proceed();
  }

  /** Only the very same passes give the same logits, so a reproducible reply that is paused starts again. */
  pause(): void {
    if (!this.#replay) return;
    this.#replay.restart();
    this.writer.close();
    this.writer = new Writer(this.job, this.#context, this.#give);
    this.reused = null;
    this.#prompt = this.job.prompt;
    this.#shorterPrompt = this.job.shorterPrompt;
  }

  /** Ends the reply, unless its last event is out. */
  fail(message: string): void {
    if (!this.#replay?.isBehind) {
      if (!this.writer.done) this.writer.finish({ type: 'error', message });
      return;
    }
    this.writer.done = true;
    this.#emit({ type: 'error', message });
  }

  /** Frees its native memory, which the garbage collector does not see. */
  close(): void {
    this.writer.close();
    this.guesser?.close();
  }

  /** Up to `room` of the unread tokens, and then the guesses. */
  plan(room: number, guesses?: Int32Array): Part {
    const sequence = this.#seat();
    const { tokens } = this.writer;
    const position = sequence.length;
    const end = Math.min(position + room, this.#rigid ? this.#prepareRewind(sequence) : tokens.length);
    const run = new Int32Array(end - position + (guesses?.length ?? 0));
    for (let index = position; index < end; index++) run[index - position] = tokens[index] ?? 0;
    if (guesses) run.set(guesses, end - position);
    const outputs = end === tokens.length ? 1 + (guesses?.length ?? 0) : 0;
    return { slot: this, sequence: sequence.id, position, tokens: run, outputs, guesses };
  }

  /** After the model has run over a part that has no rows of logits. */
  read(part: Part): void {
    const sequence = this.#seat();
    sequence.append(part.tokens);
    const total = this.#prompt.tokens.length;
    if (sequence.length < total) this.#give({ type: 'reading', completed: sequence.length, total });
  }

  /** After the model has run over a part, and its rows have been drawn from. */
  write(part: Part, draws: Draw[], times: StepTimes): void {
    const sequence = this.#seat();
    const { writer } = this;
    const before = writer.tokens.length;
    sequence.append(part.tokens);
    writer.take(draws, times);
    if (part.guesses) this.guesser?.score(part.guesses.length, draws.length - 1);

    // Wrong guesses go, and so does whatever the reply has taken back.
    const limit = Math.min(sequence.length, writer.tokens.length - 1);
    let agreed = Math.min(before, limit);
    while (agreed < limit && sequence.tokens[agreed] === writer.tokens[agreed]) agreed++;
    if (agreed < sequence.length) sequence.rewindTo(agreed);
    while (!writer.done && writer.tokens.length >= this.#contextLength) this.#makeRoom(sequence);
  }

  readonly #give = (event: JobEvent): void => {
    if (this.#replay?.isNew(event) ?? true) this.#emit(event);
  };

  #seat(): Sequence {
    if (!this.sequence) throw new Error('A request that is waiting cannot take a step.');
    return this.sequence;
  }

  #planStops(sequence: Sequence, others: number[]): void {
    const { turnBoundary } = this.#prompt;
    sequence.turnBoundary = turnBoundary;
    this.#stops = [...others, turnBoundary]
      .filter((stop) => stop > 0)
      .sort((first, second) => first - second);
  }

  /** Takes the checkpoint that is due, if one is, and returns the length at which the next may be. */
  #prepareRewind(sequence: Sequence): number {
    const { length } = sequence;
    const { tokens, written, isHolding } = this.writer;
    if (this.#stops.includes(length)) sequence.checkpoint();
    const stop = this.#stops.find((candidate) => candidate > length) ?? tokens.length;
    if (!this.job.bans || isHolding) return stop;

    // To draw a token again, the model must run over the one before it again.
    const last = tokens.length - 1;
    if (length < last) return written === 0 ? Math.min(stop, last) : stop;
    const since = length - (sequence.bookmarked ?? -Infinity);
    if (length > 0 && since >= (written === 0 ? 1 : BOOKMARK_INTERVAL)) sequence.bookmark();
    return stop;
  }

  #makeRoom(sequence: Sequence): void {
    const shorter = this.#shorterPrompt;
    if (!shorter) {
      this.writer.finish({ type: 'end', reason: 'context-full' });
      return;
    }
    this.#shorterPrompt = null;
    this.#prompt = shorter;
    this.writer.replacePrompt(shorter);
    sequence.rewindTo(this.runsAlone ? 0 : sequence.overlap(this.writer).shared);
    this.#planStops(sequence, []);
    this.#give({ type: 'shortened' });
  }
}
