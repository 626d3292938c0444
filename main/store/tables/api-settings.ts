import { apiSettingsSchema, DEFAULT_API_SETTINGS, type ApiSettings } from '../../../contract/api.ts';
import { apiKeyPlaceholder } from '../format/migrations/012-keys.ts';
import { hasKey, readKey, removeKey, saveKey } from '../keys/keys.ts';
import type { Database } from '../sqlite/database.ts';
import { jsonText, validFields } from '../sqlite/json.ts';
import { readRow, writeFields } from './preferences.ts';

/** They are rows among the preferences. */
const PREFIX = 'api.';
/** Names both the key and the row that says that there is one. */
const KEY = `${PREFIX}key`;

const storedSchema = apiSettingsSchema.omit({ key: true });

/** All but the key. What is missing or damaged takes its default. */
export function readApiSettings(database: Database): Omit<ApiSettings, 'key'> {
  const rows = database
    .prepare<[string], [string, string]>('SELECT name, value FROM preferences WHERE name LIKE ?')
    .raw()
    .all(`${PREFIX}%`);
  const fields = rows
    .map(([name, text]) => [name.slice(PREFIX.length), jsonText.parse(text)] as const)
    .filter(([, value]) => value !== undefined);
  return {
    ...storedSchema.parse(DEFAULT_API_SETTINGS),
    ...validFields(storedSchema.partial()).parse(Object.fromEntries(fields)),
  };
}

/** The word of either the database or keys.json is enough, so that losing one of them cannot open the API. */
export function hasApiKey(database: Database): boolean {
  return (readRow(database, KEY) ?? 'null') !== 'null' || hasKey(database, KEY);
}

/** Null only if the API has no key. One that cannot be read throws. */
export async function readApiKey(database: Database, signal?: AbortSignal): Promise<string | null> {
  return hasApiKey(database) ? readKey(database, KEY, { owner: 'the API', signal }) : null;
}

export function writeApiSettings(database: Database, { key, ...changes }: Partial<ApiSettings>): void {
  if (key) saveKey(database, KEY, key);
  writeFields(database, { ...changes, key: key && apiKeyPlaceholder() }, PREFIX);
  if (key === null) removeKey(database, KEY);
}
