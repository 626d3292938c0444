import { app, dialog } from 'electron';
import { messageOf } from '../../support/errors.ts';

export async function reportStartFailure(error: unknown): Promise<void> {
  console.error(messageOf(error));
  // Linux can show no dialog until Electron is ready.
  await app.whenReady();
  dialog.showErrorBox('Gesso could not start', messageOf(error));
  app.exit(1);
}
