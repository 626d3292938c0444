// The decode thread's main loop: commands in, a step of the model, events out.
import { receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import { RequestError } from '../../../inference/request-error.ts';
import { now } from '../../../support/clock.ts';
import { messageOf } from '../../../support/errors.ts';
import type { Occupancy } from '../../protocol/calls.ts';
import type { FromDecodeThread, JobMail, MediaRows, Pace, ToDecodeThread } from '../jobs/messages.ts';
import type { Ticket } from '../jobs/queue.ts';
import { buffersOf, discard, type Snapshot } from '../jobs/snapshot.ts';

/** Node frees native objects only from the event loop, which a model that is never idle would never reach. */
const LONGEST_STRETCH_MS = 1000;
/** The longest that a `patient` event waits by default. Text still comes as often as the frames of a film. */
export const LONGEST_WAIT_MS = 40;

/** The autoregressive `Batcher` or the `CanvasScheduler`. Jobs come and go between steps. */
interface Loop<Job> {
  /** Whether a step would do nothing. */
  readonly idle: boolean;
  readonly occupancy: Occupancy;
  /** Whether the events so far can wait, since the next step will have them sent while a GPU is at work. */
  readonly sendsLater?: boolean;
  /** What the next step is likely to take. Infinity where there is no telling. */
  readonly nextStepMs?: number;
  /** Throws when the job is refused. */
  submit(job: Job): void;
  /** What the job has prefilled stays in the KV cache, for another job to reuse. */
  cancel(id: number): void;
  step(): void;
  /** For a loop whose prompts may hold media. */
  supply?(id: number, rows: MediaRows): void;
  /** The prompt cache's commands, for a loop that has one. */
  restore?(id: number, snapshot: Snapshot | null): void;
  forget?(owners: readonly string[]): void;
  nextSnapshot?(thorough: boolean): Snapshot | null;
}

/** Steps a loop for as long as it has work, and obeys the text thread between steps. */
export function drive<Job extends Ticket>(port: MessagePort, outbox: Outbox<unknown>, loop: Loop<Job>): void {
  const post: (message: FromDecodeThread<unknown>, transferred?: ArrayBuffer[]) => void =
    port.postMessage.bind(port);
  let standsBy = false;
  let resumption: NodeJS.Immediate | undefined;

  function submit(job: Job): void {
    try {
      loop.submit(job);
    } catch (error) {
      const message = messageOf(error);
      if (error instanceof RequestError) post({ type: 'refused', id: job.id, message, code: error.code });
      else outbox.add(job.id, { type: 'error', message });
    }
  }

  function obey(command: ToDecodeThread<Job>): void {
    // Copying a state out or in can take long.
    outbox.send();
    if (command.type === 'submit') submit(command.job);
    else if (command.type === 'cancel') loop.cancel(command.id);
    else if (command.type === 'count') post({ type: 'answer', value: loop.occupancy });
    else if (command.type === 'stand-by') standsBy = command.on;
    else if (command.type === 'supply') loop.supply?.(command.id, command.rows);
    else if (command.type === 'restore') {
      loop.restore?.(command.id, command.snapshot);
      if (command.snapshot) discard(command.snapshot);
    } else if (command.type === 'forget') {
      loop.forget?.(command.owners);
      post({ type: 'answer', value: null });
    } else {
      const snapshot = loop.nextSnapshot?.(command.thorough) ?? null;
      post({ type: 'answer', value: snapshot }, buffersOf(snapshot));
    }
    outbox.send();
  }

  function work(): void {
    const until = now() + LONGEST_STRETCH_MS;
    clearImmediate(resumption);
    while (!loop.idle && !standsBy) {
      if (now() > until) {
        resumption = setImmediate(work);
        return;
      }
      const waiting = receiveMessageOnPort(port);
      if (waiting) obey(waiting.message as ToDecodeThread<Job>);
      else loop.step();
      if (!loop.sendsLater) outbox.send(loop.nextStepMs);
    }
  }

  port.on('message', (command: ToDecodeThread<Job>) => {
    obey(command);
    work();
  });
}

/**
 * Gathers events into one message. Each message wakes the text thread, main and a client, and where the model has
 * every core, each of those holds up all its threads.
 */
export class Outbox<Event> {
  readonly #port: Pick<MessagePort, 'postMessage'>;
  readonly #longestWaitMs: number;
  readonly #clock: () => number;
  #mail: JobMail<Event>[] = [];
  #dueAt = Infinity;

  constructor(port: Pick<MessagePort, 'postMessage'>, { longestWaitMs = LONGEST_WAIT_MS, clock = now } = {}) {
    this.#port = port;
    this.#longestWaitMs = longestWaitMs;
    this.#clock = clock;
  }

  readonly add = (id: number, event: JobMail<Event>[1], pace: Pace = 'usual'): void => {
    this.#mail.push([id, event]);
    this.#dueAt = Math.min(this.#dueAt, pace === 'patient' ? this.#clock() + this.#longestWaitMs : -Infinity);
  };

  /** Sends everything, unless all of it can wait for the next chance, which comes in `nextMs`. */
  readonly send = (nextMs = Infinity): void => {
    if (this.#mail.length === 0 || this.#clock() + nextMs < this.#dueAt) return;
    this.#port.postMessage({ type: 'jobs', mail: this.#mail } satisfies FromDecodeThread<Event>);
    this.#mail = [];
    this.#dueAt = Infinity;
  };
}
