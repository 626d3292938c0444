import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { app, dialog } from 'electron';
import type { Services } from '../../services/services.ts';
import { prepareDataFolder } from '../../store/data-folder.ts';
import { messageOf } from '../../support/errors.ts';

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

/** As in electron-builder.yml. */
const APP_ID = 'app.gesso.Gesso';

/** Holds the quit, once the windows have closed, until replies are saved and the engine has left. */
export function closeBeforeQuit(services: Services): void {
  const close = (): Promise<void> =>
    services
      .close()
      .catch((error: unknown) => services.activity.log.error(`Could not close cleanly: ${messageOf(error)}`));
  let closed = false;
  app.on('will-quit', (event) => {
    if (closed) return;
    event.preventDefault();
    void close().then(() => {
      closed = true;
      // Electron ignores a quit that is asked for while it still handles the one before.
      setImmediate(() => app.quit());
    });
  });
  // When Windows shuts down or logs out there is no quit to hold, and only the window is told.
  app.on('browser-window-created', (_event, window) => window.on('session-end', () => void close()));
}

/** Starting the app again brings its window forward. On macOS it outlives its window, in the Dock. */
export function followPlatformHabits(showWindow: () => void): void {
  // The installer's shortcuts carry this name. Without it, a pinned icon and the window would stand apart.
  if (process.platform === 'win32' && app.isPackaged) app.setAppUserModelId(APP_ID);
  let quitting = false;
  const reopen = (): void => {
    if (!quitting) showWindow();
  };
  app.on('will-quit', () => (quitting = true));
  app.on('second-instance', reopen);
  app.on('activate', reopen);
  app.on('window-all-closed', () => {
    if (process.platform !== 'darwin') app.quit();
  });
}

export async function reportStartFailure(error: unknown): Promise<void> {
  console.error(messageOf(error));
  // Linux can show no dialog until Electron is ready.
  await app.whenReady();
  dialog.showErrorBox('Gesso could not start', messageOf(error));
  app.exit(1);
}
