import { appendParts, textParts } from '../../../contract/parts.ts';
import type { Database } from '../sqlite/database.ts';
import { jsonText, toJson } from '../sqlite/json.ts';
import { readColumns } from '../sqlite/schema.ts';
import { parseParts } from '../tables/messages.ts';
import { linkPictures } from '../tables/pictures.ts';
import { CUT_MARK } from './b-trees.ts';
import { keyText, type Salvage } from './salvage.ts';

// Salvage and top-up go row by row. This makes works of the rows again, so that each one opens.

/** A work's entries are its messages or its runs. `text` is SQL for the words of one. */
const WORKS = [
  {
    table: 'chats',
    entries: 'messages',
    link: 'chat_id',
    head: 'leaf_id',
    text: `coalesce(iif(json_valid(parts), parts ->> '$[#-1].text', parts), '')`,
    index: 'messages_by_chat',
  },
  {
    table: 'canvases',
    entries: 'runs',
    link: 'canvas_id',
    head: 'run_id',
    text: 'prompt',
    index: 'runs_by_canvas',
  },
] as const;
type Kind = (typeof WORKS)[number];

/** More characters than ever lie between two strings in a message's JSON. */
const LONGEST_SYNTAX = 32;

const GAP_NOTICE = 'Messages before this one were lost when the database was damaged.';

/** What became of a chat or canvas that the damage touched. */
export interface Fate {
  table: Kind['table'];
  entries: Kind['entries'];
  title: string;
  isInTrash: boolean;
  /** Where its title and settings came from. */
  head: 'file' | 'backup' | 'lost';
  entriesFromBackup: number;
  /** 'some' if a link shows that entries are lost, and no index says how many. */
  entriesLost: number | 'some';
  entriesTorn: number;
}

/** `restored` has, for each table, the rowids of what came from the backup. */
export function mend(database: Database, salvage: Salvage, restored: Map<string, number[]>): Fate[] {
  closeTornParts(database);
  const fates = WORKS.flatMap((kind) => mendWorks(database, kind, salvage, restored));
  closeGaps(database);
  // A canvas cannot be shown without a run.
  database.exec('DELETE FROM canvases WHERE id NOT IN (SELECT canvas_id FROM runs)');
  dropDangling(database);
  if (salvage.harmTo('message_pictures')) relinkPictures(database);
  return fates;
}

function mendWorks(
  database: Database,
  kind: Kind,
  salvage: Salvage,
  restored: Map<string, number[]>,
): Fate[] {
  const { table, entries, link, head } = kind;
  const ids = (sql: string, list?: unknown[]): string[] =>
    database
      .prepare<unknown[], string>(sql)
      .pluck()
      .all(list ? [JSON.stringify(list)] : []);
  const LISTED = 'IN (SELECT value FROM json_each(?))';
  const entriesHarm = salvage.harmTo(entries);

  const headless = new Set(addLostHeads(database, kind, salvage, restored.get(entries) ?? []));
  const fromBackup = new Set(ids(`SELECT id FROM ${table} WHERE rowid ${LISTED}`, restored.get(table) ?? []));
  const restoredEntries = tally(
    ids(`SELECT ${link} FROM ${entries} WHERE rowid ${LISTED}`, restored.get(entries) ?? []),
  );
  const torn = tally(
    ids(`SELECT ${link} FROM ${entries} WHERE json_array(id) ${LISTED}`, [...(entriesHarm?.torn ?? [])]),
  );
  const before = tally(((entriesHarm && salvage.readIndex(kind.index)) ?? []).map(([id]) => String(id)));
  const after = tally(ids(`SELECT ${link} FROM ${entries}`));
  const broken = new Set(
    ids(`SELECT id FROM ${table} WHERE ${head} NOT IN (SELECT id FROM ${entries})
         UNION SELECT ${link} FROM ${entries} WHERE parent_id NOT IN (SELECT id FROM ${entries})`),
  );

  // A row from the backup does not know of the entries that came after it.
  const showNewest = database.prepare(
    `UPDATE ${table} SET (${head}, updated_at) = (newest.id, newest.created_at)
     FROM (SELECT id, created_at FROM ${entries} WHERE ${link} = :id ORDER BY rowid DESC LIMIT 1) AS newest
     WHERE ${table}.id = :id AND (newest.created_at > updated_at
                                  OR NOT EXISTS (SELECT 1 FROM ${entries} WHERE ${entries}.id = ${head}))`,
  );
  const works = database
    .prepare<[], { id: string; title: string; deletedAt: number | null }>(
      `SELECT id, title, deleted_at AS deletedAt FROM ${table}`,
    )
    .all();
  return works.flatMap(({ id, title, deletedAt }) => {
    const lost = (before.get(id) ?? 0) - (after.get(id) ?? 0);
    const fate: Fate = {
      table,
      entries,
      title,
      isInTrash: deletedAt !== null,
      head: headless.has(id) ? 'lost' : fromBackup.has(id) ? 'backup' : 'file',
      entriesFromBackup: restoredEntries.get(id) ?? 0,
      entriesLost: lost > 0 ? lost : broken.has(id) ? 'some' : 0,
      entriesTorn: torn.get(id) ?? 0,
    };
    if (fate.head === 'file' && fate.entriesLost === 0 && fate.entriesFromBackup + fate.entriesTorn === 0)
      return [];
    showNewest.run({ id });
    return fate;
  });
}

