import { existsSync, statSync } from 'node:fs';
import { posix, resolve as resolvePath } from 'node:path';
import { formatNames } from '../../../contract/format.ts';
import { withChange, type LoadChange } from '../../../contract/load-options.ts';
import type { CatalogueEntry, Model } from '../../../contract/models.ts';
import { inTransaction, type Database } from '../../store/sqlite/database.ts';
import { readModelLoad, saveModelLoad } from '../../store/tables/model-load.ts';
import { listEntries } from '../../store/tables/trash.ts';
import { messageOf } from '../../support/errors.ts';
import { thisMachine, type Machine } from '../../support/machine.ts';
import { expandPath, unquote } from '../../support/paths.ts';
import { Polled } from '../../support/polled.ts';
import { unlessAborted } from '../../support/unless-aborted.ts';
import { catalogueFor, entryFor, starters } from '../catalogue.ts';
import { Finder } from '../disk/finder.ts';
import { lackedBy } from '../downloaded-companions.ts';
import { readHubSettings, withSavedToken, type HubSettings } from '../hub/settings.ts';
import { Task, type ResolveOptions } from '../progress.ts';
import { ModelRecords } from '../records.ts';
import { parseHubReference, type HubReference } from '../reference.ts';
import { UnavailableError } from '../room.ts';

interface LibraryOptions {
  database: Database;
  /** Where downloaded and imported models are kept. */
  folder: string;
  machine?: Machine;
  /** By default, what the environment says at the time of each pull. */
  hub?: HubSettings;
  /** Has the engine let go of a model. A mapped file cannot be deleted on Windows, and elsewhere keeps its space. */
  unload?: (name: string) => Promise<void>;
}

/** The user's models, and every way to add one. What only adding needs is loaded late, to keep start-up light. */
export class ModelLibrary {
  readonly models: Polled<Model[]>;
  /** How to reach the hub at this moment. */
  readonly hubSettings: () => HubSettings;
  readonly finder: Finder;
  readonly #database: Database;
  readonly #records: ModelRecords;
  readonly #machine: Machine;
  readonly #unload: LibraryOptions['unload'];

