import { Toast } from '@base-ui/react/toast';

const UNDO_MS = 8000;

export const toasts = Toast.createToastManager();

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function reportError(error: unknown): void {
  toasts.add({ title: messageOf(error), type: 'error', timeout: 12_000 });
}

/** Runs what a click started, and tells the user if it fails. */
export function attempt(work: () => Promise<unknown>): void {
  Promise.resolve().then(work).catch(reportError);
}

/** Says what has happened, and offers one action. Ignoring it does nothing. Returns the toast's id. */
export function offer(title: string, action: string, onAction: () => void): string {
  const onClick = (): void => {
    toasts.close(id);
    onAction();
  };
  const id = toasts.add({ title, timeout: UNDO_MS, actionProps: { children: action, onClick } });
  return id;
}
