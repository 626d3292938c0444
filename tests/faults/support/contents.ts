import type { Services } from '../../../main/services/services.ts';
import { readApiKey, readApiSettings } from '../../../main/store/tables/api-settings.ts';
import type { Database } from '../../../main/store/sqlite/database.ts';

/** All that the services give of a data folder, less what depends on where it lies and on the release. */
export async function contentsOf({
  chats,
  canvases,
  presets,
  preferences,
  library,
  remotes,
  database,
}: Services) {
  const { presets: all, choices } = presets.list.value;
  const contents = {
    chats: chats.list.value.map(({ id }) => chats.get(id)),
    canvases: canvases.list.value.map(({ id }) => canvases.get(id)),
    presets: all.filter(({ builtIn }) => !builtIn),
    choices,
    preferences: preferences.current.value,
    api: { ...readApiSettings(database), key: await readApiKey(database) },
    models: library.models.value.map((model) => ({ ...model, path: undefined, problem: undefined })),
    remotes: await Promise.all(remotes.list.value.map(({ name }) => remotes.server(name))),
  };
  return JSON.parse(JSON.stringify(contents));
}

/** The rows of each table that Gesso writes itself, and SQLite does not derive. */
export function rowsOf(database: Database): Record<string, unknown[]> {
  const tables = database
    .prepare(
      `SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite%'`,
    )
    .pluck()
    .all();
  return Object.fromEntries(tables.map((name) => [name, database.prepare(`SELECT * FROM ${name}`).all()]));
}
