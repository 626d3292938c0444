import type { Database } from '../../store/sqlite/database.ts';
import { failStreaming, listStreaming, type ProgressTable } from '../../store/tables/documents.ts';
import { tryLock } from '../../store/sqlite/lock.ts';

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
