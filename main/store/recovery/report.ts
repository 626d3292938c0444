import { dirname } from 'node:path';
import { formatCount } from '../../../contract/format.ts';
import { takenAt } from '../sqlite/backups.ts';
import type { Fate } from './mend.ts';

/** Of a table that the damage touched. */
export interface TableFindings {
  name: string;
  /** For each row from the backup, its name if it has one. */
  fromBackup: (string | null)[];
  missing: number | 'unknown';
  /** How many rows have lost their end. */
  torn: number;
}

export interface Findings {
  state: 'damaged' | 'empty' | 'missing';
  isLogBroken: boolean;
  salvagedRows: number;
  /** How many the new database has, outside the Trash. */
  chats: number;
  tables: TableFindings[];
  fates: Fate[];
  backup: string | undefined;
  /** Backups that are damaged themselves, or were written by a newer Gesso. */
  unusable: string[];
}

type Noun = readonly [one: string, many: string];

/** What users call the rows of each table. */
const NOUNS: Partial<Record<string, Noun>> = {
  chats: ['chat', 'chats'],
  messages: ['message', 'messages'],
  attachments: ['attached file', 'attached files'],
  message_attachments: ['link to an attached file', 'links to attached files'],
  pictures: ['image', 'images'],
  message_pictures: ['link to an image', 'links to images'],
  traces: ['token trace', 'token traces'],
  canvases: ['canvas', 'canvases'],
  runs: ['canvas run', 'canvas runs'],
  frames: ['replay step', 'replay steps'],
  pins: ['pin', 'pins'],
  presets: ['preset', 'presets'],
  models: ['library entry', 'library entries'],
  found_files: ['entry of a found model', 'entries of found models'],
  remotes: ['remote engine', 'remote engines'],
  trash: ['item in the Trash', 'items in the Trash'],
};
const SETTING: Noun = ['setting', 'settings'];

const nounOf = (table: string): Noun => NOUNS[table] ?? SETTING;
const list = (items: Iterable<string>): string => new Intl.ListFormat('en-GB').format(items);
const counted = (count: number, [one, many]: Noun): string =>
  `${count.toLocaleString('en-US')} ${count === 1 ? one : many}`;

/** One paragraph, which goes to the log too, and so holds no title. `folder` is where the old files went. */
export function summarize(findings: Findings, folder: string): string {
  const { state, backup, unusable, salvagedRows, tables } = findings;
  const date = backup && takenAt(backup).toLocaleString('en-GB', { dateStyle: 'long', timeStyle: 'short' });
  const skipped = unusable.length > 0 && `${list(unusable)} could not be used.`;
  const kept = state === 'damaged' && `The damaged file is kept, unchanged, in ${folder}.`;
  const restored = total(tables, ({ fromBackup }) => fromBackup.length);
  const sentences = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' ');

  if (salvagedRows === 0) {
    const cause = `The database was ${state === 'damaged' ? 'damaged, and nothing in it could be read' : state}.`;
    if (!backup)
      return sentences(cause, skipped, 'There is no backup to go back to, so Gesso began a new one.', kept);
    return sentences(
      cause,
      skipped,
      `Gesso went back to the backup of ${date}${restored && `, with ${restored}`}. What was written after that is missing.`,
      kept,
      state === 'missing' &&
        `If you meant to start afresh, quit Gesso and delete ${dirname(backup)} as well.`,
    );
  }

  const whole =
    findings.chats - findings.fates.filter(({ table, isInTrash }) => table === 'chats' && !isInTrash).length;
  const headless = findings.fates.filter(({ head }) => head === 'lost');
  const heads = total(tables, ({ name }) => headless.filter(({ table }) => table === name).length);
  const rows = total(tables, (table) => (table.missing === 'unknown' ? 0 : table.missing));
  const missing = [rows, heads && `the titles and settings of ${heads}`].filter(Boolean).join('; ');
  const torn = total(tables, (table) => table.torn);
  const uncounted = new Set(
    tables.filter((table) => table.missing === 'unknown').map(({ name }) => nounOf(name)[1]),
  );
  const isIncomplete = Boolean(missing || torn) || uncounted.size > 0 || findings.fates.some(hasLoss);
  return sentences(
    `The database was ${state}, and Gesso rebuilt it.`,
    whole > 0 && `${formatCount(whole, 'chat')} came through untouched.`,
    skipped,
    restored && `From the backup of ${date}: ${restored}.`,
    missing && `Missing: ${missing}.`,
    torn && `Cut short: ${torn}.`,
    findings.isLogBroken
      ? 'Its log of recent changes was damaged, so some of the last changes may be missing.'
      : uncounted.size > 0 &&
          `The damage hides whether any ${uncounted.size > 4 ? 'other things' : list(uncounted)} are missing.`,
    isIncomplete ? !backup && 'There was no backup to fill in from.' : 'Nothing is missing.',
    kept,
  );
}

/** A line for each thing that the damage touched, by name, with the losses first. */
export function itemize({ salvagedRows, fates, tables }: Findings): string[] {
  if (salvagedRows === 0) return [];
  const quote = (title: string): string => `“${title.replace(/\s+/g, ' ')}”`;
  const works = fates
    .toSorted((a, b) => Number(hasLoss(b)) - Number(hasLoss(a)))
    .map(
      (fate) =>
        `The ${nounOf(fate.table)[0]} ${quote(fate.title)}${fate.isInTrash ? ', in the Trash' : ''}: ${describeFate(fate)}.`,
    );
  const others = tables.flatMap(({ name, fromBackup }) =>
    fromBackup.flatMap((label) =>
      label === null ? [] : `The ${nounOf(name)[0]} ${quote(label)}: from the backup.`,
    ),
  );
  return [...works, ...others];
}

function hasLoss({ head, entriesLost, entriesTorn }: Fate): boolean {
  return head === 'lost' || entriesLost !== 0 || entriesTorn > 0;
}

function describeFate({ entries, head, entriesFromBackup, entriesLost, entriesTorn }: Fate): string {
  const noun = nounOf(entries);
  return [
    entriesLost !== 0 && `${entriesLost === 'some' ? `some ${noun[1]}` : counted(entriesLost, noun)} missing`,
    entriesTorn > 0 && `${counted(entriesTorn, noun)} cut short`,
    entriesFromBackup > 0 && `${counted(entriesFromBackup, noun)} from the backup`,
    head !== 'file' && `title and settings ${head === 'lost' ? 'missing' : 'from the backup'}`,
  ]
    .filter(Boolean)
    .join(', ');
}

/** Such as "3 messages and 1 preset". Empty if there are none. */
function total(tables: TableFindings[], countOf: (table: TableFindings) => number): string {
  const groups = Map.groupBy(tables, ({ name }) => nounOf(name));
  return list(
    [...groups].flatMap(([noun, group]) => {
      const count = group.reduce((sum, table) => sum + countOf(table), 0);
      return count > 0 ? counted(count, noun) : [];
    }),
  );
}
