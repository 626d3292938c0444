import { realpath } from 'node:fs/promises';
import { basename, resolve, sep } from 'node:path';
import type { Disk, ModelFolder } from '../../../contract/model-folders.ts';
import { inTransaction, type Database } from '../../store/sqlite/database.ts';
import * as store from '../../store/tables/found-models.ts';
import { listFolders, listHidden } from '../../store/tables/model-folders.ts';
import { listModels } from '../../store/tables/models.ts';
import { privateFolder } from '../ownership.ts';
import { hiddenReason } from '../removal.ts';
import { examine, sight, type Examined, type Sighting } from './examine.ts';
import { otherAppsRoots, type Root } from './roots.ts';
import { search } from './search.ts';
import { Walk } from './walk.ts';

/** A long first scan shows its models in batches of this many. */
const BATCH = 50;

export interface ScanOptions {
  database: Database;
  /** Gesso's own models folder. */
  folder: string;
  signal: AbortSignal;
  onChange: () => void;
}

interface Survey extends Root {
  sightings: Sighting[];
  leftOut: string[];
  closed: Walk['closed'];
}

/** Brings the found models up to date with the disk. It reads a header only if its file is new or has changed. */
export async function scan(options: ScanOptions): Promise<Omit<Disk, 'scanning'>> {
  const { database } = options;
  const added = listFolders(database).map((path): Root => ({ path, foundIn: 'folder' }));
  const surveys: Survey[] = [];
  for (const root of [...(await otherAppsRoots()), ...added]) surveys.push(await survey(root, options));

  const known = new Map(store.listFound(database).map((file) => [file.location, file]));
  const hidden = listHidden(database);
  const distinct = await withoutDuplicates(surveys, known, hidden, options);
  const kept = distinct.filter((sighting) => !hidden.has(store.identityOf(sighting)));

  const sighted = new Set(kept.map(({ location }) => location));
  const roots = surveys.map(({ path }) => path);
  const coverage = { roots, closed: surveys.flatMap(({ closed }) => [...closed]), hidden };
  for (const file of known.values()) if (!sighted.has(file.location)) recordAbsence(database, file, coverage);
  await record(kept, known, options);

  const files = new Map(store.listFound(database).map((file) => [file.location, file]));
  const listed = new Set(kept);
  const folders = surveys.map(({ path, foundIn, sightings, leftOut, closed }): ModelFolder => {
    const own = sightings
      .filter((sighting) => listed.has(sighting))
      .flatMap(({ location }) => files.get(location) ?? []);
    const refusals = own.flatMap(({ name, problem }) => (name === null ? (problem ?? []) : []));
    const models = own.length - refusals.length;
    return { path, foundIn, models, problems: [...closed.values()], leftOut: [...leftOut, ...refusals] };
  });
  return { folders, hidden: distinct.length - kept.length };
}

async function survey(root: Root, { folder, signal }: ScanOptions): Promise<Survey> {
  const walk = new Walk(root.path, privateFolder(folder), signal);
  const { candidates, leftOut } = await search(root, walk);
  const sightings: Sighting[] = [];
  for (const candidate of candidates) sightings.push(await sight(candidate));
  signal.throwIfAborted();
  return { ...root, sightings, leftOut, closed: walk.closed };
}

/**
 * Keeps one of the paths that lead to the same file. A path that is listed already wins, so that no model changes its
 * name. Next comes a hidden path, so that a hidden model does not come back under another name.
 */
async function withoutDuplicates(
  surveys: Survey[],
  known: Map<string, store.FoundRecord>,
  hidden: Set<string>,
  { database, folder }: ScanOptions,
): Promise<Sighting[]> {
  const paths = listModels(database).map(({ path }) => resolve(folder, path));
  const weights = new Set(await Promise.all(paths.map((path) => realpath(path).catch(() => path))));
  const tags = new Set<string>();
  const rankOf = (sighting: Sighting): number =>
    known.get(sighting.location)?.presence === 'here' ? 2 : Number(hidden.has(store.identityOf(sighting)));
  return surveys
    .flatMap(({ sightings }) => sightings)
    .sort((one, other) => rankOf(other) - rankOf(one))
    .filter(({ realPath, name, foundIn }) => {
      // Each of Ollama's tags is a model, since its clients ask for it by name. A link to its weights adds nothing.
      const tag = JSON.stringify([realPath, name]);
      if (foundIn === 'ollama' ? tags.has(tag) : weights.has(realPath)) return false;
      tags.add(tag);
      weights.add(realPath);
      return true;
    });
}

