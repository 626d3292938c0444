import type { Database } from './sqlite/database.ts';

const INTERVAL_MS = 2000;

/** Calls `onChange` soon after another connection has committed, for as long as this one is open. */
export function followOtherWriters(database: Database, onChange: () => void): void {
  const version = database.prepare('PRAGMA data_version').pluck();
  let known = version.get();
  const timer = setInterval(() => {
    if (!database.open) clearInterval(timer);
    try {
      const current = version.get();
      if (current !== known) onChange();
      known = current;
    } catch {
      // What is on show stands. Whoever next acts on it is told what is wrong.
    }
  }, INTERVAL_MS).unref();
}
