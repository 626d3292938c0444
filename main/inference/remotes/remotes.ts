import type { NewRemote, RemoteEngine, RemoteModel } from '../../../contract/remotes.ts';
import { resolveSettings, type SettingsPatch } from '../../../contract/settings.ts';
import { readKey, removeKey, saveRemoteKey } from '../../store/keys/keys.ts';
import { inTransaction, type Database } from '../../store/sqlite/database.ts';
import * as store from '../../store/tables/remotes.ts';
import * as trash from '../../store/tables/trash.ts';
import { messageOf } from '../../support/errors.ts';
import { Polled } from '../../support/polled.ts';
import { parseAddress, type Address } from './address.ts';
import { DIALECTS } from './dialects.ts';
import { listModels } from './listing.ts';
import { mapSettings } from './settings.ts';

/** The user's remote engines. Every call reads afresh, since other processes write too. */
export class Remotes {
  readonly list: Polled<RemoteEngine[]>;
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    this.list = new Polled(() => store.listRemotes(database).map(withoutKey));
  }

  models(): RemoteModel[] {
    return store.listRemotes(this.#database).flatMap(({ models }) => models);
  }

  find(name: string): RemoteModel | undefined {
    return this.models().find((model) => sameName(model.name, name));
  }

  /** The settings that would have an effect, but that this model's engine cannot be sent. */
  unsent(name: string, settings: SettingsPatch): string[] {
    const model = this.find(name);
    const remote = model && this.#named(model.engine);
    if (!remote) return [];
    return mapSettings(resolveSettings(settings), DIALECTS[remote.kind].settings, model.contextLength)
      .unsupported;
  }

  /** With its key: for making requests, and nothing else. */
  async server(name: string): Promise<store.RemoteRecord> {
    return this.#withKey(this.#get(name));
  }

  /** Adding the same address under the same name again changes its key or kind, and takes it out of the Trash. */
  async add(input: NewRemote, signal?: AbortSignal): Promise<RemoteEngine> {
    const address = parseAddress(input);
    const { kind, models } = await listModels(address, signal);
    const namesake = this.#named(address.name) ?? this.#reclaim(address);
    if (namesake && namesake.url !== address.url) {
      throw new Error(`${namesake.url} is already called ${namesake.name}. Give this one another name.`);
    }
    // Its models' presets go by their names, so a name that is typed in another case changes none.
    const name = namesake?.name ?? address.name;
    const key = address.key === null ? null : saveRemoteKey(this.#database, address.key);
    const remote = {
      name,
      url: address.url,
      key,
      kind: input.kind ?? kind,
      models: modelsOf(name, models),
      problem: null,
    };
    store.saveRemote(this.#database, remote);
    if (namesake?.key) removeKey(this.#database, namesake.key);
    this.list.refresh();
    return withoutKey(remote);
  }

  /** An engine that does not answer keeps its models, and says what is wrong. */
  async refresh(signal?: AbortSignal): Promise<void> {
    const ask = async (remote: store.RemoteRecord): Promise<void> => {
      const listing = await this.#withKey(remote)
        .then((server) => listModels(server, signal))
        .then(
          ({ models }) => ({ models, problem: null }),
          (error: unknown) => ({ problem: messageOf(error) }),
        );
      if (signal?.aborted) return;
      store.saveListing(this.#database, { ...remote, ...listing });
      this.list.refresh();
    };
    await Promise.all(store.listRemotes(this.#database).map(ask));
  }

  /** Moves an engine to the Trash, with its key and its models' presets, and returns its id there. */
  remove(given: string): string {
    const database = this.#database;
    const id = inTransaction(database, () => {
      const { name, url } = this.#get(given);
      const row = trash.takeRow(database, 'remote', name);
      const settings = trash.takeSettings(database, (model) => model.endsWith(`@${name}`));
      return trash.insertEntry(database, { kind: 'remote', name, detail: url, bytes: 0 }, { row, settings });
    });
    this.list.refresh();
    return id;
  }

  /** Takes an engine out of the Trash, and returns the name that it has now. */
  restore(id: string): string {
    const database = this.#database;
    const restored = inTransaction(database, () => {
      const entry = trash.takeEntry(database, 'remote', id);
      const taken = store.listRemotes(database).map((other) => other.name);
      const name = trash.untakenName(entry.name, taken);
      trash.putRow(database, 'remote', { ...entry.row, name });
      const remote = this.#get(name);
      store.saveListing(database, { ...remote, models: modelsOf(name, remote.models) });
      trash.putSettings(database, entry.settings, (model) => nameOn(name, model));
      return name;
    });
    this.list.refresh();
    return restored;
  }

  #named(name: string): store.RemoteRecord | undefined {
    return store.listRemotes(this.#database).find((other) => sameName(other.name, name));
  }

  #get(name: string): store.RemoteRecord {
    const remote = this.#named(name);
    if (remote) return remote;
    const names = store.listRemotes(this.#database).map((other) => other.name);
    throw new Error(`There is no remote engine called "${name}". There are ${names.join(', ') || 'none'}.`);
  }

  /** A row has only the name that its key is kept under. */
  async #withKey(remote: store.RemoteRecord): Promise<store.RemoteRecord> {
    const key =
      remote.key === null ? null : await readKey(this.#database, remote.key, { owner: remote.name });
    return { ...remote, key };
  }

  #reclaim({ name, url }: Address): store.RemoteRecord | undefined {
    const entries = trash.listEntries(this.#database, 'remote');
    const entry = entries.find((other) => sameName(other.name, name) && other.detail === url);
    return entry && this.#named(this.restore(entry.id));
  }
}

/** What `MODEL@ENGINE` is called once its engine has this name. */
function nameOn(engine: string, model: string): string {
  return `${model.slice(0, model.lastIndexOf('@'))}@${engine}`;
}

function modelsOf(engine: string, models: RemoteModel[]): RemoteModel[] {
  return models.map((model) => ({ ...model, engine, name: nameOn(engine, model.name) }));
}

function withoutKey({ name, url, kind, key, models, problem }: store.RemoteRecord): RemoteEngine {
  return { name, url, kind, hasKey: key !== null, models, problem };
}

function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}
