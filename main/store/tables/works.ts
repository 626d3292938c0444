import type { WorkSummary, ListEntry } from '../../../contract/works.ts';
import type { Database } from '../sqlite/database.ts';
import { erase } from './erasure.ts';

/** The tables whose rows have a title, and can be deleted with a chance to undo. */
export type WorkTable = 'chats' | 'canvases';

/** The tables whose rows are written by the engine, a little at a time. */
export type ProgressTable = 'messages' | 'runs';

/** Newest first. */
export function listWorks(database: Database, table: WorkTable): ListEntry[] {
  return database
    .prepare<[], WorkSummary & { pinned: number }>(
      `SELECT id, title, updated_at AS updatedAt, pinned FROM ${table}
       WHERE deleted_at IS NULL ORDER BY updated_at DESC, rowid DESC`,
    )
    .all()
    .map(({ id, title, updatedAt, pinned }) => ({
      id,
      title,
      updatedAt,
      ...(pinned !== 0 && { pinned: true }),
    }));
}

export function setTitle(database: Database, table: WorkTable, id: string, title: string): void {
  database.prepare(`UPDATE ${table} SET title = ? WHERE id = ?`).run(title, id);
}

export function setPinned(database: Database, table: WorkTable, id: string, pinned: boolean): void {
  database.prepare(`UPDATE ${table} SET pinned = ? WHERE id = ?`).run(Number(pinned), id);
}

/** Hides the work from `time` on, or with null brings it back. False if there is no such work. */
export function setDeleted(database: Database, table: WorkTable, id: string, time: number | null): boolean {
  return database.prepare(`UPDATE ${table} SET deleted_at = ? WHERE id = ?`).run(time, id).changes > 0;
}

/** Also true of one that is deleted, until it has been erased. */
export function isStored(database: Database, table: WorkTable, id: string): boolean {
  return database.prepare(`SELECT 1 FROM ${table} WHERE id = ?`).get(id) !== undefined;
}

/** The ids of all the chats and canvases that have not been erased. */
export function listStored(database: Database): string[] {
  return database.prepare<[], string>('SELECT id FROM chats UNION ALL SELECT id FROM canvases').pluck().all();
}

/** Erases the works that were deleted before `time`, with all that they hold. */
export function purgeWorks(database: Database, table: WorkTable, time: number): void {
  erase(database, `FROM ${table} WHERE deleted_at < ?`, time);
}

export function listStreaming(database: Database, table: ProgressTable): string[] {
  return database.prepare<[], string>(`SELECT id FROM ${table} WHERE status = 'streaming'`).pluck().all();
}

/** Does nothing to a row that has ended in the meantime. */
export function failStreaming(database: Database, table: ProgressTable, id: string, error: string): void {
  database
    .prepare(`UPDATE ${table} SET status = 'failed', error = ? WHERE id = ? AND status = 'streaming'`)
    .run(error, id);
}
