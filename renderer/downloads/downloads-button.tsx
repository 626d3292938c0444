import { Popover } from '@base-ui/react/popover';
import { ArrowDownToLine, CircleAlert, Pause } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatDuration } from '../../contract/format.ts';
import { isUnderWay, type Transfer } from '../../contract/transfers.ts';
import { Button } from '../components/button.tsx';
import { TransferRow } from './transfer-card.tsx';
import { isRunning, shareOf } from './transfer-progress.ts';
import { useTransfers } from '../state/transfers.ts';

function progressOf(transfer: Transfer): string {
  const { bytesPerSecond, completed, total } = transfer;
  const share = shareOf(transfer);
  if (share === null) return 'Starting';
  const left = bytesPerSecond ? ` · ${formatDuration((total - completed) / bytesPerSecond)}` : '';
  return `${Math.floor(share * 100)}%${left}`;
}

function summaryOf(transfers: Transfer[]): { icon: ReactNode; text: string } {
  const current = transfers.find(isRunning) ?? transfers.find(isUnderWay);
  const failed = transfers.some(({ phase }) => phase === 'failed');
  const alert = failed ? <CircleAlert className="text-danger" /> : undefined;
  if (current)
    return { icon: alert ?? <ArrowDownToLine className="text-accent" />, text: progressOf(current) };
  return { icon: alert ?? <Pause />, text: failed ? 'Stopped' : 'Paused' };
}

/** In the header of every screen, for as long as a download is unfinished. */
export function DownloadsButton(): ReactNode {
  const transfers = useTransfers().filter(({ download, phase }) => download && phase !== 'done');
  if (transfers.length === 0) return null;
  const { icon, text } = summaryOf(transfers);
  return (
    <Popover.Root>
      <Popover.Trigger
        render={<Button look="quiet" className="text-xs tabular-nums data-popup-open:bg-hover" />}
      >
        {icon}
        <span className="sr-only">Downloads: </span>
        {text}
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Positioner align="end" sideOffset={6} collisionPadding={8}>
          <Popover.Popup className="popup max-h-(--available-height) w-136 max-w-(--available-width) divide-y overflow-y-auto p-0 *:px-4 *:py-3">
            <Popover.Title className="font-semibold">Downloads</Popover.Title>
            {transfers.map((transfer) => (
              <TransferRow key={transfer.id} transfer={transfer} />
            ))}
          </Popover.Popup>
        </Popover.Positioner>
      </Popover.Portal>
    </Popover.Root>
  );
}
