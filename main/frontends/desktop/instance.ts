import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { app } from 'electron';
import { prepareDataFolder } from '../../store/data-folder.ts';

/**
 * Moves Electron's own files into the data folder, and says whether this is the only app open on it.
 * Electron keys its lock on that location, so each data folder can have an app of its own.
 */
export function claimDataFolder(home: string): boolean {
  const folder = join(prepareDataFolder(home).home, 'desktop');
  mkdirSync(folder, { recursive: true });
  app.setPath('userData', folder);
  app.setPath('sessionData', folder);
  return app.requestSingleInstanceLock();
}
