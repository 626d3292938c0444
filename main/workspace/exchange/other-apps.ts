import { homedir } from 'node:os';
import { join } from 'node:path';
import { chatAppSchema, type ChatApp, type ChatsOfApp } from '../../../contract/chat-files.ts';
import { applicationFolders } from '../../models/disk/roots.ts';
import { chatFilesIn, sourcesAt, type Source } from './sources.ts';

/** How many chats other apps keep on this computer. Their folders are hidden, and so hard to reach with a picker. */
export async function findOtherAppsChats(): Promise<ChatsOfApp[]> {
  const found = await Promise.all(
    chatAppSchema.options.map(async (app) => {
      const names = (await listingsOf(app)).flatMap((listing) => listing.names);
      return { app, chats: names.filter((name) => !name.endsWith('thread.json')).length };
    }),
  );
  return found.filter(({ chats }) => chats > 0);
}

export async function sourcesOf(app: ChatApp): Promise<Source[]> {
  return sourcesAt((await listingsOf(app)).map(({ folder }) => folder));
}

/** The switch that keeps Gesso from other apps' models holds here too. */
async function listingsOf(app: ChatApp): Promise<{ folder: string; names: string[] }[]> {
  if (process.env.GESSO_FIND_MODELS === 'off') return [];
  const home = homedir();
  const folders =
    app === 'Jan'
      ? applicationFolders(home).map((data) => join(data, 'Jan', 'data', 'threads'))
      : ['.lmstudio', '.cache/lm-studio'].map((data) => join(home, data, 'conversations'));
  const listings = await Promise.all(
    folders.map(async (folder) => ({ folder, names: await chatFilesIn(folder) })),
  );
  return listings.filter(({ names }) => names.length > 0);
}