  constructor({ database, folder, machine = thisMachine(), hub, unload }: LibraryOptions) {
    this.#records = new ModelRecords(database, resolvePath(folder));
    this.#machine = machine;
    this.#unload = unload;
    this.hubSettings = () => hub ?? readHubSettings(process.env);
    this.models = new Polled(() => this.#records.list());
    this.#database = database;
    this.finder = new Finder({
      database,
      folder: this.#records.folder,
      onChange: () => {
        this.models.refresh();
      },
    });
  }

  get folder(): string {
    return this.#records.folder;
  }

  catalogue(): CatalogueEntry[] {
    return catalogueFor(this.#machine);
  }

  /** A model, whether or not it can be loaded. */
  describe(name: string): Model {
    const model = this.#records.named(name);
    if (!model) throw this.#unknown(name);
    return model;
  }

  /** A model that is ready to load. */
  get(name: string): Model {
    const model = this.describe(name);
    if (model.problem !== null) throw new Error(`${model.name} cannot be loaded: ${model.problem}`);
    return model;
  }

  /**
   * The model that a library name, a GGUF path, a folder or a hub reference stands for, added first if need be.
   * Null asks for the starter. Whatever is already in the library resolves without the network.
   */
  resolve(reference: string | null, options?: ResolveOptions): Promise<Model> {
    return this.#resolve(reference, new Task(options));
  }

  /** As `resolve`, for somebody who asks for a download: a model that is here already gets the projector and the drafter that it lacks. */
  async pull(reference: string | null, options?: ResolveOptions): Promise<Model> {
    const task = new Task(options);
    const model = await this.#resolve(reference, task);
    const source =
      task.hasBegun || lackedBy(model).length === 0 ? null : parseHubReference(model.source ?? '');
    if (source) {
      task.begin(titleOf(source));
      const { pullCompanions } = await import('../hub/pull.ts');
      const request = { reference: source, task, records: this.#records, machine: this.#machine };
      await pullCompanions(model, request, await withSavedToken(this.hubSettings(), this.#database));
      this.models.refresh();
    }
    return this.#records.named(model.name) ?? model;
  }

  /**
   * Removes a model for good. One that Gesso downloaded or imported is deleted; a file of the user's own is only
   * forgotten, and a found one hidden.
   */
  async remove(name: string): Promise<void> {
    const model = this.describe(name);
    await this.#unload?.(model.name);
    this.#records.removal.remove(model);
    this.models.refresh();
  }

  /** Moves a model to the Trash, and returns its id there. It is unloaded last, so that nothing loads it again. */
  async trash(name: string): Promise<string> {
    const model = this.describe(name);
    const id = this.#records.removal.trash(model);
    this.models.refresh();
    await this.#unload?.(model.name);
    return id;
  }

  /** Takes a model out of the Trash, and returns the name that it has now. */
  restore(id: string): string {
    const name = this.#records.removal.restore(id);
    this.models.refresh();
    return name;
  }

  /** Erases a model that is in the Trash. Returns the files that it left, since they are no longer that model's. */
  erase(id: string): string[] {
    return this.#records.removal.erase(id);
  }

  /** Changes a model's own load options, whether or not its file is there. If they cannot work, nothing is saved. */
  async changeLoad(name: string, change: LoadChange): Promise<void> {
    const model = this.describe(name).name;
    if (change.set?.chatTemplate !== undefined) await checkTemplate(change.set.chatTemplate);
    inTransaction(this.#database, () => {
      saveModelLoad(this.#database, model, withChange(readModelLoad(this.#database, model), change));
    });
    this.models.refresh();
  }

  async #resolve(reference: string | null, task: Task): Promise<Model> {
    task.signal.throwIfAborted();
    const model = await (reference === null ? this.#starter(task) : this.#find(unquote(reference), task));
    this.models.refresh();
    // Its projector arrives after it.
    return task.hasBegun ? (this.#records.named(model.name) ?? model) : model;
  }

  async #find(text: string, task: Task): Promise<Model> {
    if (text === '')
      throw new Error('No model was named. Give a library name, a GGUF path or hf:owner/repo.');
    // Another app may have fetched it, or replaced its file, since the last scan.
    const known = this.#records.named(text);
    if (known ? known.foundIn : !existsSync(expandPath(text)))
      await unlessAborted(this.finder.scan(), task.signal);
    task.signal.throwIfAborted();
    if (this.#records.named(text)) return this.get(text);
    const reference = parseHubReference(text);
    if (reference) return this.#records.usableFrom(reference) ?? this.#pull(reference, task);

    const path = expandPath(text);
    const [, folder = path, selector = null] = (existsSync(path) ? null : /^(.+):(\w+)$/.exec(path)) ?? [];
    if (existsSync(folder) && statSync(folder).isDirectory()) {
      const { addFolder } = await import('./folder.ts');
      return addFolder({
        folder: resolvePath(folder),
        selector,
        records: this.#records,
        machine: this.#machine,
        task,
      });
    }
    if (!existsSync(path) && !/[/\\]|\.gguf$/i.test(text)) throw this.#unknown(text);
    return this.#records.add(path, { managed: false, source: null });
  }

  async #pull(reference: HubReference, task: Task): Promise<Model> {
    task.begin(titleOf(reference));
    const { pullModel } = await import('../hub/pull.ts');
    const request = { reference, task, records: this.#records, machine: this.#machine };
    return pullModel(request, await withSavedToken(this.hubSettings(), this.#database));
  }

  async #starter(task: Task): Promise<Model> {
    const entries = starters(this.#machine);
    const present = entries
      .flatMap(({ reference, formerly = [] }) => [reference, ...formerly])
      .flatMap((reference) => parseHubReference(reference) ?? [])
      .map((reference) => this.#records.usableFrom(reference))
      .find(Boolean);
    if (present) return present;

    let refusal: UnavailableError | undefined;
    for (const reference of entries.flatMap((entry) => parseHubReference(entry.reference) ?? [])) {
      if (refusal) task.note(`${refusal.message} Trying a smaller model instead.`);
      try {
        return await this.#pull(reference, task);
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
        refusal = error;
      }
    }
    throw new Error(`No starter model could be fetched. ${messageOf(refusal)}`, { cause: refusal });
  }

  #unknown(name: string): Error {
    if (listEntries(this.#database, 'model').some((entry) => entry.name === name.toLowerCase()))
      return new Error(
        `The model "${name}" is in the Trash. Restore it there, or with \`gesso trash restore\`.`,
      );
    const names = this.#records.list().map((model) => model.name);
    const held = names.length > 0 ? `It holds ${formatNames(names)}.` : 'It is empty.';
    return new Error(`The library has no model named "${name}". ${held}`);
  }
}

function titleOf({ repo }: HubReference): string {
  return entryFor(repo)?.title ?? posix.basename(repo);
}

/** Ollama's templates are Go's, whose fields begin with a dot. */
const GO_TEMPLATE = /\{\{-?\s*((if|range)\s+)?\.[A-Z]/;

async function checkTemplate(template: string): Promise<void> {
  const { ChatTemplate } = await import('../../engine/chat-template/chat-template.ts');
  try {
    new ChatTemplate({ chatTemplate: null, bosText: '<s>', eosText: '</s>' }, template);
  } catch (error) {
    const cause = GO_TEMPLATE.test(template)
      ? 'this is a Go template, as Ollama writes them, and Gesso takes Jinja'
      : messageOf(error).replace(/\.$/, '');
    throw new Error(`Not saved: ${cause}.`, { cause: error });
  }
}
