import type { ContractRouterClient } from '@orpc/contract';
import { activity } from './rpc/activity.ts';
import { api } from './rpc/api.ts';
import { app } from './rpc/app.ts';
import { attachments } from './rpc/attachments.ts';
import { canvases } from './rpc/canvases.ts';
import { chatFiles } from './rpc/chat-files.ts';
import { chats } from './rpc/chats.ts';
import { data } from './rpc/data.ts';
import { compare } from './rpc/compare.ts';
import { engine } from './rpc/engine.ts';
import { hub } from './rpc/hub.ts';
import { models } from './rpc/models.ts';
import { preferences } from './rpc/preferences.ts';
import { presets } from './rpc/presets.ts';
import { remotes } from './rpc/remotes.ts';
import { traces } from './rpc/traces.ts';
import { trash } from './rpc/trash.ts';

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
