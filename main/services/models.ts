import type { Family } from '../../contract/canvas.ts';
import type { Activity } from '../activity/activity.ts';
import { Engine } from '../engine/supervisor/engine.ts';
import type { ModelChoice } from '../inference/generation.ts';
import { Planner } from '../engine/supervisor/planner.ts';
import { filesAt } from '../gguf/model-files.ts';
import { Inference } from '../inference/inference.ts';
import { Hub } from '../models/hub/hub.ts';
import { ModelLibrary } from '../models/library/library.ts';
import { Transfers } from '../models/library/transfers.ts';
import { UserPreferences } from '../settings/preferences.ts';
import { Presets } from '../settings/presets/presets.ts';
import { RemoteBackend } from '../inference/remotes/remote-backend.ts';
import { Remotes } from '../inference/remotes/remotes.ts';
import type { DataPaths } from '../store/data-folder.ts';
import type { Database } from '../store/sqlite/database.ts';

/** What finds models, settles how they run, and runs them. It knows nothing of chats and canvases. */
export interface ModelServices {
  preferences: UserPreferences;
  library: ModelLibrary;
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
}

export function openModelServices(paths: DataPaths, database: Database, activity: Activity): ModelServices {
  const preferences = new UserPreferences(database);
  const library: ModelLibrary = new ModelLibrary({
    database,
    folder: paths.models,
    unload: (name) => engine.unload(name),
  });
  const transfers = new Transfers(library);
  const remotes = new Remotes(database);
  const surroundings = {
    activity,
    cacheFolder: paths.promptCache,
    findingsPath: paths.findings,
    locate: (reference: string) =>
      library.models.value.find(({ name }) => name === reference)?.path ?? reference,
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
      files: filesAt(model.path),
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
  const presets = new Presets({ database, chooseModel, familyOf });

  return {
    preferences,
    library,
    transfers,
    hub,
    remotes,
    engine,
    inference,
    planner,
    presets,
    chooseModel,
    removeModel,
  };
}

export async function closeModelServices({
  library,
  transfers,
  engine,
  planner,
}: ModelServices): Promise<void> {
  library.finder.close();
  await Promise.all([transfers.close(), engine.close(), planner.close()]);
}
