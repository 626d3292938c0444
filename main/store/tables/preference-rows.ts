import { inTransaction, type Database } from '../sqlite/database.ts';

// The table of preferences holds every lone value, each under a name.

export function readRow(database: Database, name: string): string | undefined {
  return database.prepare<[string], string>('SELECT value FROM preferences WHERE name = ?').pluck().get(name);
}

/** Null removes it. */
export function writeRow(database: Database, name: string, value: string | null): void {
  if (value === null) database.prepare('DELETE FROM preferences WHERE name = ?').run(name);
  else database.prepare('INSERT OR REPLACE INTO preferences (name, value) VALUES (?, ?)').run(name, value);
}

/** A row of JSON for each field, so that two processes that change different ones both keep their change. */
export function writeFields(database: Database, fields: object, prefix = ''): void {
  inTransaction(database, () => {
    for (const [name, value] of Object.entries(fields)) {
      if (value !== undefined) writeRow(database, prefix + name, JSON.stringify(value));
    }
  });
}
