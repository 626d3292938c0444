import { PromptCache } from './disk-cache/prompt-cache.ts';
import { Decoder } from './decoder.ts';
import type { CacheNote, DecoderSetup, Job, JobEvent } from '../jobs/messages.ts';
import type { Load } from '../decode/scheduler.ts';
import { buffersOf, discard, type Snapshot } from '../decode/sequence.ts';

/** Long enough that the next request of an agent's loop comes first. */
const SAVE_DELAY_MS = 2000;

async function keep(cache: PromptCache, snapshot: Snapshot): Promise<void> {
  await cache.write(snapshot);
  discard(snapshot);
}

/** The decode thread of an autoregressive model, and the disk work that it must not wait for. */
export class ReplyDecoder {
  readonly ready: Decoder<Job, JobEvent>['ready'];
  readonly #decoder: Decoder<Job, JobEvent>;
  readonly #cache: PromptCache | undefined;
  #saveIsDue = false;

  constructor(setup: DecoderSetup, onProgress: (fraction: number) => void) {
    this.#cache = setup.cache && new PromptCache(setup, setup.cache);
    this.#decoder = new Decoder(setup, onProgress, (note) => {
      if (this.#cache) void this.#attend(this.#cache, note);
    });
    this.ready = this.#decoder.ready;
  }

  /** Yields a job's events until the caller leaves the loop or `signal` aborts; either cancels the job. */
  async *run(job: Omit<Job, 'id'>, signal: AbortSignal): AsyncGenerator<JobEvent, void> {
    try {
      for await (const event of this.#decoder.run(job, signal)) {
        yield event;
        if (event.type !== 'started') continue;
        for (const outcome of this.#cache?.takeOutcomes() ?? []) yield { type: 'outcome', outcome };
      }
    } finally {
      this.#saveSoon();
    }
  }

  load(): Promise<Load> {
    return this.#decoder.load();
  }

  standBy(on: boolean): void {
    this.#decoder.standBy(on);
  }

  /** Once this resolves, no more of those chats will reach the disk. */
  async forget(owners: string[]): Promise<void> {
    await this.#decoder.ask({ type: 'forget', owners });
    await this.#cache?.settled;
  }

  /** Writes what the disk lacks, for a process that is about to end. */
  flush(): Promise<void> {
    return this.#save(true);
  }

  #saveSoon(): void {
    if (this.#saveIsDue || !this.#cache) return;
    this.#saveIsDue = true;
    setTimeout(() => {
      this.#saveIsDue = false;
      void this.#save(false);
    }, SAVE_DELAY_MS);
  }

  async #save(thorough: boolean): Promise<void> {
    const cache = this.#cache;
    if (!cache) return;
    let snapshot: Snapshot | null;
    do {
      snapshot = await this.#decoder.ask<Snapshot | null>({ type: 'save', thorough });
      await (snapshot ? keep(cache, snapshot) : cache.settled);
    } while (snapshot);
  }

  async #attend(cache: PromptCache, note: CacheNote): Promise<void> {
    if (note.type === 'wanted') {
      const snapshot = await cache.read(note.prompt, note.least, note);
      this.#decoder.post({ type: 'restore', id: note.id, snapshot }, buffersOf(snapshot));
    } else if (note.type === 'evicted') {
      await keep(cache, note.snapshot);
    } else {
      cache.warn(
        'oversized',
        'A prompt is too large for the prompt cache on disk. A larger cache would keep it.',
      );
    }
  }
}
