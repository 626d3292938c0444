import type { ListChange, ListEntry } from '../../../contract/documents.ts';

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
