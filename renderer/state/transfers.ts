import { formatBytes } from '../../contract/format.ts';
import type { Transfer } from '../../contract/transfers.ts';
import { api } from '../connection/connection.ts';
import { askFirst } from '../components/confirmation.tsx';
import { dismissTransfer } from './model-actions.ts';
import { useRemote } from './remote.ts';
import { attempt } from '../components/toasts.ts';

export function useTransfers(): Transfer[] {
  return useRemote((remote) => remote.transfers);
}

export function pauseTransfer({ id }: Transfer): void {
  attempt(() => api().models.pause({ transferId: id }));
}

export function resumeTransfer({ id }: Transfer): void {
  attempt(() => api().models.resume({ transferId: id }));
}

export function cancelTransfer({ id, title, download, completed, phase }: Transfer): void {
  if (!download || completed === 0 || phase === 'done') {
    // Nothing is deleted unasked: an earlier pull may have left files that this has not yet counted.
    dismissTransfer(id);
    return;
  }
  askFirst({
    title: 'Cancel this download?',
    text: `Gesso will delete the ${formatBytes(completed)} of ${title} that it has fetched. To keep that for later, pause the download.`,
    action: 'Delete it',
    run: () => api().models.cancel({ transferId: id }),
  });
}
