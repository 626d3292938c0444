import type { Activity } from '../activity/activity.ts';
import { Attachments } from '../workspace/attachments/attachments.ts';
import { Canvases } from '../workspace/canvases/canvases.ts';
import { ChatFiles } from '../workspace/exchange/chat-files.ts';
import { Chats } from '../workspace/chats/chats.ts';
import { Comparisons } from '../workspace/compare/comparisons.ts';
import type { DataPaths } from '../store/data-folder.ts';
import type { Database } from '../store/sqlite/database.ts';
import { followOtherWriters } from '../store/other-writers.ts';
import { Traces } from '../workspace/traces/traces.ts';
import { Trash } from '../workspace/trash/trash.ts';
import type { ModelServices } from './models.ts';

/** What the user writes with a model, and what goes with that. */
export interface DocumentServices {
  chats: Chats;
  attachments: Attachments;
  chatFiles: ChatFiles;
  canvases: Canvases;
  traces: Traces;
  comparisons: Comparisons;
  trash: Trash;
}

export function openDocumentServices(
  paths: DataPaths,
  database: Database,
  activity: Activity,
  models: ModelServices,
): DocumentServices {
  const { engine, presets } = models;
  const documents = { database, engine, log: activity.log, lockFolder: paths.locks, presets };
  const chats = new Chats(documents);
  const attachments = new Attachments(documents);
  const chatFiles = new ChatFiles(database, chats);
  const canvases = new Canvases(documents);
  const traces = new Traces({ database, activity, chats });
  const comparisons = new Comparisons({ ...documents, chats });
  const trash = new Trash({ ...models, ...documents, promptCache: paths.promptCache, chats, canvases });
  followOtherWriters(database, () => {
    models.preferences.current.refresh();
    chats.reread();
    canvases.reread();
  });

  return { chats, attachments, chatFiles, canvases, traces, comparisons, trash };
}

/** What is in progress has been saved by the time that this returns its promise. */
export async function closeDocumentServices(services: DocumentServices): Promise<void> {
  const { chats, canvases, attachments, chatFiles, traces, trash } = services;
  chats.close();
  canvases.close();
  attachments.close();
  await Promise.all([chatFiles.cancel(), traces.close(), trash.close()]);
}
