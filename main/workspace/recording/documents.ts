import type { ListEntry, Progress } from '../../../contract/documents.ts';
import type { Log } from '../../activity/log.ts';
import type { Presets } from '../../settings/presets/presets.ts';
import * as store from '../../store/tables/documents.ts';
import { Live } from '../../support/live.ts';
import { Recordings, type AnyRecording, type RecordingsOptions } from './recordings.ts';
import { recoverInterrupted } from './recovery.ts';
import { Watchers } from './watchers.ts';

/** How often a document that another process is writing is read again. */
const FOLLOW_INTERVAL_MS = 500;

export interface DocumentsOptions extends RecordingsOptions {
  log: Log;
  presets: Pick<Presets, 'resolve'>;
}

/** What tells one kind of document from another. */
export interface DocumentKind<Document, Snapshot, Update> {
  table: store.DocumentTable;
  progressTable: store.ProgressTable;
  errors: Record<'gone' | 'busy' | 'busyElsewhere' | 'closing', string>;
  /** The one row of a document that may still be streaming. */
  latest: (document: Document) => (Progress & { id: string }) | undefined;
  snapshot: (document: Document) => Snapshot;
  merge: (earlier: Update, later: Update) => Update;
}

/** What chats and canvases share. Each change is stored before its call returns, and a refused call changes nothing. */
export abstract class Documents<
  Document,
  Snapshot,
  Update extends { type: string },
  Writer extends AnyRecording,
> {
  readonly list: Live<ListEntry[]>;
  protected readonly options: DocumentsOptions;
  protected readonly recordings: Recordings<Writer>;
  protected readonly watchers: Watchers<Snapshot, Update>;
  readonly #kind: DocumentKind<Document, Snapshot, Update>;
  readonly #following = new Set<string>();
  #closed = false;

  constructor(options: DocumentsOptions, kind: DocumentKind<Document, Snapshot, Update>) {
    this.options = options;
    this.#kind = kind;
    this.recordings = new Recordings(options);
    this.watchers = new Watchers((id, brief) => this.#snapshot(id, brief), kind.merge);
    this.#recover();
    this.list = new Live(store.listDocuments(options.database, kind.table));
  }

  /**
   * The stored document, with copies of this process's recordings as they stand now, ahead of their last save.
   * If `brief`, a long one may hold only its end.
   */
  protected abstract load(id: string, brief: boolean): Document | undefined;

  get(id: string): Document {
    return this.#existing(id, false);
  }

  /** A snapshot, then what follows it. Ends when the document is deleted. */
  watch(id: string, signal?: AbortSignal, brief = false): AsyncGenerator<Snapshot | Update, void> {
    this.glance(id);
    return this.watchers.watch(id, signal, brief);
  }

  stop(id: string): void {
    const latest = this.#kind.latest(this.#notBusyElsewhere(id));
    if (latest) this.recordings.get(latest.id)?.stop();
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

  /** Reads the list again, as after documents were stored by other means. */
  refresh(): void {
    this.list.set(store.listDocuments(this.options.database, this.#kind.table));
  }

  /** Reads the list again, and every document that is being watched, after another connection has written. */
  reread(): void {
    if (this.#closed) return;
    this.refresh();
    this.watchers.snapshotAll();
  }

  /** Saves what is in progress as stopped. Watches end at their next snapshot. */
  close(): void {
    this.#closed = true;
    this.recordings.close();
  }

  protected checkOpen(): void {
    if (this.#closed) throw new Error(this.#kind.errors.closing);
  }

  /** The document in brief, at a cost that hardly grows with it. */
  protected glance(id: string): Document {
    return this.#existing(id, true);
  }

  /** The same, if nothing is being written in it. */
  protected idle(id: string): Document {
    const document = this.#notBusyElsewhere(id);
    if (this.#kind.latest(document)?.status === 'streaming') throw new Error(this.#kind.errors.busy);
    return document;
  }

  protected changed(id: string): void {
    this.refresh();
    this.watchers.send(id, 'snapshot');
  }

  #recover(): void {
    recoverInterrupted(this.options.database, this.#kind.progressTable, this.options.lockFolder);
  }

  #existing(id: string, brief: boolean): Document {
    const document = this.#read(id, brief);
    if (!document) throw new Error(this.#kind.errors.gone);
    return document;
  }

  #read(id: string, brief: boolean): Document | undefined {
    const document = this.load(id, brief);
    if (!this.#busyElsewhere(document)) return document;
    // The other process may have died since this one started.
    this.#recover();
    return this.load(id, brief);
  }

  #busyElsewhere(document: Document | undefined): boolean {
    const latest = document && this.#kind.latest(document);
    return latest?.status === 'streaming' && !this.recordings.get(latest.id);
  }

  #notBusyElsewhere(id: string): Document {
    const document = this.glance(id);
    if (this.#busyElsewhere(document)) throw new Error(this.#kind.errors.busyElsewhere);
    return document;
  }

  /** No event tells of another process's writing, so each snapshot that shows some asks for the next. */
  #snapshot(id: string, brief: boolean): Snapshot | undefined {
    const document = this.#closed ? undefined : this.#read(id, brief);
    if (this.#busyElsewhere(document) && !this.#following.has(id)) {
      this.#following.add(id);
      setTimeout(() => {
        this.#following.delete(id);
        this.watchers.send(id, 'snapshot');
      }, FOLLOW_INTERVAL_MS).unref();
    }
    return document && this.#kind.snapshot(document);
  }
}
