import { Info } from 'lucide-react';
import type { ReactNode } from 'react';
import { isUnderWay, type Transfer } from '../../contract/transfers.ts';
import { Button } from '../components/button.tsx';
import { Notice } from '../components/notice.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { cancelTransfer, pauseTransfer, resumeTransfer } from '../state/transfers.ts';
import { Badge } from '../components/badge.tsx';
import { isRunning, shareOf, statusOf } from './transfer-progress.ts';

/** The first button is one element whatever it says, so that it keeps the focus from Pause to Resume. */
function Actions({ transfer }: { transfer: Transfer }): ReactNode {
  const { phase, download, completed } = transfer;
  const underWay = isUnderWay(transfer);
  const isOver = phase === 'done' || (phase === 'failed' && !(download && completed > 0));
  return (
    <div className="flex gap-1">
      {(phase === 'failed' || (download && phase !== 'done')) && (
        <Button className="min-w-18" onClick={() => (underWay ? pauseTransfer : resumeTransfer)(transfer)}>
          {underWay ? 'Pause' : phase === 'paused' ? 'Resume' : 'Try again'}
        </Button>
      )}
      <Button look="quiet" onClick={() => cancelTransfer(transfer)}>
        {isOver ? 'Dismiss' : 'Cancel'}
      </Button>
    </div>
  );
}

/** `untitled` is for a place that already says what it is. */
export function TransferRow({ transfer, untitled }: { transfer: Transfer; untitled?: boolean }): ReactNode {
  const { title, selector, phase, completed, notes, error } = transfer;
  const running = isRunning(transfer);
  return (
    <div
      role="group"
      aria-label={`${title} ${selector ?? ''}`.trim()}
      className="flex flex-col gap-3 text-left"
    >
      <div className="flex items-center gap-4">
        <div className="min-w-0 flex-1">
          <p hidden={untitled} className="flex items-center gap-2 overflow-hidden">
            <span className="truncate font-medium">{title}</span>
            {selector !== undefined && <Badge quiet>{selector.split('/').at(-1)}</Badge>}
          </p>
          <p className="text-muted tabular-nums">{statusOf(transfer)}</p>
        </div>
        <Actions transfer={transfer} />
      </div>
      {(running || (completed > 0 && phase !== 'done')) && (
        <ProgressBar
          key={phase}
          label={title}
          share={shareOf(transfer)}
          className={running ? '' : 'grayscale'}
        />
      )}
      {notes.map((note) => (
        <p key={note} className="flex gap-2 text-xs wrap-anywhere text-muted select-text">
          <Info className="mt-0.5 size-3.5" />
          {note}
        </p>
      ))}
      {error !== null && <Notice level="error">{error}</Notice>}
    </div>
  );
}

export function TransferCard({ transfer }: { transfer: Transfer }): ReactNode {
  return (
    <div className="animate-arrive rounded-xl border bg-raised p-4">
      <TransferRow transfer={transfer} />
    </div>
  );
}
