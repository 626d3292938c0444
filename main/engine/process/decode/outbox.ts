import type { MessagePort } from 'node:worker_threads';
import { now } from '../../../support/clock.ts';
import type { FromDecodeThread, JobMail } from '../jobs/messages.ts';

/** The longest that a `patient` event waits by default. Text still comes as often as the frames of a film. */
export const LONGEST_WAIT_MS = 40;

/** A `patient` event may go with those of the next steps. */
export type Pace = 'usual' | 'patient';

interface OutboxOptions {
  longestWaitMs?: number;
  clock?: () => number;
}

/**
 * Gathers events into one message. Each message wakes the text thread, main and a client, and where the model has
 * every core, each of those holds up all its threads.
 */
export class Outbox<Event> {
  readonly #port: Pick<MessagePort, 'postMessage'> | null;
  readonly #longestWaitMs: number;
  readonly #clock: () => number;
  #mail: JobMail<Event>[] = [];
  #dueAt = Infinity;

  constructor(
    port: Pick<MessagePort, 'postMessage'> | null,
    { longestWaitMs = LONGEST_WAIT_MS, clock = now }: OutboxOptions = {},
  ) {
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
    this.#port?.postMessage({ type: 'jobs', mail: this.#mail } satisfies FromDecodeThread<Event>);
    this.#mail = [];
    this.#dueAt = Infinity;
  };
}