/** Gives a row to each work that has lost its own but not its entries, and returns their ids. */
function addLostHeads(database: Database, kind: Kind, salvage: Salvage, restoredEntries: number[]): string[] {
  const { table, entries, link, text } = kind;
  const harm = salvage.harmTo(table);
  if (!harm) return [];
  const orphans = database
    .prepare<[string], { id: string; title: string; createdAt: number; salvaged: number }>(
      `SELECT ${link} AS id, min(rowid), 'Recovered: ' || substr(${text}, 1, 40) AS title, created_at AS createdAt,
              total(rowid NOT IN (SELECT value FROM json_each(?))) AS salvaged
       FROM ${entries} WHERE ${link} NOT IN (SELECT id FROM ${table}) GROUP BY ${link}`,
    )
    .all(JSON.stringify(restoredEntries))
    .filter(({ id, salvaged }) => harm.keys?.has(keyText([id])) ?? salvaged > 0);
  const required = readColumns(database, table).filter(
    ({ notnull, dflt_value }) => notnull && dflt_value === null,
  );
  const insert = database.prepare(
    `INSERT INTO ${table} (${required.map(({ name }) => name).join()})
     VALUES (${required.map(({ name }) => `:${name}`).join()})`,
  );
  // Whoever reads a column of JSON takes an empty one for its default.
  const blanks = Object.fromEntries(required.map(({ name, type }) => [name, type === 'TEXT' ? '' : 0]));
  for (const { id, title, createdAt } of orphans)
    insert.run({
      ...blanks,
      id,
      title: title.replace(/\s+/g, ' '),
      created_at: createdAt,
      updated_at: createdAt,
    });
  return orphans.map(({ id }) => id);
}

/** A torn message's JSON stops short. It is closed inside its last string, so that the words up to the tear stay. */
function closeTornParts(database: Database): void {
  const torn = database
    .prepare<[string], { id: string; parts: string }>(
      'SELECT id, parts FROM messages WHERE NOT json_valid(parts) AND instr(parts, ?)',
    )
    .all(CUT_MARK);
  const update = database.prepare('UPDATE messages SET parts = ? WHERE id = ?');
  for (const { id, parts } of torn) {
    const kept = parts.slice(0, parts.lastIndexOf(CUT_MARK));
    const closed = Iterator.from(Array(LONGEST_SYNTAX).keys())
      .map((back) => `${kept.slice(0, kept.length - back)}"}]`)
      .find((json) => jsonText.parse(json) !== undefined);
    update.run(toJson(appendParts(parseParts(closed ?? kept), textParts(CUT_MARK))), id);
  }
}

/** A message whose parent is lost follows the one that was stored before it, and the next reply says so. */
function closeGaps(database: Database): void {
  const ORPHANS = 'SELECT id FROM messages WHERE parent_id NOT IN (SELECT id FROM messages)';
  database
    .prepare(
      `UPDATE messages SET notices = json_insert(notices, '$[#]', ?)
       WHERE role = 'assistant' AND json_valid(notices) AND (id IN (${ORPHANS}) OR parent_id IN (${ORPHANS}))`,
    )
    .run(GAP_NOTICE);
  database.exec(
    `UPDATE messages SET parent_id = (
       SELECT id FROM messages AS earlier WHERE earlier.chat_id = messages.chat_id AND earlier.rowid < messages.rowid
       ORDER BY earlier.rowid DESC LIMIT 1)
     WHERE id IN (${ORPHANS})`,
  );
}

/** Does to a row that refers to a lost one what deleting that one would have done. */
function dropDangling(database: Database): void {
  const check = database.prepare<[], { table: string; row: number; column: string; action: string }>(
    `SELECT dangling."table", dangling.rowid AS row, link."from" AS "column", link.on_delete AS action
     FROM pragma_foreign_key_check AS dangling
     JOIN pragma_foreign_key_list(dangling."table") AS link ON link.id = dangling.fkid`,
  );
  for (let found = check.all(); found.length > 0; found = check.all()) {
    for (const { table, row, column, action } of found) {
      const change =
        action === 'SET NULL' ? `UPDATE "${table}" SET "${column}" = NULL` : `DELETE FROM "${table}"`;
      database.prepare(`${change} WHERE rowid = ?`).run(row);
    }
  }
}

/** A picture that has lost its link would be erased as unused, though its message still names it. */
function relinkPictures(database: Database): void {
  const messages = database.prepare<[], { id: string; parts: string }>(
    `SELECT id, parts FROM messages WHERE instr(parts, '"image"')`,
  );
  for (const { id, parts } of messages.all()) linkPictures(database, id, parseParts(parts));
}

function tally(ids: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const id of ids) counts.set(id, (counts.get(id) ?? 0) + 1);
  return counts;
}
