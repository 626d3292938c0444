import { existsSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import type { Model } from '../../contract/models.ts';
import { filesAt, pathsOf } from '../gguf/model-files.ts';
import { ggufsNear } from '../gguf/on-disk.ts';
import { partsOf } from '../gguf/split.ts';
import { inTransaction, type Database } from '../store/sqlite/database.ts';
import * as found from '../store/tables/found-models.ts';
import { deleteHidden, saveHidden } from '../store/tables/model-folders.ts';
import { listModelLoads } from '../store/tables/model-load.ts';
import { listModels } from '../store/tables/models.ts';
import { readPreferences } from '../store/tables/preferences.ts';
import { listPresetLoads } from '../store/tables/presets.ts';
import * as store from '../store/tables/trash.ts';
import { messageOf } from '../support/errors.ts';
import type { DownloadedCompanions } from './downloaded-companions.ts';
import { ownedFiles, realPathOf, stampOf } from './ownership.ts';

/** The model that is going, and so no longer counts as using a file: a listed one by name, or one in the Trash by id. */
interface Leaving {
  name?: string;
  id?: string;
}

export function hiddenReason({ path }: Pick<found.FoundRecord, 'path'>): string {
  return `${path} is hidden. Show it again under Folders on the Models screen, or with \`gesso models unhide\`.`;
}

/**
 * Takes models out of the library, for good or into the Trash, and back. A model in the Trash keeps its files where they
 * are. They are deleted synchronously, under the write lock, so that no process can restore or add them meanwhile.
 */
export class Removal {
  readonly #database: Database;
  readonly #folder: string;
  readonly #companions: DownloadedCompanions;

  constructor(database: Database, modelsFolder: string, companions: DownloadedCompanions) {
    this.#database = database;
    this.#folder = modelsFolder;
    this.#companions = companions;
  }

  /** The files go before anything is written: the disk may be full, and one that cannot be deleted is still listed. */
  remove(model: Model): void {
    const leaving = { name: model.name };
    this.#deleteFiles(model.name, this.#unused(ownedFiles(model), leaving));
    this.#deleteCompanions(model.name, this.#companionsOf(model), leaving);
    inTransaction(this.#database, () => this.#unlist(model));
  }

  /** Returns the id of the model's entry in the Trash. */
  trash(model: Model): string {
    const { name, path, source } = model;
    const files = ownedFiles(model).map((part) => ({
      path: relative(this.#folder, part),
      stamp: stampOf(part),
    }));
    // A companion that several models share is counted once, with the last of them to come here.
    const companionBytes = this.#unused(this.#companionsOf(model), { name })
      .flatMap((companion) => partsOf(companion))
      .reduce((sum, part) => sum + statSync(part).size, 0);
    const bytes = (files.some(({ stamp }) => stamp !== null) ? model.bytes : 0) + companionBytes;
    const item = { kind: 'model', name, detail: source ?? path, bytes } as const;
    return inTransaction(this.#database, () =>
      store.insertEntry(this.#database, item, { ...this.#unlist(model), files }),
    );
  }

  /** Returns the model's name, which is a new one if another model has taken its own. */
  restore(id: string): string {
    const database = this.#database;
    return inTransaction(database, () => {
      const { row, hidden, settings, ...entry } = store.takeEntry(database, 'model', id);
      // A found model has kept its name, and its record.
      const name = row ? store.untakenName(entry.name, found.takenNames(database)) : entry.name;
      const file = this.#foundFile(name);
      if (row) store.putRow(database, 'model', { ...row, name });
      if (hidden !== undefined) deleteHidden(database, hidden);
      if (hidden !== undefined && file) found.setPresence(database, file.location, 'here', null);
      store.putSettings(database, settings, () => name);
      return name;
    });
  }

  /**
   * Restores the model that has this file, if it is in the Trash, so that erasing that entry cannot take the file from
   * the model that is being added. A file that the user has put in the place of Gesso's is not the same model.
   */
  reclaim(realPath: string, isWrittenByGesso: boolean): void {
    const entry = this.#entries().find(({ row }) => row && realPathOf(this.#pathIn(row)) === realPath);
    if (entry && (isWrittenByGesso || this.#untouched(entry).length === entry.files?.length))
      this.restore(entry.id);
  }

  /** Deletes the files that are as they were when the model was removed, and that no model uses. Returns the others. */
  erase(id: string): string[] {
    return inTransaction(this.#database, () => {
      const entry = this.#entries().find((other) => other.id === id);
      if (entry) this.#deleteFiles(entry.name, this.#unused(this.#untouched(entry), { id }));
      if (entry?.row) {
        const companions = this.#companionsOf({
          path: this.#pathIn(entry.row),
          load: entry.settings.loads[0]?.[1],
        });
        this.#deleteCompanions(entry.name, companions, { id });
      }
      store.deleteEntry(this.#database, id);
      if (!entry?.files?.length) return [];
      // Whatever another app puts at that path later is another model.
      if (entry.hidden !== undefined) deleteHidden(this.#database, entry.hidden);
      return entry.files.map(({ path }) => join(this.#folder, path)).filter(realPathOf);
    });
  }

  /** Deletes a companion that has just arrived, if the model that it was for has gone meanwhile and no other uses it. */
  dropIfUnused(companion: string): void {
    inTransaction(this.#database, () => {
      this.#deleteCompanions(companion, [companion], {});
    });
  }

  /** The files that Gesso holds for models in the Trash. */
  files(): string[] {
    return this.#entries().flatMap((entry) => this.#untouched(entry));
  }

  #entries(): store.Entry[] {
    return store.listEntries(this.#database, 'model');
  }

  #untouched({ files = [] }: store.Entry): string[] {
    return files.flatMap(({ path, stamp }) => {
      const file = join(this.#folder, path);
      return stampOf(file) === stamp ? [file] : [];
    });
  }

  /** The paths that no listed model uses and no setting names, directly or through a link. */
  #unused(paths: string[], leaving: Leaving): string[] {
    if (paths.length === 0) return [];
    const used = [...listModels(this.#database), ...found.listFoundModels(this.#database)]
      .filter(({ name }) => name !== leaving.name)
      .flatMap(({ path }) => pathsOf(filesAt(resolve(this.#folder, path))))
      .concat(this.#namedDraftFiles(leaving))
      .map(realPathOf);
    return paths.filter((path) => !existsSync(path) || !used.includes(realPathOf(path)));
  }

  /** What any load options name as their draft model. Those in the Trash count, since they may be restored. */
  #namedDraftFiles(leaving: Leaving): string[] {
    const database = this.#database;
    const listed = [...listModelLoads(database)].filter(([name]) => name !== leaving.name);
    const trashed = this.#entries().flatMap(({ id, settings }) => (id === leaving.id ? [] : settings.loads));
    const ofModels = [...listed, ...trashed].map(([, options]) => options);
    return [...ofModels, ...listPresetLoads(database), readPreferences(database).load].flatMap(
      ({ draftModel }) => (draftModel === undefined ? [] : partsOf(draftModel)),
    );
  }

  /** The downloaded companions that may go with a model. None goes with a found one, which is only hidden. */
  #companionsOf({ path, load, foundIn }: Pick<Model, 'path' | 'load' | 'foundIn'>): string[] {
    if (foundIn) return [];
    const named = load?.draftModel === undefined ? [] : [partsOf(resolve(load.draftModel))[0]];
    return this.#companions.among([...new Set([...ggufsNear(path), ...named])]);
  }

  /** A downloaded companion goes with the last model that uses it. One in the Trash counts, since it may be restored. */
  #deleteCompanions(name: string, companions: string[], leaving: Leaving): void {
    for (const companion of this.#unused(companions, leaving)) {
      const isAwaited = this.#entries().some(
        ({ id, row }) => id !== leaving.id && row && pathsOf(filesAt(this.#pathIn(row))).includes(companion),
      );
      if (isAwaited) continue;
      this.#deleteFiles(name, partsOf(companion));
      this.#companions.forget(companion);
    }
  }

  #pathIn(row: NonNullable<store.Entry['row']>): string {
    return resolve(this.#folder, String(row.path));
  }

  #foundFile(name: string): found.FoundRecord | undefined {
    return found.listFound(this.#database).find((file) => file.name === name);
  }

  /** A file that stays is hidden from scans. A found model keeps its record and settings, for when it is shown again. */
  #unlist({ name, path, foundIn }: Model): store.TrashRecord {
    const database = this.#database;
    const isLeaving = (model: string): boolean => model === name;
    if (!foundIn) {
      const hidden = realPathOf(path) ?? undefined;
      if (hidden !== undefined) saveHidden(database, hidden);
      return {
        row: store.takeRow(database, 'model', name),
        hidden,
        settings: store.takeSettings(database, isLeaving),
      };
    }
    const file = this.#foundFile(name);
    const settings = store.takeChosen(database, isLeaving);
    if (!file || file.presence === 'gone') return { settings };
    const hidden = found.identityOf(file);
    saveHidden(database, hidden);
    found.setPresence(database, file.location, 'gone', hiddenReason(file));
    return { hidden, settings };
  }

  #deleteFiles(name: string, paths: string[]): void {
    try {
      for (const path of paths) {
        rmSync(path, { force: true });
        this.#deleteEmptyFolders(path);
      }
    } catch (error) {
      const message = `${name} could not be deleted (${messageOf(error)}). Close whatever uses it, and try again.`;
      throw new Error(message, { cause: error });
    }
  }

  #deleteEmptyFolders(path: string): void {
    try {
      for (let folder = dirname(path); folder.startsWith(this.#folder + sep); folder = dirname(folder))
        rmdirSync(folder);
    } catch {
      // This folder holds something else, and so do those above it.
    }
  }
}
