import { preferencesSchema, type Preferences } from '../../../contract/app.ts';
import type { Database } from '../sqlite/database.ts';
import { jsonText, validFields } from '../sqlite/json.ts';
import { writeFields } from './preference-rows.ts';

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
