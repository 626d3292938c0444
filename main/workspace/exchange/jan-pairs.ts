import { textOf, type Fields, type FoundChat, type LeaveOut } from './found-chat.ts';
import { threadOf, type JanThread } from './jan-thread.ts';
import { fromJan } from './jan.ts';

/** Joins the two files of each of Jan's threads, in the course of one import. A thread.json must come first. */
export class JanPairs {
  readonly #threads = new Map<string, JanThread>();
  readonly #joined = new Set<string>();

  /** How many threads have had no messages. */
  get unjoined(): number {
    return new Set(this.#threads.keys()).difference(this.#joined).size;
  }

  add(thread: Fields): void {
    this.#threads.set(textOf(thread.id), threadOf(thread));
  }

  /** The chats that the lines of one file make, which is one unless files were run together. */
  *join(records: Fields[], leaveOut: LeaveOut): Generator<FoundChat> {
    let last = records.map(({ thread_id: id }) => textOf(id)).find(Boolean) ?? '';
    for (const [id, lines] of Map.groupBy(records, (record) => (last = textOf(record.thread_id) || last))) {
      const thread = this.#threads.get(id);
      if (!thread) leaveOut('threads');
      this.#joined.add(id);
      yield fromJan(id, thread ?? threadOf({}), lines, leaveOut);
    }
  }
}
