import type { ListChange, ListEntry } from '../../contract/works.ts';

function applyChange(list: ListEntry[], { whole, changed, removed }: ListChange): ListEntry[] {
  if (whole) return changed;
  const unplaced = new Map(changed.map((entry) => [entry.id, entry]));
  const gone = new Set(removed);
  // An entry keeps its place among those of the same time.
  const kept = list.flatMap((entry) => {
    const current = unplaced.get(entry.id) ?? entry;
    unplaced.delete(entry.id);
    return gone.has(entry.id) ? [] : current;
  });
  return [...unplaced.values(), ...kept].sort((a, b) => b.updatedAt - a.updatedAt);
}

/** The list after each change, newest first. */
export async function* wholeLists(changes: AsyncIterable<ListChange>): AsyncGenerator<ListEntry[], void> {
  let list: ListEntry[] = [];
  for await (const change of changes) yield (list = applyChange(list, change));
}