async function record(
  sightings: Sighting[],
  known: Map<string, store.FoundRecord>,
  { database, signal, onChange }: ScanOptions,
): Promise<void> {
  const changed = sightings.filter(({ location, stamp }) => known.get(location)?.stamp !== stamp);
  const unchanged = sightings.filter(({ location, stamp }) => known.get(location)?.stamp === stamp);
  const back = unchanged.filter(({ location }) => known.get(location)?.presence !== 'here');
  if (back.length > 0) {
    inTransaction(database, () => {
      for (const { location } of back) store.setPresence(database, location, 'here', null);
    });
  }
  for (let start = 0; start < changed.length; start += BATCH) {
    const batch: Examined[] = [];
    for (const sighting of changed.slice(start, start + BATCH)) {
      batch.push(await examine(sighting));
      signal.throwIfAborted();
    }
    save(database, batch);
    onChange();
  }
}

/** Under the write lock, so that two processes give one file one name. A model that has moved keeps its own. */
function save(database: Database, batch: Examined[]): void {
  inTransaction(database, () => {
    const known = store.listFound(database);
    const taken = store.takenNames(database);
    const hidden = listHidden(database);
    const lost = new Set(
      known.filter((file) => file.presence === 'gone' && !hidden.has(store.identityOf(file))),
    );
    for (const { file, chooseName } of batch) {
      const same = known.find(({ location }) => location === file.location);
      const moved = same ? undefined : lost.values().find((other) => isSameModel(other, file));
      const earlier = same ?? moved;
      if (earlier) lost.delete(earlier);
      if (moved) store.deleteFound(database, moved.location);
      const name = earlier?.name ?? chooseName?.(taken) ?? null;
      if (name !== null) taken.add(name);
      store.saveFound(database, name, file);
    }
  });
}

function isSameModel(lost: store.FoundRecord, found: store.FoundFile): boolean {
  // Ollama's tags share their files, so there the model's and the tag's names must match.
  const ending = ({ location, foundIn }: typeof lost | typeof found): string =>
    foundIn === 'ollama' ? location.split(sep).slice(-2).join(sep) : basename(location);
  if (ending(lost) === ending(found)) return lost.bytes === found.bytes;
  return lost.realPath === found.realPath && lost.foundIn !== 'ollama' && found.foundIn !== 'ollama';
}

interface Coverage {
  roots: string[];
  /** The folders that could not be read, each with why. */
  closed: [folder: string, reason: string][];
  hidden: Set<string>;
}

/** Records why a file that was once found is not listed now. A file that was no model is forgotten. */
function recordAbsence(database: Database, file: store.FoundRecord, coverage: Coverage): void {
  const [, closure] = coverage.closed.find(([folder]) => isWithin(file.location, folder)) ?? [];
  if (file.name === null && !closure) {
    store.deleteFound(database, file.location);
    return;
  }
  const isHidden = coverage.hidden.has(store.identityOf(file));
  // A model that had already gone must not be listed again just because its drive is unplugged.
  const presence = closure && file.presence !== 'gone' ? 'away' : 'gone';
  const reason = isHidden ? hiddenReason(file) : (closure ?? goneReason(file, coverage));
  if (file.presence !== presence || file.problem !== reason)
    store.setPresence(database, file.location, presence, reason);
}

function goneReason({ location, path }: store.FoundRecord, { roots }: Coverage): string {
  const isSearched = roots.some((root) => isWithin(location, root));
  return `${path} ${isSearched ? 'has been moved or deleted' : 'is in a folder that is no longer searched'}.`;
}

function isWithin(path: string, folder: string): boolean {
  return path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}
