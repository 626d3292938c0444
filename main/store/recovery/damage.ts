import { existsSync, globSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { DataNotice } from '../../../contract/data.ts';
import { PRIVATE_FOLDER, renameFileSync } from '../../support/files.ts';
import { removeDatabase } from '../sqlite/backups.ts';
import { createPrivate, damagedFolder, filesOf, publish, timestamp, writeDurably } from '../sqlite/files.ts';
import { rebuild } from './rebuild.ts';
import { itemize, summarize } from './report.ts';

// What is known of damage is kept in files, since it must outlast the process and cannot go in the database.

/** Beside a database that was set aside, until the user has dismissed the news in the app. */
const UNSEEN = 'unseen';
/** Beside it too: a summary of its recovery, and then a line for each thing that was touched. */
const REPORT = 'report.txt';
/** The new database, from when it is whole until it has taken the old one's place. */
const REBUILT = 'rebuilt.db';
/** How many of a report's lines a notice shows. */
const SHOWN_LINES = 50;

const suspicionOf = (path: string): string => `${path}.suspect`;

/** Whether a query has met damage. The next opening then checks the whole file. */
export function isSuspect(path: string): boolean {
  return existsSync(suspicionOf(path));
}

export function suspect(path: string): void {
  createPrivate(suspicionOf(path));
}

export function acquit(path: string): void {
  rmSync(suspicionOf(path), { force: true });
}

/** Rebuilds a database that no process has open. Nothing of it moves until `replaceDamaged`. */
export function prepareReplacement(path: string): void {
  const draft = `${path}.rebuilding`;
  try {
    const findings = rebuild(path, draft);
    const folder = join(damagedFolder(path), timestamp());
    mkdirSync(dirname(folder), { recursive: true, mode: PRIVATE_FOLDER });
    // It fails if the folder exists, so nothing in it can be overwritten.
    mkdirSync(folder, { mode: PRIVATE_FOLDER });
    const summary = summarize(findings, folder).replaceAll('\n', ' ');
    writeDurably(join(folder, REPORT), [summary, ...itemize(findings), ''].join('\n'));
    publish(draft, join(folder, REBUILT));
  } finally {
    removeDatabase(draft);
  }
}

export function hasReplacement(path: string): boolean {
  return foldersWith(path, REBUILT).length > 0;
}

/**
 * Sets the damaged files aside and puts the rebuilt database in their place, if there is one. A process that dies
 * half way leaves the rest to the next. Returns what to tell the user.
 */
export function replaceDamaged(path: string): DataNotice | undefined {
  const [folder] = foldersWith(path, REBUILT);
  if (folder === undefined) return undefined;
  createPrivate(join(folder, UNSEEN));
  for (const file of filesOf(path).filter(existsSync)) renameFileSync(file, join(folder, basename(file)));
  acquit(path);
  publish(join(folder, REBUILT), path);
  return noticeOf([folder]);
}

/** The recoveries that the user has not dismissed. */
export function readUnseen(path: string): DataNotice | null {
  const folders = foldersWith(path, UNSEEN);
  return folders.length > 0 ? noticeOf(folders) : null;
}

export function markSeen(path: string): void {
  for (const folder of foldersWith(path, UNSEEN)) rmSync(join(folder, UNSEEN), { force: true });
}

/** It names no backup: copied into place now, one would overwrite the file and be mixed with its log. */
export function describeDamage(path: string): string {
  return `The database ${path} is damaged, so nothing more is saved in it. Quit Gesso everywhere and start it again: it will rebuild the database from what can be read and from the newest backup.`;
}

function noticeOf(folders: string[]): DataNotice {
  const reports = folders.map((folder) => {
    const file = join(folder, REPORT);
    const text = existsSync(file)
      ? readFileSync(file, 'utf8')
      : `A damaged database was set aside in ${folder}.`;
    const [summary, ...lines] = text.trimEnd().split('\n');
    const rest =
      lines.length > SHOWN_LINES ? [`The other ${lines.length - SHOWN_LINES} are listed in ${file}.`] : [];
    return { summary, lines: [...lines.slice(0, SHOWN_LINES), ...rest] };
  });
  return {
    kind: 'recovered',
    message: reports.map(({ summary }) => summary).join(' '),
    details: reports.flatMap(({ lines }) => lines),
  };
}

/** Oldest first. */
function foldersWith(path: string, name: string): string[] {
  const cwd = damagedFolder(path);
  return globSync(`*/${name}`, { cwd })
    .sort()
    .map((file) => join(cwd, dirname(file)));
}
