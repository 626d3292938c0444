import { messageOf } from '../../../support/errors.ts';
import type { Occupancy } from '../../protocol/calls.ts';
import type { Failure } from '../jobs/messages.ts';
import type { Snapshot } from '../jobs/snapshot.ts';
import { Queue, type Ticket } from '../jobs/queue.ts';

/** A job under way. */
export interface Task {
  done: boolean;
  /** At most one forward pass. */
  step(): void;
}

/** A loaded model, and how it goes about a job. */
export interface Runner<Job, Event> {
  start(job: Job, emit: (event: Event) => void): Task;
  /** Forgets what has been read: after a failed pass there is no telling what the model holds. */
  recover(): void;
}

/** What the decode thread drives. Jobs come and go between steps. */
export interface Loop<Job> {
  /** Whether a step would do nothing. */
  readonly idle: boolean;
  readonly occupancy: Occupancy;
  /** Whether the events so far can wait, since the next step will have them sent while a GPU is at work. */
  readonly sendsLater?: boolean;
  /** What the next step is likely to take. Infinity where there is no telling. */
  readonly nextStepMs?: number;
  /** Throws when the job is refused. */
  submit(job: Job): void;
  /** What the job has read stays in the model's cache, for another to reuse. */
  cancel(id: number): void;
  step(): void;
  /** The prompt cache's commands, for a loop that has one. */
  restore?(id: number, snapshot: Snapshot | null): void;
  forget?(owners: readonly string[]): void;
  nextSnapshot?(thorough: boolean): Snapshot | null;
}

/** Runs jobs that each need the whole model one after another, a forward pass at a time. */
export class Scheduler<Job extends Ticket, Event> implements Loop<Job> {
  readonly #runner: Runner<Job, Event>;
  readonly #emit: (id: number, event: Event | Failure) => void;
  readonly #queue = new Queue<Job>();
  #running: { id: number; task: Task } | undefined;

  constructor(runner: Runner<Job, Event>, emit: (id: number, event: Event | Failure) => void) {
    this.#runner = runner;
    this.#emit = emit;
  }

  get idle(): boolean {
    return !this.#running && this.#queue.entries.length === 0;
  }

  get occupancy(): Occupancy {
    return { slots: 1, busy: this.#running ? 1 : 0, queued: this.#queue.entries.length };
  }

  submit(job: Job): void {
    this.#queue.add(job, this.#running ? 0 : 1);
  }

  cancel(id: number): void {
    this.#queue.remove(id);
    if (this.#running?.id === id) this.#running = undefined;
  }

  step(): void {
    const [next] = this.#queue.entries;
    const id = (this.#running ?? next)?.id;
    if (id === undefined) return;
    try {
      if (next?.id === id) this.#start(next);
      this.#running?.task.step();
      if (this.#running?.task.done) this.cancel(id);
    } catch (error) {
      this.#runner.recover();
      this.cancel(id);
      this.#emit(id, { type: 'error', message: messageOf(error) });
    }
  }

  #start(job: Job): void {
    this.#queue.remove(job.id);
    const task = this.#runner.start(job, (event) => {
      this.#emit(job.id, event);
    });
    this.#running = { id: job.id, task };
  }
}
