import { z } from 'zod';
import { remoteEngineSchema, remoteKindSchema, remoteModelSchema } from '../../../contract/remotes.ts';
import type { Database } from '../sqlite/database.ts';
import { jsonText } from '../sqlite/json.ts';

const recordSchema = remoteEngineSchema.omit({ hasKey: true }).extend({
  kind: remoteKindSchema.catch('generic'),
  key: z.string().nullable(),
  models: jsonText.pipe(z.array(remoteModelSchema)).catch([]),
});
export type RemoteRecord = z.infer<typeof recordSchema>;

export function listRemotes(database: Database): RemoteRecord[] {
  return z.array(recordSchema).parse(database.prepare('SELECT * FROM remotes ORDER BY name').all());
}

/** Replaces one of the same name. */
export function saveRemote(database: Database, remote: RemoteRecord): void {
  database
    .prepare('INSERT OR REPLACE INTO remotes VALUES (@name, @url, @kind, @key, @models, @problem)')
    .run({ ...remote, models: JSON.stringify(remote.models) });
}

/** Does nothing if the engine was removed meanwhile, or another has taken its name. */
export function saveListing(
  database: Database,
  { name, url, models, problem }: Pick<RemoteRecord, 'name' | 'url' | 'models' | 'problem'>,
): void {
  database
    .prepare('UPDATE remotes SET models = ?, problem = ? WHERE name = ? AND url = ?')
    .run(JSON.stringify(models), problem, name, url);
}
