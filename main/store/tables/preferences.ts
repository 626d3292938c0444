// The table of preferences holds every lone value, each under a name.
import { preferencesSchema, type Preferences } from '../../../contract/app.ts';
import { inTransaction, type Database } from '../sqlite/database.ts';
import { jsonText, validFields } from '../sqlite/json.ts';

const { shape } = preferencesSchema;

/** What is missing or damaged takes its default. */
const storedSchema = preferencesSchema.extend({
  model: jsonText.pipe(shape.model).catch(null),
  load: jsonText.pipe(validFields(shape.load)).catch({}),
  traces: jsonText.pipe(shape.traces).catch(undefined),
});

export function readPreferences(database: Database): Preferences {
  const rows = database.prepare<[], [string, string]>('SELECT name, value FROM preferences').raw().all();
  return storedSchema.parse(Object.fromEntries(rows));
}

export function writePreferences(database: Database, changes: Partial<Preferences>): void {
  writeFields(database, changes);
}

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
