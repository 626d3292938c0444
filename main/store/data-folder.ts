import { accessSync, constants, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf } from '../support/errors.ts';
import { PRIVATE_FOLDER } from '../support/files.ts';

/** Where each kind of data lives. Every front end uses the same folder, so they share chats and models. */
export interface DataPaths {
  home: string;
  database: string;
  models: string;
  promptCache: string;
  findings: string;
  headers: string;
  adapters: string;
  log: string;
  locks: string;
}

/** GESSO_HOME, else the platform's folder for application data. An empty variable counts as unset. */
export function dataFolder(env = process.env, platform = process.platform): string {
  if (env.GESSO_HOME) return resolve(env.GESSO_HOME);
  if (platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'Gesso');
  // Models are gigabytes, so they stay out of the folders that roam or are kept as dotfiles.
  if (platform === 'win32')
    return join(setOr(env.LOCALAPPDATA, join(homedir(), 'AppData', 'Local')), 'Gesso');
  return join(setOr(env.XDG_DATA_HOME, join(homedir(), '.local', 'share')), 'gesso');
}

/** Creates the folder if need be, readable by its owner alone, since it holds their conversations. */
export function prepareDataFolder(home: string): DataPaths {
  let step = 'create';
  try {
    mkdirSync(home, { recursive: true, mode: PRIVATE_FOLDER });
    step = 'write to';
    accessSync(home, constants.W_OK);
  } catch (error) {
    throw new Error(
      `Cannot ${step} the data folder ${home} (${messageOf(error)}). Set GESSO_HOME to a folder that you can write to.`,
      { cause: error },
    );
  }
  return {
    home,
    database: join(home, 'gesso.db'),
    models: join(home, 'models'),
    promptCache: join(home, 'prompt-cache'),
    findings: join(home, 'hardware.json'),
    headers: join(home, 'model-headers'),
    adapters: join(home, 'converted-adapters'),
    log: join(home, 'logs', 'gesso.log'),
    locks: join(home, 'locks'),
  };
}

export function setOr(variable: string | undefined, fallback: string): string {
  return variable === undefined || variable === '' ? fallback : variable;
}
