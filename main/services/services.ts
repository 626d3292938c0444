import { Activity } from '../activity/activity.ts';
import type { LogOptions } from '../activity/log.ts';
import { closeWorkspaceServices, openWorkspaceServices, type WorkspaceServices } from './workspace.ts';
import { closeModelServices, openModelServices, type ModelServices } from './models.ts';
import { dataFolder, prepareDataFolder, type DataPaths } from '../store/data-folder.ts';
import type { Database } from '../store/sqlite/database.ts';
import { startOnStore, type Store } from '../store/store.ts';
import { Upkeep } from '../store/upkeep.ts';

/** Everything that a front end calls. */
export interface Services extends ModelServices, WorkspaceServices {
  paths: DataPaths;
  store: Store;
  database: Database;
  activity: Activity;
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
  const workspace = openWorkspaceServices(paths, database, activity, models);

  const upkeep = database.memory ? undefined : new Upkeep(store, activity.log);

  const shutDown = async (): Promise<void> => {
    // Chats and canvases are saved first, so that nothing is lost if the engine is slow to leave.
    await Promise.all([closeWorkspaceServices(workspace), closeModelServices(models)]);
    await upkeep?.close();
    store.close();
  };
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= shutDown());

  return { paths, store, database, activity, ...models, ...workspace, close };
}
