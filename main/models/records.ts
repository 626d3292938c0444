import { realpathSync, statSync } from 'node:fs';
import { join, posix, relative, sep } from 'node:path';
import { visionOf, type Model } from '../../contract/models.ts';
import type { Database } from '../store/sqlite/database.ts';
import * as found from '../store/tables/found-models.ts';
import { listModelLoads } from '../store/tables/model-load.ts';
import {
  listModels,
  renewModel,
  saveModel,
  type ModelRecord,
  type StoredModel,
} from '../store/tables/models.ts';
import { checkGguf } from '../gguf/check.ts';
import { projectorsBeside } from '../gguf/projectors-beside.ts';
import { DownloadedCompanions } from './downloaded-companions.ts';
import { isOwnDownload, ownedFiles, realPathOf } from './ownership.ts';
import { parseHubReference, type HubReference } from './reference.ts';
import { Removal } from './removal.ts';
import { partsOf, stemOf } from '../gguf/split.ts';

function sizeOf(path: string): number | null {
  try {
    return statSync(path).size;
  } catch {
    return null;
  }
}

/** Cheap enough to ask at every listing; the engine checks the file in full before it loads. */
function problemOf({ path, bytes, managed, source }: ModelRecord): string | null {
  const parts = partsOf(path);
  const cure = source
    ? `Download it again from ${source}.`
    : 'Put it back, or remove the model from the library.';
  const missing = parts.find((part) => sizeOf(part) === null);
  if (missing) return `${missing} has been moved or deleted. ${cure}`;
  // A user's own file may be replaced by a newer one at any time.
  const changed = managed && parts.reduce((sum, part) => sum + (sizeOf(part) ?? 0), 0) !== bytes;
  return changed ? `${path} has changed since Gesso saved it. ${cure}` : null;
}

function sameText(one: string | null, other: string | null): boolean {
  return one?.toLowerCase() === other?.toLowerCase();
}

function cameFrom({ source, path }: Model, { repo, revision, selector }: HubReference): boolean {
  const origin = source === null ? null : parseHubReference(source);
  if (!origin || !sameText(origin.repo, repo) || origin.revision !== revision) return false;
  if (selector === null || sameText(origin.selector, selector)) return true;
  return stemOf(path.replaceAll(sep, posix.sep)).endsWith(posix.sep + stemOf(selector));
}

/** The library's models: the database's records, checked against the disk. Nothing here downloads a model. */
export class ModelRecords {
  /** Where Gesso keeps the files that it owns. */
  readonly folder: string;
  readonly companions: DownloadedCompanions;
  readonly removal: Removal;
  readonly #database: Database;

  constructor(database: Database, folder: string) {
    this.#database = database;
    this.folder = folder;
    this.companions = new DownloadedCompanions(folder);
    this.removal = new Removal(database, folder, this.companions);
  }

  /** The added models, newest first. Then the found models, unchecked since the last scan, as there may be hundreds. */
  list(): Model[] {
    return this.#withLoads([...this.#own(), ...found.listFoundModels(this.#database)]);
  }

  /** A found model's name may end in `:latest`, which Ollama's clients add. */
  named(name: string): Model | undefined {
    const own = this.#own((model) => sameText(model.name, name));
    const others = found.listFoundModels(this.#database, name.replace(/:latest$/i, '')).map((model) => ({
      ...model,
      problem: model.problem ?? problemOf({ ...model, source: null }),
    }));
    return this.#withLoads([...own, ...others])[0];
  }

  usableFrom(reference: HubReference): Model | undefined {
    return this.list().find((model) => model.problem === null && cameFrom(model, reference));
  }

  /**
   * Checks a GGUF and records it. A file that is already known, even through a link, keeps its one entry. One that
   * is in the Trash comes out of it.
   */
  async add(givenPath: string, origin: Pick<Model, 'managed' | 'source'>): Promise<Model> {
    const summary = await checkGguf(givenPath);
    const { chooseName, factsOf } = await import('./naming.ts');
    const realPath = realpathSync(summary.path);
    this.removal.reclaim(realPath, origin.managed);
    const known = this.#stored().find((model) => realPathOf(model.path) === realPath);
    const scanned = found
      .listFound(this.#database)
      .find((file) => file.realPath === realPath && file.problem === null);
    const listed = scanned?.name && !known && !origin.managed && this.named(scanned.name);
    if (listed) return listed;

    const { path, managed, source } = known && !origin.managed ? known : { ...origin, path: summary.path };
    const record = { managed, source, ...factsOf(summary) };
    const storedPath = managed ? relative(this.folder, path) : path;
    const name = saveModel(this.#database, { ...record, path: storedPath }, (taken) =>
      chooseName(summary, taken),
    );
    if (origin.managed) renewModel(this.#database, name);
    const [added = { name, path, ...record, problem: null, vision: false }] = this.#own(
      (model) => model.name === name,
    );
    return added;
  }

  /** The files that a download may replace: those that Gesso wrote, for a model that is listed or in the Trash. */
  ownFiles(): Set<string> {
    const listed = this.#own().flatMap(ownedFiles);
    return new Set([...listed, ...this.removal.files()]);
  }

  #stored(): StoredModel[] {
    return listModels(this.#database).map((stored) =>
      stored.managed ? { ...stored, path: join(this.folder, stored.path) } : stored,
    );
  }

  #own(wanted: (record: ModelRecord) => boolean = () => true): Model[] {
    return this.#stored()
      .filter(wanted)
      .map(({ addedAt, ...stored }) => {
        const isDownload = stored.managed && stored.source !== null;
        const managed = isDownload ? isOwnDownload({ ...stored, addedAt }, this.folder) : stored.managed;
        const record = { ...stored, managed };
        return { ...record, problem: problemOf(record), ...visionOf(projectorsBeside(record.path).fitting) };
      });
  }

  #withLoads(models: Model[]): Model[] {
    const loads = listModelLoads(this.#database);
    return models.map((model) => (loads.has(model.name) ? { ...model, load: loads.get(model.name) } : model));
  }
}
