import { create } from 'zustand';
import type { Disk } from '../../contract/model-folders.ts';
import { api, subscribe, useConnection } from '../connection/connection.ts';
import { attempt, offer, reportError } from '../components/toasts.ts';

/** The folders that are searched for models. */
export const useDisk = create<Disk>(() => ({ scanning: true, folders: [], hidden: 0 }));

export function scanDisk(): void {
  const { client } = useConnection.getState();
  client?.models.scan().catch((error: unknown) => {
    // A lost connection has its own notice.
    if (useConnection.getState().client === client) reportError(error);
  });
}

/** Scans on each connection, and whenever the user comes back, perhaps from a download in another app. */
export function followDisk(): void {
  const onValue = (disk: Disk): void => {
    useDisk.setState(disk);
  };
  subscribe((client) => client.models.disk(), onValue, reportError);
  useConnection.subscribe(scanDisk);
  addEventListener('focus', scanDisk);
}

export function removeFolder(path: string): void {
  attempt(async () => {
    await api().models.removeFolder({ path });
    offer('That folder is no longer searched; its files are untouched', 'Undo', () => {
      attempt(() => api().models.addFolder({ path }));
    });
  });
}
