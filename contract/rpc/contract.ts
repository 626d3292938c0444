import type { ContractRouterClient } from '@orpc/contract';
import { activity, api, app, data } from './app.ts';
import { engine, hub, models, preferences, presets, remotes } from './models.ts';
import { attachments, canvases, chatFiles, chats, compare, traces, trash } from './workspace.ts';

/**
 * Everything that the page may ask of main, over any transport. An error's message is fit to show.
 * Unless it says otherwise, a stream yields the current value at once, and the newest after each change.
 */
export const contract = {
  activity,
  api,
  app,
  attachments,
  canvases,
  chatFiles,
  chats,
  compare,
  data,
  engine,
  hub,
  models,
  preferences,
  presets,
  remotes,
  traces,
  trash,
};

export type Client = ContractRouterClient<typeof contract>;
