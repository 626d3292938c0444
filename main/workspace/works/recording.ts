import type { FinishReason } from '../../../contract/engine.ts';
import type { Progress } from '../../../contract/works.ts';
import type { Log } from '../../activity/log.ts';
import type { GenerationEvent, GenerationRequest, ModelChoice } from '../../inference/generation.ts';
import type { Inference } from '../../inference/inference.ts';
import { inTransaction, unsynced, type Database } from '../../store/sqlite/database.ts';
import { tryLock, type Lock } from '../../store/sqlite/lock.ts';
import { failStreaming, listStreaming, type ProgressTable } from '../../store/tables/works.ts';
import { messageOf } from '../../support/errors.ts';

/** The most of a generation that a crash can lose. */
const SAVE_INTERVAL_MS = 250;

export const STATUS: Record<FinishReason, Progress['status']> = {
  stop: 'complete',
  length: 'length',
  cancelled: 'stopped',
};

export interface RecordingOptions<Row, Update> {
  database: Database;
  log: Log;
  /** Already stored, with the status `streaming`. */
  row: Row;
  /** Released once the row is stored with another status. */
  lock: Lock;
  announce: (event: Update | 'snapshot') => void;
}

/** One generation while it runs: it gathers the engine's events into a row, announces them and keeps it saved. */
export abstract class Recording<Row extends Progress, Update> {
  /** Ahead of the stored row by up to one save. */
  readonly row: Row;
  /** What the user calls it. */
  protected abstract readonly noun: string;
  readonly #options: RecordingOptions<Row, Update>;
  readonly #stopping = new AbortController();
  #pendingSave: NodeJS.Timeout | undefined;
  #saved = true;
  #closed = false;

  constructor(options: RecordingOptions<Row, Update>) {
    this.row = options.row;
    this.#options = options;
  }

  /** Keeps what is its own of an event, and returns what to tell the watchers. */
  protected abstract absorb(event: GenerationEvent): Update | undefined;

  /** Called when the generation is stopped or fails, before the row is saved. */
  protected cutShort?(): void;

  protected abstract store(database: Database): void;

  /** False while the database lacks some of the row, as when the disk is full. */
  get saved(): boolean {
    return this.#saved;
  }

  /** Never rejects: a failure becomes the row's error, beside what had arrived. */
  async write(generate: (signal: AbortSignal) => AsyncIterable<GenerationEvent>): Promise<void> {
    try {
      for await (const event of generate(this.#stopping.signal)) this.#apply(event);
    } catch (error) {
      this.#end('failed', messageOf(error));
    }
  }

  /** Ends now, at what the user has seen, without waiting for the engine to agree. */
  stop(): void {
    this.#end('stopped', null);
  }

  /** Stops, saves for the last time, and leaves the database alone from here on. */
  close(): void {
    this.stop();
    if (!this.#saved) this.#save();
    this.#closed = true;
  }

  #apply(event: GenerationEvent): void {
    const { row } = this;
    const streaming = row.status === 'streaming';
    // Once stopped it still gets its figures, which arrive a step later.
    if (this.#closed || (!streaming && event.type !== 'done')) return;
    if (event.type === 'waiting') {
      row.waiting = event.message;
      this.#publish();
      return;
    }
    if (row.waiting !== undefined) {
      delete row.waiting;
      this.#publish();
    }
    const update = this.absorb(event);
    if (update) this.#options.announce(update);
    if (event.type === 'notice') {
      row.notices = [...row.notices, event.message];
      this.#publish();
    } else if (event.type === 'done') {
      // Cancelled before the model saw it, a request has nothing to measure.
      const { usage, timings, finishReason } = event.result;
      if (usage.prompt_tokens + usage.completion_tokens > 0) Object.assign(row, { usage, timings });
      if (streaming) this.#end(STATUS[finishReason], null);
      else this.#publish();
    } else if (event.type !== 'reading') {
      this.#pendingSave ??= setTimeout(() => unsynced(this.#options.database, this.#save), SAVE_INTERVAL_MS);
    }
  }

  #end(status: Progress['status'], error: string | null): void {
    if (this.row.status !== 'streaming') return;
    if (status === 'stopped' || status === 'failed') this.cutShort?.();
    this.row.status = status;
    this.row.error = error;
    delete this.row.waiting;
    this.#stopping.abort();
    this.#publish();
    this.#options.lock.release();
  }

  #publish(): void {
    this.#save();
    this.#options.announce('snapshot');
  }

  readonly #save = (): void => {
    clearTimeout(this.#pendingSave);
    this.#pendingSave = undefined;
    try {
      this.store(this.#options.database);
      this.#saved = true;
    } catch (error) {
      this.#saved = false;
      const reason = `Saving this ${this.noun} failed (${messageOf(error)}). Copy what you need of it before you quit.`;
      this.#options.log.error(reason);
      this.#end('failed', reason);
      this.row.error ??= reason;
    }
  };
}

export interface RecordingsOptions {
  database: Database;
  inference: Pick<Inference, 'generate'>;
  lockFolder: string;
}

export type AnyRecording = Pick<Recording<Progress, never>, 'write' | 'stop' | 'close' | 'saved'>;

/** The generations that this process is recording. */
export class Recordings<Kind extends AnyRecording> {
  readonly #options: RecordingsOptions;
  /** By the id of their row. One that could not be saved stays, so that its text is still on show. */
  readonly #recordings = new Map<string, Kind>();

  constructor(options: RecordingsOptions) {
    this.#options = options;
  }

  get(id: string): Kind | undefined {
    return this.#recordings.get(id);
  }

  /** Starts what `prepare` stores and returns. It runs as one transaction, so a refusal leaves nothing behind. */
  begin(
    id: string,
    prepare: (lock: Lock) => { recording: Kind; model: ModelChoice; request: GenerationRequest },
  ): void {
    const { database, inference, lockFolder } = this.#options;
    const lock = tryLock(lockFolder, id);
    if (!lock) throw new Error(`The lock ${id} is already taken, in ${lockFolder}.`);
    try {
      const { recording, model, request } = inTransaction(database, () => prepare(lock));
      this.#recordings.set(id, recording);
      void recording
        .write((signal) => inference.generate(model, request, signal))
        .then(() => {
          if (recording.saved) this.#recordings.delete(id);
        });
    } catch (error) {
      lock.release();
      throw error;
    }
  }

  close(): void {
    for (const recording of this.#recordings.values()) recording.close();
  }
}

const INTERRUPTED: Record<ProgressTable, string> = {
  messages: 'This reply was interrupted: Gesso closed unexpectedly while writing it.',
  runs: 'This run was interrupted: Gesso closed unexpectedly in the middle of it.',
};

/** Ends what a dead process left streaming. A live writer holds its row's lock, and is left alone. */
export function recoverInterrupted(database: Database, table: ProgressTable, lockFolder: string): void {
  for (const id of listStreaming(database, table)) {
    const lock = tryLock(lockFolder, id);
    if (!lock) continue;
    try {
      failStreaming(database, table, id, INTERRUPTED[table]);
    } finally {
      lock.release();
    }
  }
}
