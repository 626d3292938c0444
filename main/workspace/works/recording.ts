import type { FinishReason } from '../../../contract/engine.ts';
import type { Progress } from '../../../contract/works.ts';
import type { Log } from '../../activity/log.ts';
import type { GenerationEvent, GenerationResult } from '../../inference/generation.ts';
import { unsynced, type Database } from '../../store/sqlite/database.ts';
import type { Lock } from '../../store/sqlite/lock.ts';
import { messageOf } from '../../support/errors.ts';

/** The most of a generation that a crash can lose. */
const SAVE_INTERVAL_MS = 250;

const STATUS: Record<FinishReason, Progress['status']> = {
  stop: 'complete',
  length: 'length',
  cancelled: 'stopped',
};

/** The events after which the row is saved at once, and its watchers get all of it. */
const PUBLISHED = new Set<GenerationEvent['type']>(['notice', 'rewritten', 'done']);

export type Listener = (event: GenerationEvent) => void;

/** Has a model write one row: a chat's reply or a canvas's run. */
export interface Writer {
  readonly row: Progress & { id: string };
  /** The listener hears of each event in the same tick as the row takes it in, so the two never disagree. */
  run: (signal: AbortSignal, listener: Listener) => Promise<GenerationResult>;
  /** Called when the row ends early. */
  cutShort?: () => void;
}

/** Hands each event of a generation to the listener, and returns the result. */
export async function follow(
  events: AsyncIterable<GenerationEvent>,
  listener?: Listener,
): Promise<GenerationResult> {
  let result: GenerationResult | undefined;
  for await (const event of events) {
    listener?.(event);
    if (event.type === 'done') result = event.result;
  }
  if (!result) throw new Error('The engine ended the reply without a result.');
  return result;
}

/** Folds an event into a row's progress. False if the row has been stopped, and then takes only its figures. */
export function foldProgress(row: Progress, event: GenerationEvent): boolean {
  const streaming = row.status === 'streaming';
  if (!streaming && event.type !== 'done') return false;
  if (event.type === 'waiting') row.waiting = event.message;
  else if (row.waiting !== undefined) delete row.waiting;
  if (event.type === 'notice')
    row.notices = [...row.notices.filter((notice) => notice !== event.replaces), event.message];
  if (event.type === 'done') {
    const { usage, timings, finishReason, looped } = event.result;
    // Cancelled before the model saw it, a request has nothing to measure.
    if (usage.prompt_tokens + usage.completion_tokens > 0) Object.assign(row, { usage, timings });
    if (streaming) row.status = looped ? 'stopped' : STATUS[finishReason];
  }
  return true;
}

/** Ends a row at what has arrived. False if it had ended already. */
export function endEarly(writer: Writer, status: 'stopped' | 'failed', error: string | null): boolean {
  if (writer.row.status !== 'streaming') return false;
  writer.cutShort?.();
  Object.assign(writer.row, { status, error });
  delete writer.row.waiting;
  return true;
}

interface RecordingOptions {
  database: Database;
  log: Log;
  /** What the user calls the row. */
  noun: string;
  /** Released once the row is stored with a status other than `streaming`. */
  lock: Lock;
  save: () => void;
  onEvent: Listener;
  /** Called when the row's progress has changed. */
  onProgress: () => void;
}

/** Runs a writer whose row is stored already, and keeps that row saved. */
export class Recording<Kind extends Writer> {
  /** The writer's row is ahead of the stored one by up to one save. */
  readonly writer: Kind;
  readonly #options: RecordingOptions;
  readonly #stopping = new AbortController();
  #pendingSave: NodeJS.Timeout | undefined;
  #waiting = false;
  #saved = true;
  #closed = false;

  constructor(writer: Kind, options: RecordingOptions) {
    this.writer = writer;
    this.#options = options;
  }

  /** Never rejects: a failure becomes the row's error. False if some of the row is unsaved, as on a full disk. */
  async run(): Promise<boolean> {
    try {
      await this.writer.run(this.#stopping.signal, this.#hear);
    } catch (error) {
      this.#end('failed', messageOf(error));
    }
    return this.#saved;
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

  readonly #hear: Listener = (event) => {
    if (this.#closed) return;
    this.#options.onEvent(event);
    const wasWaiting = this.#waiting;
    this.#waiting = event.type === 'waiting';
    if (wasWaiting || this.#waiting || PUBLISHED.has(event.type)) this.#publish();
    else if (event.type !== 'reading')
      this.#pendingSave ??= setTimeout(() => unsynced(this.#options.database, this.#save), SAVE_INTERVAL_MS);
  };

  #end(status: 'stopped' | 'failed', error: string | null): void {
    if (endEarly(this.writer, status, error)) this.#publish();
  }

  #publish(): void {
    const hasJustEnded = this.writer.row.status !== 'streaming' && !this.#stopping.signal.aborted;
    if (hasJustEnded) this.#stopping.abort();
    this.#save();
    this.#options.onProgress();
    if (hasJustEnded) this.#options.lock.release();
  }

  readonly #save = (): void => {
    clearTimeout(this.#pendingSave);
    this.#pendingSave = undefined;
    try {
      this.#options.save();
      this.#saved = true;
    } catch (error) {
      this.#saved = false;
      const reason = `Saving this ${this.#options.noun} failed (${messageOf(error)}). Copy what you need of it before you quit.`;
      this.#options.log.error(reason);
      this.#end('failed', reason);
      this.writer.row.error ??= reason;
    }
  };
}
