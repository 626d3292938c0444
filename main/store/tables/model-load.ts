import { loadOptionsSchema, type LoadOptions } from '../../../contract/load-options.ts';
import type { Database } from '../sqlite/database.ts';
import { jsonText, validFields } from '../sqlite/json.ts';

const storedSchema = jsonText.pipe(validFields(loadOptionsSchema)).catch({});

/** The load options that the user chose for single models, by name. */
export function listModelLoads(database: Database): Map<string, LoadOptions> {
  const rows = database.prepare<[], [string, string]>('SELECT model, options FROM model_load').raw().all();
  return new Map(rows.map(([model, options]) => [model, storedSchema.parse(options)]));
}

export function readModelLoad(database: Database, model: string): LoadOptions {
  return storedSchema.parse(
    database.prepare('SELECT options FROM model_load WHERE model = ?').pluck().get(model),
  );
}

export function saveModelLoad(database: Database, model: string, options: LoadOptions): void {
  const text = JSON.stringify(options);
  if (text === '{}') database.prepare('DELETE FROM model_load WHERE model = ?').run(model);
  else database.prepare('INSERT OR REPLACE INTO model_load (model, options) VALUES (?, ?)').run(model, text);
}
