import type { Family } from '../../contract/canvas.ts';
import { Activity } from '../activity/activity.ts';
import type { LogOptions } from '../activity/log.ts';
import { thinksByDefault } from '../engine/chat-template/chat-template.ts';
import { Engine } from '../engine/supervisor/engine.ts';
import { Planner } from '../engine/supervisor/planner.ts';
import { filesOf } from '../gguf/model-files.ts';
import type { ModelChoice } from '../inference/generation.ts';
import { Inference } from '../inference/inference.ts';
import { RemoteBackend } from '../inference/remotes/remote-backend.ts';
import { Remotes } from '../inference/remotes/remotes.ts';
import { Adapters } from '../models/adapters/adapters.ts';
import { recommendedFor } from '../models/catalogue.ts';
import { Hub } from '../models/hub/hub.ts';
import { ModelLibrary } from '../models/library/library.ts';
import { Transfers } from '../models/library/transfers.ts';
import { UserPreferences } from '../settings/preferences.ts';
import { Presets } from '../settings/presets/presets.ts';
import { dataFolder, prepareDataFolder, type DataPaths } from '../store/data-folder.ts';
import { followOtherWriters } from '../store/other-writers.ts';
import type { Database } from '../store/sqlite/database.ts';
import { startOnStore, type Store } from '../store/store.ts';
import { Upkeep } from '../store/upkeep.ts';
import { Attachments } from '../workspace/attachments/attachments.ts';
import { Canvases } from '../workspace/canvases/canvases.ts';
import { Chats } from '../workspace/chats/chats.ts';
import { Comparisons } from '../workspace/comparisons.ts';
import { ChatFiles } from '../workspace/exchange/chat-files.ts';
import { Traces } from '../workspace/traces/traces.ts';
import { Trash } from '../workspace/trash.ts';

/** Everything that a front end calls. */
export interface Services {
  paths: DataPaths;
  store: Store;
  database: Database;
  activity: Activity;
  preferences: UserPreferences;
  library: ModelLibrary;
  adapters: Adapters;
  transfers: Transfers;
  hub: Hub;
  remotes: Remotes;
  /** The local models' processes. Requests go through `inference`. */
  engine: Engine;
  inference: Inference;
  planner: Planner;
  presets: Presets;
  /** A remote model, or a library model with the preferred load options. Throws if it is unknown or unusable. */
  chooseModel: (name: string) => ModelChoice;
  /** Removes a model for good, without the Trash, so that its space is free at once. */
  removeModel: (name: string) => Promise<void>;
  chats: Chats;
  attachments: Attachments;
  chatFiles: ChatFiles;
  canvases: Canvases;
  traces: Traces;
  comparisons: Comparisons;
  trash: Trash;
  /** Saves the replies and runs in progress and stops the engine. Safe to call twice. */
  close: () => Promise<void>;
}

interface ServiceOptions {
  home?: string;
  echo?: LogOptions['echo'];
  /** Works on a copy of the database, for when the disk is too full to open the file. Nothing is saved. */
  inMemory?: boolean;
}

/** Opens the data folder. It is quick: the engine starts only when something needs it. */
export function openServices({ home = dataFolder(), echo, inMemory }: ServiceOptions = {}): Services {
  const paths = prepareDataFolder(home);
  const activity = new Activity({ file: paths.log, echo });
  return startOnStore(paths.database, { log: activity.log, inMemory }, (store) =>
    assemble(paths, activity, store),
  );
}

function assemble(paths: DataPaths, activity: Activity, store: Store): Services {
  const { database } = store;

  // What finds models, settles how they run, and runs them.
  const preferences = new UserPreferences(database);
  const library: ModelLibrary = new ModelLibrary({
    database,
    folder: paths.models,
    unload: (name) => engine.unload(name),
  });
  const adapters = new Adapters(paths.adapters);
  const transfers = new Transfers(library);
  const remotes = new Remotes(database);
  const surroundings = {
    activity,
    cacheFolder: paths.promptCache,
    findingsPath: paths.findings,
    headerFolder: paths.headers,
    locate: (reference: string) =>
      library.models.value.find(({ name }) => name === reference)?.path ?? reference,
    asGguf: (adapter: string, model: string) => adapters.asGguf(adapter, model),
  };
  const engine: Engine = new Engine({
    ...surroundings,
    beforeLoad: () => planner.release(),
  });
  const inference = new Inference(engine, new RemoteBackend(remotes, activity));
  const planner = new Planner({ ...surroundings, residency: engine.residency });
  const hub = new Hub({ database, library, planner, loadOptions: () => preferences.current.value.load });

  const chooseModel = (name: string): ModelChoice => {
    const remote = remotes.find(name);
    if (remote) return { kind: 'remote', name: remote.name, remote, options: {} };
    const model = library.get(name);
    return {
      kind: 'local',
      name: model.name,
      files: filesOf(model),
      options: preferences.current.value.load,
    };
  };
  const removeModel = async (name: string): Promise<void> => {
    await library.remove(name);
    preferences.current.refresh();
    presets.list.refresh();
  };
  const familyOf = (name: string): Family =>
    remotes.find(name) ? 'autoregressive' : library.get(name).family;
  const presets = new Presets({
    database,
    recommendedFor: (name) => recommendedFor(library.describe(name).source),
    thinksByDefault,
    chooseModel,
    familyOf,
  });

  const models = {
    preferences,
    library,
    adapters,
    transfers,
    hub,
    remotes,
    engine,
    inference,
    planner,
    presets,
  };

  // The user's works.

  const shared = { database, inference, log: activity.log, lockFolder: paths.locks, presets };
  const chats = new Chats(shared);
  const attachments = new Attachments(shared);
  const chatFiles = new ChatFiles(database, chats);
  const canvases = new Canvases(shared);
  const traces = new Traces({ database, activity, chats });
  const comparisons = new Comparisons({ ...shared, chats });
  const trash = new Trash({ ...models, ...shared, promptCache: paths.promptCache, chats, canvases });
  followOtherWriters(database, () => {
    preferences.current.refresh();
    chats.reread();
    canvases.reread();
  });

  const upkeep = database.memory ? undefined : new Upkeep(store, activity.log);

  const shutDown = async (): Promise<void> => {
    // Chats and canvases are saved first, so that nothing is lost if the engine is slow to leave.
    chats.close();
    canvases.close();
    attachments.close();
    const ending = [chatFiles.cancel(), traces.close(), trash.close()];
    library.finder.close();
    await Promise.all([...ending, transfers.close(), engine.close(), planner.close()]);
    await upkeep?.close();
    store.close();
  };
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= shutDown());

  const workspace = { chats, attachments, chatFiles, canvases, traces, comparisons, trash };
  return { paths, store, database, activity, ...models, chooseModel, removeModel, ...workspace, close };
}
