import { ORPCError } from '@orpc/client';
import { formatBytes, formatCount } from '../../contract/format.ts';
import type { Model } from '../../contract/models.ts';
import { bytesHeld, DISK_FULL, type Thing, type TrashItem } from '../../contract/trash.ts';
import { api } from '../connection/connection.ts';
import { scanDisk } from './disk.ts';
import { useRemote } from './remote.ts';
import { attempt, offer, toasts } from '../components/toasts.ts';
import { askFirst } from '../components/confirmation.tsx';

/** What this window has deleted, by its id in the Trash. */
const deletions = new Map<string, { toastId: string; onUndone?: () => void }>();
/** The ids that main has been asked to restore, and has not yet answered for. */
const restoring = new Set<string>();

/** Main has done it by the time that the toast says so. The toast is only a short way to the Trash's Restore. */
export async function moveToTrash(
  thing: Thing,
  name: string,
  { news = `Moved “${name}” to the Trash`, onUndone }: { news?: string; onUndone?: () => void } = {},
): Promise<void> {
  const trashed = await api().trash.remove(thing);
  const toastId = offer(news, 'Undo', () => undo({ ...trashed, name }));
  deletions.set(trashed.id, { toastId, onUndone });
}

export function removeModel({ name, bytes, managed, foundIn }: Model): void {
  const news = managed
    ? `Moved ${name} to the Trash. Erase it there to free ${formatBytes(bytes)} now`
    : `${foundIn ? 'Hid' : 'Forgot'} ${name}; its file is untouched`;
  attempt(async () => {
    try {
      await moveToTrash({ kind: 'model', id: name }, name, { news, onUndone: scanDisk });
      // The count of hidden models comes with a scan.
      if (foundIn) scanDisk();
    } catch (error) {
      if (!(managed && error instanceof ORPCError && error.code === DISK_FULL)) throw error;
      askFirst({
        title: 'The disk is full',
        text: `There is no room to move ${name} to the Trash. Erasing it now frees ${formatBytes(bytes)}, and cannot be undone.`,
        action: 'Erase',
        run: () => api().trash.eraseModel({ name }),
      });
    }
  });
}

function closeToast(id: string): void {
  const deletion = deletions.get(id);
  if (deletion) toasts.close(deletion.toastId);
  deletions.delete(id);
}

type Named = Thing & { name: string };

/** Returns the name that it has now. */
async function bringBack({ kind, id, name }: Named): Promise<string> {
  closeToast(id);
  restoring.add(id);
  try {
    const restored = await api().trash.restore({ kind, id });
    if (restored.name !== name)
      toasts.add({ title: `“${name}” was taken, so it is back as “${restored.name}”` });
    return restored.name;
  } finally {
    restoring.delete(id);
  }
}

export function restore(item: Named): void {
  if (restoring.has(item.id)) return;
  attempt(async () => {
    if ((await bringBack(item)) === item.name) toasts.add({ title: `Restored “${item.name}”` });
  });
}

export function restoreAll(items: TrashItem[]): void {
  attempt(async () => {
    for (const item of items) await bringBack(item);
    toasts.add({ title: `Restored ${formatCount(items.length, 'item')}` });
  });
}

/** What was deleted from this window is shown again as it was. */
function undo(item: Named): void {
  const deletion = deletions.get(item.id);
  if (deletion) attempt(() => bringBack(item).then(deletion.onUndone));
  else restore(item);
}

/** Undefined if there is no deletion to undo. */
export function lastUndo(): (() => void) | undefined {
  const item = useRemote.getState().trash.find(({ id }) => !restoring.has(id));
  return item && ((): void => undo(item));
}

/** Only these are erased, whatever else reaches the Trash while the question is open. */
export function erase(items: TrashItem[]): void {
  const [first] = items;
  const what = first && items.length === 1 ? `“${first.name}”` : formatCount(items.length, 'item');
  const files = bytesHeld(items) > 0 ? `, with ${formatBytes(bytesHeld(items))} of model files` : '';
  askFirst({
    title: 'Erase for good?',
    text: `Gesso will erase ${what}${files}. This cannot be undone.`,
    action: 'Erase',
    run: () => {
      for (const { id } of items) closeToast(id);
      return api().trash.erase({ things: items.map(({ kind, id }) => ({ kind, id })) });
    },
  });
}

/**
 * For what the page keeps about a chat or a canvas, such as a draft, which must not outlast it. `forget` is called
 * whenever something may have been erased, with a test for ids.
 */
export function forgetErased(forget: (isErased: (id: string) => boolean) => void): void {
  useRemote.subscribe(({ ready, trash }, previous) => {
    if (!ready || (previous.ready && trash.length >= previous.trash.length)) return;
    // The lists arrive one by one, so a chat that is being restored may be in none. Main is asked for all at once.
    void api()
      .trash.kept()
      .then((ids) => new Set(ids))
      .then(
        (kept) => forget((id) => !kept.has(id)),
        // A lost connection has its own notice, and the next start of the page asks again.
        () => undefined,
      );
  });
}
