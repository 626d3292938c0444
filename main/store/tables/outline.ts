import type { Database } from '../sqlite/database.ts';

/** The shape of one chat's tree, without its text. */
export class Outline {
  /** In the order that they were stored, so a parent comes before its children. */
  readonly #parents: Map<string, string | null>;
  readonly #children: Map<string | null, string[]>;

  constructor(database: Database, chatId: string) {
    const links = database.prepare<[string], [string, string | null]>(
      'SELECT id, parent_id FROM messages WHERE chat_id = ? ORDER BY rowid',
    );
    this.#parents = new Map(links.raw().all(chatId));
    this.#children = Map.groupBy(this.#parents.keys(), (id) => this.#parents.get(id) ?? null);
  }

  has(id: string): boolean {
    return this.#parents.has(id);
  }

  /** From the root down to `leafId`. A damaged link, to nothing or round in a loop, only ends the walk. */
  branchTo(leafId: string | null): string[] {
    const branch = new Set<string>();
    for (let id = leafId; id !== null && this.has(id) && !branch.has(id);) {
      branch.add(id);
      id = this.#parents.get(id) ?? null;
    }
    return [...branch].reverse();
  }

  /** The message and its siblings, oldest first. */
  versionsOf(id: string): string[] {
    return this.#children.get(this.#parents.get(id) ?? null) ?? [];
  }

  /** The ends of the branches that pass through a message, oldest first. */
  leavesUnder(id: string): string[] {
    const below = new Set([id]);
    for (const parent of below) for (const child of this.#children.get(parent) ?? []) below.add(child);
    return [...this.#parents.keys()].filter((other) => below.has(other) && !this.#children.has(other));
  }
}
