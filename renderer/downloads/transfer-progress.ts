import { formatBytes } from '../../contract/format.ts';
import { formatPace, isUnderWay, type Transfer } from '../../contract/transfers.ts';

const PHASES: Record<Transfer['phase'], string> = {
  queued: 'Waiting for its turn',
  resolving: 'Getting ready…',
  downloading: 'Downloading',
  verifying: 'Checking the download',
  converting: 'Preparing it for this computer',
  paused: 'Paused',
  done: 'Ready to use',
  failed: 'Could not be added',
};

/** Whether it is at work now, and not waiting for its turn or for the user. */
export function isRunning(transfer: Transfer): boolean {
  return isUnderWay(transfer) && transfer.phase !== 'queued';
}

export function shareOf({ completed, total }: Transfer): number | null {
  return total > 0 ? completed / total : null;
}

/** "Downloading · 1.2 GB of 2.7 GB · 25 MB/s, 60 s left". */
export function statusOf({ phase, completed, total, bytesPerSecond }: Transfer): string {
  const counted = total > 0 && phase !== 'done';
  const parts = [phase === 'failed' && counted ? 'Stopped' : PHASES[phase]];
  if (counted) parts.push(`${formatBytes(completed)} of ${formatBytes(total)}`);
  if (bytesPerSecond === 0) parts.push('nothing is arriving');
  else if (bytesPerSecond !== undefined) parts.push(formatPace(bytesPerSecond, total - completed));
  return parts.join(' · ');
}
