import { lstat, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { FoundIn } from '../../../contract/model-folders.ts';
import { setOr } from '../../store/data-folder.ts';
import { jsonText } from '../../store/sqlite/json.ts';
import { hasCode } from '../../support/errors.ts';
import { expandPath } from '../../support/paths.ts';

export interface Root {
  path: string;
  foundIn: FoundIn;
}

/** Where Ollama keeps models when it runs as a Linux service. */
const OLLAMA_SERVICE = '/usr/share/ollama/.ollama/models';

/** Where Jan keeps GGUFs, and where its older versions did. */
const JAN_MODELS = ['Jan/data/llamacpp/models', 'Jan/data/models'];

const lmStudioSettings = jsonText.pipe(z.object({ downloadsFolder: z.string().min(1) }));

/**
 * The folders of the other apps on this computer. One that an app's settings name counts even while it is away,
 * as it may be on a drive that is unplugged. A usual place counts only if something is there.
 */
export async function otherAppsRoots(): Promise<Root[]> {
  const { GESSO_FIND_MODELS = '', OLLAMA_MODELS, HF_HUB_CACHE, HF_HOME, XDG_CACHE_HOME } = process.env;
  if (GESSO_FIND_MODELS === 'off') return [];
  if (GESSO_FIND_MODELS !== '' && GESSO_FIND_MODELS !== 'on') {
    throw new Error(`GESSO_FIND_MODELS=${GESSO_FIND_MODELS} is not understood. Use on or off, or unset it.`);
  }
  const home = homedir();
  const lmStudio = [join(home, '.lmstudio'), join(home, '.cache', 'lm-studio')];
  const caches = [
    HF_HOME,
    XDG_CACHE_HOME && join(XDG_CACHE_HOME, 'huggingface'),
    join(home, '.cache', 'huggingface'),
  ];

  const paths: Record<Exclude<FoundIn, 'folder'>, string[]> = {
    ollama: OLLAMA_MODELS
      ? [OLLAMA_MODELS]
      : await present([join(home, '.ollama', 'models'), OLLAMA_SERVICE]),
    'lm-studio': [
      ...(await Promise.all(lmStudio.map(downloadsFolderOf))).flat(),
      ...(await present(lmStudio.map((folder) => join(folder, 'models')))),
    ],
    jan: await present(
      applicationFolders(home).flatMap((data) => JAN_MODELS.map((folder) => join(data, folder))),
    ),
    'hugging-face': HF_HUB_CACHE
      ? [HF_HUB_CACHE]
      : await present(caches.flatMap((cache) => (cache ? join(expandPath(cache), 'hub') : []))),
  };
  return (['ollama', 'lm-studio', 'jan', 'hugging-face'] as const).flatMap((foundIn) =>
    [...new Set(paths[foundIn].map(expandPath))].map((path) => ({ path, foundIn })),
  );
}

/** Where apps keep their data. On Linux, Jan has used both places. */
export function applicationFolders(home: string): string[] {
  const { APPDATA, XDG_DATA_HOME, XDG_CONFIG_HOME } = process.env;
  if (process.platform === 'darwin') return [join(home, 'Library', 'Application Support')];
  if (process.platform === 'win32') return [setOr(APPDATA, join(home, 'AppData', 'Roaming'))];
  return [setOr(XDG_DATA_HOME, join(home, '.local', 'share')), setOr(XDG_CONFIG_HOME, join(home, '.config'))];
}

/** A link to a drive that is away is present, and so is what may not be looked at: the scan says what is wrong. */
async function present(paths: string[]): Promise<string[]> {
  const isThere = (path: string): Promise<boolean> =>
    lstat(path).then(
      () => true,
      (error: unknown) => !hasCode(error, 'ENOENT') && !hasCode(error, 'ENOTDIR'),
    );
  const there = await Promise.all(paths.map(isThere));
  return paths.filter((_, index) => there[index]);
}

async function downloadsFolderOf(lmStudio: string): Promise<string[]> {
  const text = await readFile(join(lmStudio, 'settings.json'), 'utf8').catch(() => '');
  const { data } = lmStudioSettings.safeParse(text.replace(/^\uFEFF/, ''));
  return data ? [data.downloadsFolder] : [];
}
