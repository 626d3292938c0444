import type { Worker } from 'node:worker_threads';
import { Inbox } from '../../../support/inbox.ts';
import { RequestError } from '../../../inference/request-error.ts';
import type { Occupancy } from '../../protocol/calls.ts';
import type {
  Failure,
  FromDecodeThread,
  JobMail,
  MediaRows,
  Readiness,
  ToDecodeThread,
} from '../jobs/messages.ts';
import type { DecodeSetup } from '../jobs/setup.ts';
import { buffersOf, discard, type CacheNote, type Snapshot } from '../jobs/snapshot.ts';
import { decodeThread } from './decode-thread.ts';
import { PromptCache } from './disk-cache/prompt-cache.ts';

/** Long enough that the next request of an agent's loop comes first. */
const SAVE_DELAY_MS = 2000;

/**
 * The text thread's handle on the decode thread, which also does the disk work that the decode thread must not wait
 * for. An uncaught error on the decode thread ends the process, as a crash would.
 */
export class Decoder<Job, Event extends { type: string }> {
  /** Resolves when the model is loaded and the tap has been tested. */
  readonly ready: Promise<Readiness>;
  readonly cache: PromptCache | undefined;
  readonly #thread: Worker;
  readonly #jobs = new Map<number, Inbox<Event | Failure>>();
  readonly #askers: ((answer: unknown) => void)[] = [];
  #nextId = 0;
  #saveIsDue = false;

  constructor(setup: DecodeSetup, onProgress: (fraction: number) => void) {
    if (setup.kind === 'autoregressive' && setup.cache) this.cache = new PromptCache(setup, setup.cache);
    this.#thread = decodeThread();
    this.#thread.postMessage(setup);
    this.ready = new Promise((resolve, reject) => {
      this.#thread.on('message', (message: FromDecodeThread<Event>) => {
        if (message.type === 'jobs') this.#deliver(message.mail);
        else if (message.type === 'refused')
          this.#jobs.get(message.id)?.close(new RequestError(message.code, message.message));
        else if (message.type === 'answer') this.#askers.shift()?.(message.value);
        else if (message.type === 'note') void this.#attend(message.note);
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
    this.#post({ type: 'submit', job: { ...job, id } });
    try {
      yield* inbox;
    } finally {
      signal.removeEventListener('abort', abort);
      this.#jobs.delete(id);
      this.#post({ type: 'cancel', id });
      this.#saveSoon();
    }
  }

  /** The rows are copied out of their picture's, since a message would take all of those along. */
  supply(id: number, rows: MediaRows): void {
    const embeddings = rows.embeddings.slice();
    this.#post({ type: 'supply', id, rows: { ...rows, embeddings } }, [embeddings.buffer]);
  }

  occupancy(): Promise<Occupancy> {
    return this.#ask({ type: 'count' });
  }

  standBy(on: boolean): void {
    this.#post({ type: 'stand-by', on });
  }

  /** Once this resolves, no more of those chats will reach the disk. */
  async forget(owners: string[]): Promise<void> {
    await this.#ask({ type: 'forget', owners });
    await this.cache?.settled;
  }

  /** Writes what the disk lacks, for a process that is about to end. */
  flush(): Promise<void> {
    return this.#save(true);
  }

  #post(command: ToDecodeThread<Omit<Job, 'id'>>, transferred?: ArrayBuffer[]): void {
    this.#thread.postMessage(command, transferred);
  }

  /** The decode thread answers between two steps. */
  #ask<Answer>(question: ToDecodeThread<never>): Promise<Answer> {
    this.#post(question);
    return new Promise((resolve) => this.#askers.push(resolve as (answer: unknown) => void));
  }

  #deliver(mail: JobMail<Event>[]): void {
    for (const [id, event] of mail) {
      const inbox = this.#jobs.get(id);
      inbox?.put(event);
      if (!inbox || !this.cache || event.type !== 'started') continue;
      // The next reply to start carries the disk's warnings. Only replies have a cache, and their events have outcomes.
      const reply: Pick<Inbox<{ type: string; outcome?: unknown }>, 'put'> = inbox;
      for (const outcome of this.cache.takeOutcomes()) reply.put({ type: 'outcome', outcome });
    }
  }

  #saveSoon(): void {
    if (this.#saveIsDue || !this.cache) return;
    this.#saveIsDue = true;
    setTimeout(() => {
      this.#saveIsDue = false;
      void this.#save(false);
    }, SAVE_DELAY_MS);
  }

  async #save(thorough: boolean): Promise<void> {
    if (!this.cache) return;
    let snapshot: Snapshot | null;
    do {
      snapshot = await this.#ask<Snapshot | null>({ type: 'save', thorough });
      await (snapshot ? this.#keep(snapshot) : this.cache.settled);
    } while (snapshot);
  }

  async #keep(snapshot: Snapshot): Promise<void> {
    await this.cache?.write(snapshot);
    discard(snapshot);
  }

  async #attend(note: CacheNote): Promise<void> {
    if (note.type === 'wanted') {
      const snapshot = (await this.cache?.read(note.prompt, note.least, note)) ?? null;
      this.#post({ type: 'restore', id: note.id, snapshot }, buffersOf(snapshot));
    } else if (note.type === 'evicted') {
      await this.#keep(note.snapshot);
    } else {
      const message = 'A prompt is too large for the prompt cache on disk. A larger cache would keep it.';
      this.cache?.warn('oversized', message);
    }
  }
}
