import { now } from '../../../../support/clock.ts';
import { messageOf } from '../../../../support/errors.ts';
import type { Occupancy } from '../../../protocol/calls.ts';
import type { ContextOptions, Lockstep, NativeContext, RowPick } from '../../addon/runtime.ts';
import type { Job, JobEvent } from '../../jobs/reply-job.ts';
import type { Snapshot } from '../../jobs/snapshot.ts';
import type { Pace } from '../outbox.ts';
import type { Loop } from '../scheduler.ts';
import { Speculator, type SpeculationOptions } from '../speculation/speculator.ts';
import { Roster } from './roster.ts';
import { SequencePool, type Disk } from './sequence-pool.ts';
import { Slot, type Part } from './slot.ts';
import { passesOf, promptParts } from './step-plan.ts';

export interface BatcherOptions {
  limits: ContextOptions;
  emit: (id: number, event: JobEvent, pace: Pace) => void;
  /** Sends on what has been emitted. It is called where that costs nothing: beside a GPU's forward pass. */
  send?: (nextStepMs: number) => void;
  speculation?: SpeculationOptions;
  disk?: Disk;
}

/** Continuous batching. Each step gives every reply its next token, and fills the rest of the batch with prompts. */
export class Batcher implements Loop<Job> {
  readonly #context: NativeContext;
  readonly #lockstep: Lockstep;
  readonly #limits: ContextOptions;
  readonly #emit: BatcherOptions['emit'];
  readonly #send: BatcherOptions['send'];
  readonly #overlaps: boolean;
  readonly #pool: SequencePool;
  readonly #roster: Roster;
  readonly #speculator: Speculator | undefined;
  /** Of the last step that read no prompt. */
  #stepMs = Infinity;

  constructor(context: NativeContext, { limits, emit, send, speculation, disk }: BatcherOptions) {
    this.#context = context;
    this.#lockstep = context.lockstep;
    this.#limits = limits;
    this.#emit = emit;
    this.#send = send;
    this.#overlaps = context.overlaps;
    this.#pool = new SequencePool(context, limits, disk);
    this.#roster = new Roster(this.#pool, limits, disk?.tell);
    this.#speculator = speculation && new Speculator(speculation, { context, limits, pool: this.#pool });
  }

  get idle(): boolean {
    const { running, changed } = this.#roster;
    return running.every(({ fetching }) => fetching) && !changed;
  }

  get sendsLater(): boolean {
    return this.#overlaps && !this.idle;
  }

  get nextStepMs(): number {
    const { running, changed } = this.#roster;
    return changed || this.idle || running.some(({ unread }) => unread > 1) ? Infinity : this.#stepMs;
  }

  get occupancy(): Occupancy {
    return this.#roster.occupancy;
  }

  submit(job: Job): void {
    let begun = false;
    const emit = (event: JobEvent): void => {
      const mayWait = begun && job.patient && (event.type === 'draw' || event.type === 'outcome');
      begun ||= event.type === 'draw';
      this.#emit(job.id, event, mayWait ? 'patient' : 'usual');
    };
    const slot = new Slot(job, { context: this.#context, contextLength: this.#limits.length, emit });
    this.#roster.add(slot);
    slot.guesser = this.#speculator?.guesserFor(slot);
  }

  cancel(id: number): void {
    this.#roster.remove(id);
  }

  restore(id: number, snapshot: Snapshot | null): void {
    this.#roster.restore(id, snapshot);
  }

  forget(owners: readonly string[]): void {
    this.#pool.forget(owners);
  }

  nextSnapshot(thorough: boolean): Snapshot | null {
    return this.#pool.nextSnapshot(thorough);
  }

  step(): void {
    if (this.#roster.changed) this.#roster.admit();
    const writing: Slot[] = [];
    const reading: Slot[] = [];
    for (const slot of this.#roster.running) {
      if (!slot.fetching) (slot.unread === 1 ? writing : reading).push(slot);
    }
    if (writing.length + reading.length === 0) return;

    const plannedAt = now();
    // A step that has a prompt to read has no time to spare for guesses.
    const speculator = reading.length === 0 ? this.#speculator : undefined;
    const parts = speculator?.plan(writing) ?? writing.map((slot) => slot.plan(1));
    if (reading.length > 0) parts.push(...promptParts(reading, this.#limits.batchSize - writing.length));
    const started = now();
    for (const pass of passesOf(parts, this.#lockstep)) if (!this.#run(pass)) return;
    speculator?.record(parts, now() - started);
    if (reading.length === 0) this.#stepMs = now() - plannedAt;
  }

  /** Returns false if the rest of the step must be planned afresh. */
  #run(pass: Part[]): boolean {
    try {
      const started = now();
      if (!this.#forward(pass)) return false;
      this.#draw(pass, started);
    } catch (error) {
      for (const { slot } of pass) {
        // After a failed pass there is no telling what its sequences hold.
        slot.sequence?.clear();
        slot.fail(messageOf(error));
      }
    }
    for (const { slot } of pass) if (slot.writer.done) this.#roster.remove(slot.id);
    return true;
  }

  #forward(pass: Part[]): boolean {
    // Only a pass with rows of logits returns before it is done.
    if (this.#overlaps && pass.every(({ outputs }) => outputs === 0)) this.#send?.(Infinity);
    while (!this.#context.tryDecode(pass)) {
      if (this.#pool.evict()) continue;
      if (this.#roster.running.length === 1) throw new Error('The context is full.');
      this.#roster.pauseOne();
      return false;
    }
    if (this.#overlaps) this.#send?.(this.nextStepMs);
    return true;
  }

  #draw(pass: Part[], started: number): void {
    const decodedAt = now();
    const picks: RowPick[] = [];
    let row = 0;
    for (const part of pass) {
      if (part.outputs > 0) picks.push(part.slot.writer.pick(row, part.guesses));
      else part.slot.read(part);
      row += part.outputs;
    }
    if (picks.length === 0) return;

    const results = this.#context.draw(picks);
    const drawnAt = now();
    const sampleMs = drawnAt - decodedAt - (this.#overlaps ? this.#context.finish() : 0);
    let index = 0;
    for (const part of pass) {
      if (part.outputs === 0) continue;
      const draws = results[index++] ?? [];
      const forwardMs = (drawnAt - started - sampleMs) / draws.length;
      part.slot.write(part, draws, { forwardMs, sampleMs: sampleMs / draws.length, drawnAt });
    }
  }
}
