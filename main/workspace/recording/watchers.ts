/** What one watcher has yet to hear. It holds at most one update of each type, however slow the watcher is. */
interface Mailbox<Update> {
  id: string;
  brief: boolean;
  pending: Update[] | 'snapshot';
  wake?: () => void;
}

/** Hands each document's events to its watchers, without ever waiting for one. */
export class Watchers<Snapshot, Update extends { type: string }> {
  readonly #mailboxes = new Set<Mailbox<Update>>();
  readonly #read: (id: string, brief: boolean) => Snapshot | undefined;
  readonly #merge: (earlier: Update, later: Update) => Update;

  /**
   * `read` gives the document as of now, with every update sent so far; undefined ends its watches.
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
