import type { ListChange, ListEntry, Progress } from '../../../contract/works.ts';
import type { Log } from '../../activity/log.ts';
import type { GenerationEvent } from '../../inference/generation.ts';
import type { Presets } from '../../settings/presets/presets.ts';
import { inTransaction, type Database } from '../../store/sqlite/database.ts';
import { tryLock, type Lock } from '../../store/sqlite/lock.ts';
import { Live } from '../../support/live.ts';
import { Recording, type Writer } from './recording.ts';
import type { Inference } from '../../inference/inference.ts';
import * as store from '../../store/tables/works.ts';

/** How often a work that another process is writing is read again. */
const FOLLOW_INTERVAL_MS = 500;

export interface WorksOptions {
  database: Database;
  inference: Pick<Inference, 'generate'>;
  lockFolder: string;
  log: Log;
  presets: Pick<Presets, 'resolve'>;
}

/** What tells one kind of work from another. */
export interface WorkKind<Work, Snapshot, Update> {
  table: store.WorkTable;
  progressTable: store.ProgressTable;
  /** What the user calls a row of that table. */
  noun: string;
  errors: Record<'gone' | 'busy' | 'busyElsewhere' | 'closing' | 'interrupted', string>;
  /** The one row of a work that may still be streaming. */
  latest: (work: Work) => (Progress & { id: string }) | undefined;
  snapshot: (work: Work) => Snapshot;
  merge: (earlier: Update, later: Update) => Update;
}

/** What chats and canvases share. Each change is stored before its call returns, and a refused call changes nothing. */
export abstract class Works<Work, Snapshot, Update extends { type: string }, Kind extends Writer> {
  readonly list: Live<ListEntry[]>;
  protected readonly options: WorksOptions;
  protected readonly watchers: Watchers<Snapshot, Update>;
  readonly #kind: WorkKind<Work, Snapshot, Update>;
  /** By the id of their row. One that could not be saved stays, so that its text is still on show. */
  readonly #recordings = new Map<string, Recording<Kind>>();
  readonly #following = new Set<string>();
  #closed = false;

