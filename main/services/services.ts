import { Activity } from '../activity/activity.ts';
import type { LogOptions } from '../activity/log.ts';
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
import { closeModelServices, openModelServices, type ModelServices } from './models.ts';

/** Everything that a front end calls. */
export interface Services extends ModelServices {
  paths: DataPaths;
  store: Store;
  database: Database;
  activity: Activity;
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
  const models = openModelServices(paths, database, activity);
  const { inference, presets } = models;
  const shared = { database, inference, log: activity.log, lockFolder: paths.locks, presets };
  const chats = new Chats(shared);
  const attachments = new Attachments(shared);
  const chatFiles = new ChatFiles(database, chats);
  const canvases = new Canvases(shared);
  const traces = new Traces({ database, activity, chats });
  const comparisons = new Comparisons({ ...shared, chats });
  const trash = new Trash({ ...models, ...shared, promptCache: paths.promptCache, chats, canvases });
  followOtherWriters(database, () => {
    models.preferences.current.refresh();
    chats.reread();
    canvases.reread();
  });

  const upkeep = database.memory ? undefined : new Upkeep(store, activity.log);

  const shutDown = async (): Promise<void> => {
    // Chats and canvases are saved first, so that nothing is lost if the engine is slow to leave.
    chats.close();
    canvases.close();
    attachments.close();
    await Promise.all([chatFiles.cancel(), traces.close(), trash.close(), closeModelServices(models)]);
    await upkeep?.close();
    store.close();
  };
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= shutDown());

  const workspace = { chats, attachments, chatFiles, canvases, traces, comparisons, trash };
  return { paths, store, database, activity, ...models, ...workspace, close };
}
