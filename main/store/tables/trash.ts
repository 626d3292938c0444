// A deleted chat, canvas or preset keeps its row, marked with the time. A model or a remote engine becomes an entry
// of the trash table, which holds its row and the settings that went by its name.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { loadOptionsSchema } from '../../../contract/load-options.ts';
import { presetChoiceSchema } from '../../../contract/presets.ts';
import { TRASH_MS, type Thing, type TrashItem } from '../../../contract/trash.ts';
import { removeKey } from '../keys/keys.ts';
import { emptyLog, inTransaction, unsynced, type Database } from '../sqlite/database.ts';
import { jsonText, validFields } from '../sqlite/json.ts';
import { erase } from './erasure.ts';
import { listModelLoads, saveModelLoad } from './model-load.ts';
import { readPreferences, writePreferences } from './preferences.ts';
import { listChoices, saveChoice } from './presets.ts';

const TABLES = { chat: 'chats', canvas: 'canvases', preset: 'presets', model: 'trash', remote: 'trash' };
const ENTRY_TABLES = { model: 'models', remote: 'remotes' };
type EntryKind = keyof typeof ENTRY_TABLES;

/** How many pages of the search index one step of a merge writes. It takes a few milliseconds. */
const MERGE_PAGES = 64;

const rowSchema = z.record(z.string(), z.union([z.string(), z.number(), z.null()]));
type Row = z.infer<typeof rowSchema>;

const settingsSchema = z.object({
  /** The one among its models that was the chosen model. */
  chosen: z.string().nullable(),
  choices: z.array(presetChoiceSchema),
  loads: z.array(z.tuple([z.string(), validFields(loadOptionsSchema)])),
});
type ModelSettings = z.infer<typeof settingsSchema>;

const recordSchema = z.object({
  /** Its row of the table of models or of remote engines. A model that a scan found has none. */
  row: rowSchema.optional(),
  /** What hides a model from scans. */
  hidden: z.string().optional(),
  /** The files that erasure deletes, from the models folder, each with its size and time when it was removed. */
  files: z.array(z.object({ path: z.string(), stamp: z.string().nullable() })).optional(),
  settings: settingsSchema,
});
export type TrashRecord = z.infer<typeof recordSchema>;

export type Entry = TrashRecord & Pick<TrashItem, 'id' | 'name'> & { detail: string };

/** The last deleted first. */
export function listTrash(database: Database): TrashItem[] {
  return database
    .prepare<[], Omit<TrashItem, 'erasesAt'>>(
      `SELECT kind, id, name, detail, bytes, deleted_at AS deletedAt FROM trash
       UNION ALL SELECT 'chat', id, title, NULL, 0, deleted_at FROM chats WHERE deleted_at NOT NULL
       UNION ALL SELECT 'canvas', id, title, NULL, 0, deleted_at FROM canvases WHERE deleted_at NOT NULL
       UNION ALL SELECT 'preset', id, name, NULL, 0, deleted_at FROM presets WHERE deleted_at NOT NULL
       ORDER BY deletedAt DESC, id`,
    )
    .all()
    .map((item) => ({ ...item, erasesAt: item.deletedAt + TRASH_MS }));
}

/** Makes things that are in the Trash due for erasure, which then happens even if this process dies first. */
export function expire(database: Database, things: Thing[]): void {
  inTransaction(database, () => {
    for (const { kind, id } of things) {
      database
        .prepare(`UPDATE ${TABLES[kind]} SET deleted_at = 0 WHERE id = ? AND deleted_at NOT NULL`)
        .run(id);
    }
  });
}

/** Returns the entry's id. */
export function insertEntry(
  database: Database,
  item: { kind: EntryKind; name: string; detail: string; bytes: number },
  record: TrashRecord,
): string {
  const id = randomUUID();
  database
    .prepare(
      `INSERT INTO trash (id, kind, name, detail, bytes, deleted_at, record)
       VALUES (@id, @kind, @name, @detail, @bytes, @now, @record)`,
    )
    .run({ ...item, id, now: Date.now(), record: JSON.stringify(record) });
  return id;
}

/** The last deleted first. One whose record is damaged is left out, so it can be erased but not restored. */
export function listEntries(database: Database, kind: EntryKind): Entry[] {
  return database
    .prepare<[string], Pick<Entry, 'id' | 'name' | 'detail'> & { record: string }>(
      'SELECT id, name, detail, record FROM trash WHERE kind = ? ORDER BY deleted_at DESC',
    )
    .all(kind)
    .flatMap(({ record, ...item }) => {
      const { data } = jsonText.pipe(recordSchema).safeParse(record);
      return data ? [{ ...item, ...data }] : [];
    });
}

