import { app } from 'electron';
import type { Services } from '../../services/services.ts';
import { messageOf } from '../../support/errors.ts';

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
