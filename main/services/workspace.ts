import type { Activity } from '../activity/activity.ts';
import { Attachments } from '../workspace/attachments/attachments.ts';
import { Canvases } from '../workspace/canvases/canvases.ts';
import { ChatFiles } from '../workspace/exchange/chat-files.ts';
import { Chats } from '../workspace/chats/chats.ts';
import { Comparisons } from '../workspace/comparisons.ts';
import type { DataPaths } from '../store/data-folder.ts';
import type { Database } from '../store/sqlite/database.ts';
import { followOtherWriters } from '../store/other-writers.ts';
import { Traces } from '../workspace/traces/traces.ts';
import { Trash } from '../workspace/trash.ts';
import type { ModelServices } from './models.ts';

/** What the user writes with a model, and what goes with that. */
export interface WorkspaceServices {
  chats: Chats;
  attachments: Attachments;
  chatFiles: ChatFiles;
  canvases: Canvases;
  traces: Traces;
  comparisons: Comparisons;
  trash: Trash;
}

export function openWorkspaceServices(
  paths: DataPaths,
  database: Database,
  activity: Activity,
  models: ModelServices,
): WorkspaceServices {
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

  return { chats, attachments, chatFiles, canvases, traces, comparisons, trash };
}

/** What is in progress has been saved by the time that this returns its promise. */
export async function closeWorkspaceServices(services: WorkspaceServices): Promise<void> {
  const { chats, canvases, attachments, chatFiles, traces, trash } = services;
  chats.close();
  canvases.close();
  attachments.close();
  await Promise.all([chatFiles.cancel(), traces.close(), trash.close()]);
}
