import { chats } from './migrations/001-chats.ts';
import { preferences } from './migrations/002-preferences.ts';
import { models } from './migrations/003-models.ts';
import { canvases } from './migrations/004-canvases.ts';
import { presets } from './migrations/005-presets.ts';
import { remotes } from './migrations/006-remotes.ts';
import { embeds } from './migrations/007-embeds.ts';
import { branches } from './migrations/008-branches.ts';
import { attachments } from './migrations/009-attachments.ts';
import { foundModels } from './migrations/010-found-models.ts';
import { traces } from './migrations/011-traces.ts';
import { trash } from './migrations/012-trash.ts';
import { pins } from './migrations/012-pins.ts';
import { keys } from './migrations/012-keys.ts';
import { searchOrder } from './migrations/012-search-order.ts';
import { parts } from './migrations/013-parts.ts';
import { pictures } from './migrations/014-pictures.ts';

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
  parts,
  pictures,
];
