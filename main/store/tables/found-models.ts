import type { FoundIn } from '../../../contract/model-folders.ts';
import { visionOf, type Model } from '../../../contract/models.ts';
import { ownSettingsSchema, type OwnSettings } from '../../../contract/presets.ts';
import type { Database } from '../sqlite/database.ts';
import { jsonText, toJson } from '../sqlite/json.ts';

/** What a scan learnt of one file, be it a model or not. */
export interface FoundFile extends Omit<Model, 'name' | 'managed' | 'load' | 'vision'> {
  /** What stays the same when its app replaces the file with a newer one. */
  location: string;
  realPath: string;
  foundIn: FoundIn;
  /** The sizes and times of its files when they were read. */
  stamp: string;
  /** What its app runs it with. */
  own: OwnSettings | null;
}

/** `away` is in a folder that cannot be reached. `gone` is remembered only in case it comes back. */
type Presence = 'here' | 'away' | 'gone';

export interface FoundRecord extends Omit<FoundFile, 'own' | 'projector'> {
  /** Null for what is no model. */
  name: string | null;
  presence: Presence;
}

type Stored<Row> = Omit<Row, 'embeds'> & { embeds: number };

const FACTS = `name, path, found_in AS foundIn, source, bytes, architecture, family, embeds, parameters, quantization,
               trained_context_length AS trainedContextLength, coalesce(absence, problem) AS problem`;

/** What hiding a model remembers: its file by whatever link, or Ollama's tag, since several share a file. */
export function identityOf(file: Pick<FoundFile, 'foundIn' | 'location' | 'realPath'>): string {
  return file.foundIn === 'ollama' ? file.location : file.realPath;
}

export function listFound(database: Database): FoundRecord[] {
  return database
    .prepare<[], Stored<FoundRecord>>(
      `SELECT ${FACTS}, location, real_path AS realPath, stamp, presence FROM found_files`,
    )
    .all()
    .map((row) => ({ ...row, embeds: row.embeds === 1 }));
}

/** By name. One that is gone is listed only while it is the user's chosen model, or if it is asked for. */
export function listFoundModels(database: Database, name?: string): Model[] {
  const wanted =
    name === undefined
      ? `name IS NOT NULL AND (presence != 'gone' OR json_quote(name) IN
           (SELECT value FROM preferences WHERE preferences.name = 'model'))`
      : 'name = @name';
  return database
    .prepare<
      [{ name?: string }],
      Stored<Omit<Model, 'managed' | 'vision' | 'projector'>> & { projector: string | null }
    >(`SELECT ${FACTS}, projector FROM found_files WHERE ${wanted} ORDER BY name`)
    .all({ name })
    .map(({ projector, ...row }) => ({
      ...row,
      managed: false,
      embeds: row.embeds === 1,
      ...visionOf(projector ?? undefined),
    }));
}

export function readFoundSettings(database: Database, name: string): OwnSettings | undefined {
  const text = database.prepare('SELECT own FROM found_files WHERE name = ?').pluck().get(name);
  return jsonText.pipe(ownSettingsSchema).safeParse(text).data;
}

/** Those of absent models too. */
export function takenNames(database: Database): Set<string> {
  const query = 'SELECT name FROM models UNION SELECT name FROM found_files WHERE name IS NOT NULL';
  return new Set(database.prepare<[], string>(query).pluck().all());
}

export function saveFound(database: Database, name: string | null, file: FoundFile): void {
  database
    .prepare(
      `INSERT OR REPLACE INTO found_files
         (location, name, path, real_path, found_in, source, stamp, presence, problem, own, bytes, architecture,
          family, embeds, parameters, quantization, trained_context_length, projector)
       VALUES (@location, @name, @path, @realPath, @foundIn, @source, @stamp, 'here', @problem, @own, @bytes,
               @architecture, @family, @embeds, @parameters, @quantization, @trainedContextLength, @projector)`,
    )
    .run({
      ...file,
      name,
      own: toJson(file.own),
      embeds: Number(file.embeds),
      projector: file.projector ?? null,
    });
}

/** `absence` says why it is not here. */
export function setPresence(
  database: Database,
  location: string,
  presence: Presence,
  absence: string | null,
): void {
  database
    .prepare('UPDATE found_files SET presence = ?, absence = ? WHERE location = ?')
    .run(presence, absence, location);
}

export function deleteFound(database: Database, location: string): void {
  database.prepare('DELETE FROM found_files WHERE location = ?').run(location);
}
