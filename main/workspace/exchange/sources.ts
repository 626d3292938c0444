import { createReadStream } from 'node:fs';
import { access, constants, glob, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { chatAppSchema, type ChatApp, type ChatsOfApp } from '../../../contract/chat-files.ts';
import { applicationFolders } from '../../models/disk/roots.ts';
import { hasCode, messageOf } from '../../support/errors.ts';

/** A file to import, wherever it is: on this disk, or with a page. */
export interface Source {
  name: string;
  size: number;
  /** Where it is, if it is on this disk. */
  path?: string;
  read: (start: number, end: number) => Promise<Uint8Array>;
}

/** What ChatGPT calls the files that hold its chats, among the many others of an export. */
export const CONVERSATIONS = /(^|\/)conversations(-\d+)?\.json$/i;

/** LM Studio has a file for each chat, and Jan a folder with two. */
export const OTHER_APPS_CHATS = /\.conversation\.json$|(^|[/\\])(thread\.json|messages\.jsonl)$/i;

export const NO_CHAT_FILES = 'no conversations.json, and no chats of LM Studio or Jan.';

/** A folder stands for the export that was unpacked into it, and for the chats of other apps at any depth. */
export async function sourcesAt(paths: string[]): Promise<Source[]> {
  const sources: Source[] = [];
  for (const path of paths) {
    try {
      for (const [file, name] of await filesAt(path)) sources.push(await sourceAt(file, name));
    } catch (error) {
      const reason = hasCode(error, 'ENOENT') ? 'there is no such file.' : messageOf(error);
      throw new Error(`Cannot read ${path}: ${reason}`, { cause: error });
    }
  }
  return sources;
}

/** By their paths from the folder. */
async function chatFilesIn(folder: string): Promise<string[]> {
  const names = await Array.fromAsync(glob('**/*', { cwd: folder }));
  const isExport = (name: string): boolean => name === basename(name) && CONVERSATIONS.test(name);
  return names.filter((name) => isExport(name) || OTHER_APPS_CHATS.test(name)).sort();
}

async function filesAt(path: string): Promise<[file: string, name: string][]> {
  const found = await stat(path);
  if (found.isFile()) return [[path, basename(path)]];
  if (!found.isDirectory()) throw new Error('it is neither a file nor a folder.');
  // To a glob, a folder that may not be read is an empty one.
  await access(path, constants.R_OK);
  const names = await chatFilesIn(path);
  if (names.length === 0) throw new Error(`the folder has ${NO_CHAT_FILES}`);
  return names.map((name) => [join(path, name), name]);
}

async function sourceAt(path: string, name: string): Promise<Source> {
  const { size } = await stat(path);
  const read = (start: number, end: number): Promise<Buffer> =>
    buffer(createReadStream(path, { start, end: end - 1, highWaterMark: end - start }));
  return { name, size, path, read };
}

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
