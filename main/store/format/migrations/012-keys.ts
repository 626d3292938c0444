import { randomUUID } from 'node:crypto';
import type Sqlite from 'better-sqlite3';
import { keySchema } from '../../../../contract/api.ts';
import { jsonText } from '../../sqlite/json.ts';

/** The first format that holds no keys. */
export const KEYLESS_FORMAT = 12;

/** A row among the preferences, for as long as the bytes of keys may still be in the file or its backups. */
export const KEYS_LINGER = 'keys.linger';

export const keys = `
  INSERT OR REPLACE INTO preferences SELECT '${KEYS_LINGER}', 'true' FROM pragma_user_version WHERE user_version > 0;
`;

const PLACEHOLDER = 'kept-in-keys.json-';

/** Stands in the API's settings for its key. An older Gesso takes it for the key, so it must be hard to guess. */
export const apiKeyPlaceholder = (): string => PLACEHOLDER + randomUUID();

/**
 * Takes the keys out of a database of an earlier format, and returns them by name. A name depends only on the key's
 * owner, so a backup that has been through this finds the keys that the database itself gave up.
 */
export function extractKeys(database: Sqlite.Database): Map<string, string> {
  const found = new Map<string, string>();
  const pairs = (table: string, sql: string): [string, string][] =>
    database.prepare('SELECT 1 FROM sqlite_schema WHERE name = ?').get(table)
      ? database.prepare<[], [string, string]>(sql).raw().all()
      : [];

  const hubs = `DELETE FROM preferences WHERE name LIKE 'hub.token %' RETURNING name, value`;
  for (const [name, token] of pairs('preferences', hubs)) found.set(name, token);

  for (const [name, value] of pairs('preferences', `SELECT * FROM preferences WHERE name = 'api.key'`)) {
    const key = jsonText.pipe(keySchema).safeParse(value).data;
    if (key === undefined || key.startsWith(PLACEHOLDER)) continue;
    found.set(name, key);
    const placeholder = JSON.stringify(apiKeyPlaceholder());
    database.prepare('UPDATE preferences SET value = ? WHERE name = ?').run(placeholder, name);
  }

  const remoteName = `'remote ' || name || ' ' || url`;
  const keyed = `key NOT LIKE 'remote %'`;
  const remotes = pairs('remotes', `SELECT ${remoteName}, key FROM remotes WHERE ${keyed}`);
  for (const [name, key] of remotes) found.set(name, key);
  if (remotes.length > 0) database.exec(`UPDATE remotes SET key = ${remoteName} WHERE ${keyed}`);
  return found;
}