export function deleteEntry(database: Database, id: string): void {
  database.prepare('DELETE FROM trash WHERE id = ?').run(id);
}

/** Takes an entry out of the Trash, to restore it. Call it inside a transaction. */
export function takeEntry(database: Database, kind: EntryKind, id: string): Entry {
  const entry = listEntries(database, kind).find((other) => other.id === id);
  if (!entry) throw new Error('It cannot be restored: the Trash has no readable record of it. Add it again.');
  deleteEntry(database, id);
  return entry;
}

export function purgeRemotes(database: Database, deletedBefore: number): void {
  const expired = `FROM trash WHERE kind = 'remote' AND deleted_at < ?`;
  const keys = database.prepare(`SELECT record ->> '$.row.key' ${expired} AND json_valid(record)`).pluck();
  for (const key of keys.all(deletedBefore)) if (typeof key === 'string') removeKey(database, key);
  erase(database, expired, deletedBefore);
}

/** Deletes the row of a model or a remote engine, and returns it. */
export function takeRow(database: Database, kind: EntryKind, name: string): Row {
  const row = database.prepare(`DELETE FROM ${ENTRY_TABLES[kind]} WHERE name = ? RETURNING *`).get(name);
  if (row === undefined) throw new Error(`${name} has been removed already.`);
  return rowSchema.parse(row);
}

export function putRow(database: Database, kind: EntryKind, row: Row): void {
  const columns = database.prepare(`SELECT * FROM ${ENTRY_TABLES[kind]}`).columns();
  const names = columns.map(({ name }) => name).filter((name) => name in row);
  const values = names.map((name) => `@${name}`);
  database.prepare(`INSERT INTO ${ENTRY_TABLES[kind]} (${names.join()}) VALUES (${values.join()})`).run(row);
}

/** `name`, or if another has taken it, the first of `name-2`, `name-3` and so on that is free in any letter case. */
export function untakenName(name: string, taken: Iterable<string>): string {
  const lowered = new Set([...taken].map((other) => other.toLowerCase()));
  let free = name;
  for (let number = 2; lowered.has(free.toLowerCase()); number++) free = `${name}-${number}`;
  return free;
}

/** Leaves no model chosen, if the chosen one is leaving. */
export function takeChosen(database: Database, isLeaving: (model: string) => boolean): ModelSettings {
  const { model } = readPreferences(database);
  const chosen = model !== null && isLeaving(model) ? model : null;
  if (chosen !== null) writePreferences(database, { model: null });
  return { chosen, choices: [], loads: [] };
}

/** Also takes the default presets and load options of those models, so that a newcomer of the same name gets none. */
export function takeSettings(database: Database, isLeaving: (model: string) => boolean): ModelSettings {
  const choices = listChoices(database).filter(({ model }) => isLeaving(model));
  for (const { model, audience } of choices) saveChoice(database, model, audience, null);
  const loads = [...listModelLoads(database)].filter(([model]) => isLeaving(model));
  for (const [model] of loads) saveModelLoad(database, model, {});
  return { ...takeChosen(database, isLeaving), choices, loads };
}

/** A model that the user has chosen meanwhile stays chosen. */
export function putSettings(
  database: Database,
  { chosen, choices, loads }: ModelSettings,
  rename: (model: string) => string,
): void {
  for (const { model, audience, presetId } of choices)
    saveChoice(database, rename(model), audience, presetId);
  for (const [model, options] of loads) saveModelLoad(database, rename(model), options);
  if (chosen !== null && readPreferences(database).model === null)
    writePreferences(database, { model: rename(chosen) });
}

/**
 * Merges the search index into one segment, a step at each call of `next`. That drops the words of erased messages,
 * which until then are only marked as deleted. A negative count begins such a merge, and a positive one carries it on.
 */
export function* mergeSearchIndex(database: Database): Generator<void, void> {
  const changes = database.prepare<[], number>('SELECT total_changes()').pluck();
  for (let pages = -MERGE_PAGES; ; pages = MERGE_PAGES) {
    const before = changes.get() ?? 0;
    unsynced(database, () =>
      database.exec(`INSERT INTO search_index (search_index, rank) VALUES ('merge', ${pages})`),
    );
    if ((changes.get() ?? 0) - before < 2) break;
    yield;
  }
  emptyLog(database);
}
