import { Worker } from 'node:worker_threads';
import { Inbox } from '../../../support/inbox.ts';
import { entryPoint } from '../../../support/installation.ts';
import { RequestError } from '../../../inference/request-error.ts';
import type { CacheNote, DecoderSetup, FromDecodeThread, JobMail, ToDecodeThread } from '../jobs/messages.ts';
import type { Failure, Load } from '../decode/scheduler.ts';

/** The text thread's handle on the decode thread. An uncaught error there ends the process, as a crash would. */
export class Decoder<Job, Event> {
  /** Resolves when the model is loaded and the tap has been tested. */
  readonly ready: Promise<{ copyReason: string | null }>;
  readonly #thread: Worker;
  readonly #jobs = new Map<number, Inbox<Event | Failure>>();
  readonly #askers: ((answer: unknown) => void)[] = [];
  #nextId = 0;

  constructor(
    setup: DecoderSetup,
    onProgress: (fraction: number) => void,
    onNote?: (note: CacheNote) => void,
  ) {
    this.#thread = new Worker(entryPoint('../decode/thread', import.meta.url), {
      workerData: setup,
      name: 'decode',
    });
    this.ready = new Promise((resolve, reject) => {
      this.#thread.on('message', (message: FromDecodeThread<Event>) => {
        if (message.type === 'jobs') this.#deliver(message.mail);
        else if (message.type === 'refused')
          this.#refuse(message.id, new RequestError(message.code, message.message));
        else if (message.type === 'answer') this.#askers.shift()?.(message.value);
        else if (message.type === 'note') onNote?.(message.note);
        else if (message.type === 'progress') onProgress(message.fraction);
        else if (message.type === 'ready') resolve(message);
        else reject(new Error(message.message));
      });
    });
  }

  /** Yields a job's events until the caller leaves the loop or `signal` aborts; either cancels the job. */
  async *run(job: Omit<Job, 'id'>, signal: AbortSignal): AsyncGenerator<Event | Failure, void> {
    if (signal.aborted) return;
    const id = this.#nextId++;
    const inbox = new Inbox<Event | Failure>();
    const abort = (): void => {
      inbox.close();
    };
    signal.addEventListener('abort', abort);
    this.#jobs.set(id, inbox);
    this.post({ type: 'submit', job: { ...job, id } });
    try {
      yield* inbox;
    } finally {
      signal.removeEventListener('abort', abort);
      this.#jobs.delete(id);
      this.post({ type: 'cancel', id });
    }
  }

  load(): Promise<Load> {
    return this.ask({ type: 'count' });
  }

  standBy(on: boolean): void {
    this.post({ type: 'stand-by', on });
  }

  /** The thread answers between two steps. */
  ask<Answer>(question: ToDecodeThread<never>): Promise<Answer> {
    this.post(question);
    return new Promise((resolve) => this.#askers.push(resolve as (answer: unknown) => void));
  }

  post(command: ToDecodeThread<Omit<Job, 'id'>>, transferred?: ArrayBuffer[]): void {
    this.#thread.postMessage(command, transferred);
  }

  #deliver(mail: JobMail<Event>[]): void {
    for (const [id, event] of mail) this.#jobs.get(id)?.put(event);
  }

  #refuse(id: number, error: RequestError): void {
    this.#jobs.get(id)?.close(error);
  }
}
