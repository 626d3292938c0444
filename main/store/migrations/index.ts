import { chats } from './001-chats.ts';
import { preferences } from './002-preferences.ts';
import { models } from './003-models.ts';
import { canvases } from './004-canvases.ts';
import { presets } from './005-presets.ts';
import { remotes } from './006-remotes.ts';
import { embeds } from './007-embeds.ts';
import { branches } from './008-branches.ts';
import { attachments } from './009-attachments.ts';
import { foundModels } from './010-found-models.ts';
import { traces } from './011-traces.ts';
import { trash } from './012-trash.ts';
import { pins } from './012-pins.ts';
import { keys } from './012-keys.ts';
import { searchOrder } from './012-search-order.ts';

/** A file's `user_version` is how many of these it has had. Append only, and never edit a released one. */
export const MIGRATIONS: readonly string[] = [
  chats,
  preferences,
  models,
  canvases,
  presets,
  remotes,
  embeds,
  branches,
  attachments,
  foundModels,
  traces,
  trash + pins + keys + searchOrder,
];
