import { formatBytes } from '../../../contract/format.ts';
import { formatPace } from '../../../contract/transfers.ts';
import { SpeedMeter, type TransferProgress } from '../../models/progress.ts';
import { draw, printableLine } from './terminal.ts';

interface Output {
  write(text: string): unknown;
  isTTY?: boolean;
  columns?: number;
}

const VERBS: Partial<Record<TransferProgress['phase'], string>> = {
  downloading: 'Downloading',
  verifying: 'Checking',
  converting: 'Converting',
};

const BAR_WIDTH = 16;
const REDRAW_MS = 100;
/** A log gets a line for each quarter, and one this often in between. */
const LOG_MS = 30_000;
const ERASE_LINE_ABOVE = '\x1b[1A\x1b[2K';

/** One line that never wraps, which would defeat the redraw. The bar is the first thing to go. */
function fitLine(label: string, fraction: number, figures: string, columns: number): string {
  const bar = '█'.repeat(Math.floor(fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
  const line = `${label} ${bar} ${figures}`;
  return line.length < columns ? line : `${label} ${figures}`.slice(0, columns - 1);
}

/**
 * Shows a transfer: a bar on a terminal, and a few plain lines anywhere else. It always leaves the cursor on
 * a fresh line, so whatever is printed next, a reply or an error, needs no cleaning up first.
 */
export function transferReporter(output: Output = process.stderr): (progress: TransferProgress) => void {
  const redraws = output.isTTY === true && process.env.TERM !== 'dumb';
  let notesShown = 0;
  let barAbove = false;
  let step = { label: '', pace: new SpeedMeter(), shownAt: -Infinity, shownQuarter: -1 };

  return ({ title, phase, completed, total, notes }) => {
    for (const note of notes.slice(notesShown)) {
      output.write(`${note}\n`);
      barAbove = false;
    }
    notesShown = notes.length;
    const verb = VERBS[phase];
    if (verb === undefined || total === 0) return;

    const now = performance.now();
    const label = `${verb} ${printableLine(title)}`;
    if (label !== step.label) {
      step = { label, pace: new SpeedMeter(), shownAt: -Infinity, shownQuarter: -1 };
    }
    const fraction = completed / total;
    const quarter = Math.floor(fraction * 4);
    if (quarter === step.shownQuarter && now - step.shownAt < (redraws ? REDRAW_MS : LOG_MS)) return;
    step = { ...step, shownAt: now, shownQuarter: quarter };

    const speed = step.pace.measure(completed, now);
    const pace = speed && completed < total ? `, ${formatPace(speed, total - completed)}` : '';
    const figures = `${Math.floor(fraction * 100)}% of ${formatBytes(total)}${pace}`;
    // A terminal that does not know its width says 0.
    const { columns = 0 } = output;
    const line = redraws ? fitLine(label, fraction, figures, columns || 80) : `${label}: ${figures}`;
    draw(output, `${barAbove ? ERASE_LINE_ABOVE : ''}${line}\n`);
    barAbove = redraws;
  };
}