  constructor(options: WorksOptions, kind: WorkKind<Work, Snapshot, Update>) {
    this.options = options;
    this.#kind = kind;
    this.watchers = new Watchers((id, brief) => this.#snapshot(id, brief), kind.merge);
    this.#recover();
    this.list = new Live(store.listWorks(options.database, kind.table));
  }

  /**
   * The stored work, with copies of this process's writers' rows as they stand now, ahead of their last save.
   * If `brief`, a long one may hold only its end.
   */
  protected abstract load(id: string, brief: boolean): Work | undefined;

  protected abstract save(writer: Kind): void;

  /** Hears each event that a writer has taken in, and returns what to tell the watchers. */
  protected abstract hear(writer: Kind, event: GenerationEvent): Update | undefined;

  get(id: string): Work {
    return this.#existing(id, false);
  }

  /** A snapshot, then what follows it. Ends when the work is deleted. */
  watch(id: string, signal?: AbortSignal, brief = false): AsyncGenerator<Snapshot | Update, void> {
    this.glance(id);
    return this.watchers.watch(id, signal, brief);
  }

  stop(id: string): void {
    const latest = this.#kind.latest(this.#notBusyElsewhere(id));
    if (latest) this.#recordings.get(latest.id)?.stop();
  }

  rename(id: string, title: string): void {
    if (title.trim() === '') throw new Error('A title cannot be empty.');
    this.glance(id);
    store.setTitle(this.options.database, this.#kind.table, id, title.trim());
    this.changed(id);
  }

  pin(id: string, pinned: boolean): void {
    this.glance(id);
    store.setPinned(this.options.database, this.#kind.table, id, pinned);
    this.refresh();
  }

  remove(id: string): void {
    this.stop(id);
    store.setDeleted(this.options.database, this.#kind.table, id, Date.now());
    this.changed(id);
  }

  restore(id: string): void {
    const { table, errors } = this.#kind;
    if (!store.setDeleted(this.options.database, table, id, null)) throw new Error(errors.gone);
    this.changed(id);
  }

  /** Reads the list again, as after works were stored by other means. */
  refresh(): void {
    this.list.set(store.listWorks(this.options.database, this.#kind.table));
  }

  /** Reads the list again, and every work that is being watched, after another connection has written. */
  reread(): void {
    if (this.#closed) return;
    this.refresh();
    this.watchers.snapshotAll();
  }

  /** Saves what is in progress as stopped. Watches end at their next snapshot. */
  close(): void {
    this.#closed = true;
    for (const recording of this.#recordings.values()) recording.close();
  }

  /**
   * Runs the writer that `prepare` returns, and returns the id of its row. `prepare` stores that row, in one
   * transaction with whatever else it stores, so a refusal leaves nothing behind.
   */
  protected record(workId: string, prepare: () => Kind): string {
    if (this.#closed) throw new Error(this.#kind.errors.closing);
    const { database, log, lockFolder } = this.options;
    let lock: Lock | undefined;
    let recording: Recording<Kind>;
    try {
      recording = inTransaction(database, () => {
        const writer = prepare();
        // Taken before the commit, or another process would take the row for one that a crash left.
        lock = tryLock(lockFolder, writer.row.id);
        if (!lock) throw new Error(`The lock ${writer.row.id} is already taken, in ${lockFolder}.`);
        return new Recording(writer, {
          database,
          log,
          lock,
          noun: this.#kind.noun,
          save: () => this.save(writer),
          onEvent: (event) => {
            const update = this.hear(writer, event);
            if (update) this.watchers.send(workId, update);
          },
          onProgress: () => this.watchers.send(workId, 'snapshot'),
        });
      });
    } catch (error) {
      lock?.release();
      throw error;
    }
    const { id } = recording.writer.row;
    this.#recordings.set(id, recording);
    void recording.run().then((saved) => saved && this.#recordings.delete(id));
    this.changed(workId);
    return id;
  }

  protected writerOf(rowId: string): Kind | undefined {
    return this.#recordings.get(rowId)?.writer;
  }

  /** The work in brief, at a cost that hardly grows with it. */
  protected glance(id: string): Work {
    return this.#existing(id, true);
  }

  /** The work in brief. Throws if a model is writing in it. */
  protected idle(id: string): Work {
    const work = this.#notBusyElsewhere(id);
    if (this.#kind.latest(work)?.status === 'streaming') throw new Error(this.#kind.errors.busy);
    return work;
  }

  protected changed(id: string): void {
    this.refresh();
    this.watchers.send(id, 'snapshot');
  }

  /** Ends what a dead process left streaming. A live writer holds its row's lock, and is left alone. */
  #recover(): void {
    const { database, lockFolder } = this.options;
    const { progressTable, errors } = this.#kind;
    for (const id of store.listStreaming(database, progressTable)) {
      const lock = tryLock(lockFolder, id);
      try {
        if (lock) store.failStreaming(database, progressTable, id, errors.interrupted);
      } finally {
        lock?.release();
      }
    }
  }

  #existing(id: string, brief: boolean): Work {
    const work = this.#read(id, brief);
    if (!work) throw new Error(this.#kind.errors.gone);
    return work;
  }

  #read(id: string, brief: boolean): Work | undefined {
    const work = this.load(id, brief);
    if (!this.#busyElsewhere(work)) return work;
    // The other process may have died since this one started.
    this.#recover();
    return this.load(id, brief);
  }

  #busyElsewhere(work: Work | undefined): boolean {
    const latest = work && this.#kind.latest(work);
    return latest?.status === 'streaming' && !this.#recordings.get(latest.id);
  }

  #notBusyElsewhere(id: string): Work {
    const work = this.glance(id);
    if (this.#busyElsewhere(work)) throw new Error(this.#kind.errors.busyElsewhere);
    return work;
  }

  /** No event tells of another process's writing, so each snapshot that shows some asks for the next. */
  #snapshot(id: string, brief: boolean): Snapshot | undefined {
    const work = this.#closed ? undefined : this.#read(id, brief);
    if (this.#busyElsewhere(work) && !this.#following.has(id)) {
      this.#following.add(id);
      setTimeout(() => {
        this.#following.delete(id);
        this.watchers.send(id, 'snapshot');
      }, FOLLOW_INTERVAL_MS).unref();
    }
    return work && this.#kind.snapshot(work);
  }
}

/** What one watcher has yet to hear. It holds at most one update of each type, however slow the watcher is. */
interface Mailbox<Update> {
  id: string;
  brief: boolean;
  pending: Update[] | 'snapshot';
  wake?: () => void;
}

/** Hands each work's events to its watchers, without ever waiting for one. */
export class Watchers<Snapshot, Update extends { type: string }> {
  readonly #mailboxes = new Set<Mailbox<Update>>();
  readonly #read: (id: string, brief: boolean) => Snapshot | undefined;
  readonly #merge: (earlier: Update, later: Update) => Update;

  /**
   * `read` gives the work as of now, with every update sent so far; undefined ends its watches.
   * `merge` makes one update of two that have the same type.
   */
  constructor(
    read: (id: string, brief: boolean) => Snapshot | undefined,
    merge: (earlier: Update, later: Update) => Update,
  ) {
    this.#read = read;
    this.#merge = merge;
  }

  send(id: string, event: Update | 'snapshot'): void {
    for (const mailbox of this.#mailboxes) {
      if (mailbox.id !== id) continue;
      mailbox.pending = this.#add(mailbox.pending, event);
      mailbox.wake?.();
    }
  }

  snapshotAll(): void {
    for (const { id } of this.#mailboxes) this.send(id, 'snapshot');
  }

  async *watch(id: string, signal?: AbortSignal, brief = false): AsyncGenerator<Snapshot | Update, void> {
    const mailbox: Mailbox<Update> = { id, brief, pending: 'snapshot' };
    const wake = (): void => mailbox.wake?.();
    this.#mailboxes.add(mailbox);
    signal?.addEventListener('abort', wake);
    try {
      while (!signal?.aborted) {
        if (mailbox.pending !== 'snapshot' && mailbox.pending.length === 0) {
          await new Promise<void>((resolve) => (mailbox.wake = resolve));
          continue;
        }
        const event = this.#collect(mailbox);
        if (event === undefined) return;
        yield event;
      }
    } finally {
      this.#mailboxes.delete(mailbox);
      signal?.removeEventListener('abort', wake);
    }
  }

  #collect(mailbox: Mailbox<Update>): Snapshot | Update | undefined {
    if (mailbox.pending !== 'snapshot') return mailbox.pending.shift();
    // Read in the tick that emptied the mailbox, so the next update starts where this snapshot ends.
    mailbox.pending = [];
    return this.#read(mailbox.id, mailbox.brief);
  }

  /** A snapshot is taken when it is collected, so it covers whatever comes before or after it in the meantime. */
  #add(pending: Update[] | 'snapshot', next: Update | 'snapshot'): Update[] | 'snapshot' {
    if (pending === 'snapshot' || next === 'snapshot') return 'snapshot';
    const earlier = pending.find(({ type }) => type === next.type);
    return [...pending.filter((update) => update !== earlier), earlier ? this.#merge(earlier, next) : next];
  }
}

function isSame(entry: ListEntry, other: ListEntry | undefined): boolean {
  return entry.title === other?.title && entry.updatedAt === other.updatedAt && entry.pinned === other.pinned;
}

/** The first list whole, and then only how each differs from the last. */
export async function* listChanges(lists: AsyncIterable<ListEntry[]>): AsyncGenerator<ListChange, void> {
  let known: Map<string, ListEntry> | undefined;
  for await (const list of lists) {
    const before = known;
    const now = new Map(list.map((entry) => [entry.id, entry]));
    known = now;
    const changed = list.filter((entry) => !isSame(entry, before?.get(entry.id)));
    const removed = [...(before?.keys() ?? [])].filter((id) => !now.has(id));
    if (!before || changed.length + removed.length > 0) yield { whole: !before, changed, removed };
  }
}
