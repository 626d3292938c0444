import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { slotLabel, speedAt } from '../../../contract/canvas-display.ts';
import type { Cell, Frame } from '../../../contract/canvas.ts';
import { printableLine } from './terminal.ts';

type Style = Parameters<typeof styleText>[0];

/** The columns of a slot, without the space after it. */
const SLOT = 7;
const BARS = '▁▂▃▄▅▆▇█';

/** A canvas as terminal lines. Each open cell has a slot of one width, so that no step moves any other. */
export function canvasLines(cells: readonly Cell[], columns: number): { text: string; cells: Cell[] }[] {
  let line = { text: '', cells: [] as Cell[] };
  const lines = [line];
  let used = 0;
  for (const [index, cell] of cells.entries()) {
    const gap = cells[index - 1]?.state === 'pinned' ? ' ' : '';
    const text = cell.state === 'pinned' ? pinnedText(cell, columns) : `${gap}${fit(labelOf(cell), SLOT)} `;
    if (used > 0 && used + stringWidth(text) > columns) {
      line = { text: '', cells: [] };
      lines.push(line);
      used = 0;
    }
    line.text += styleText(styleOf(cell), text);
    line.cells.push(cell);
    used += stringWidth(text);
  }
  return lines;
}

/** The step, the accepted count, the speed and the entropy of the latest steps. */
export function statusLine(frame: Frame, entropies: readonly number[], columns: number): string {
  const highest = Math.max(...entropies, Number.MIN_VALUE);
  const curve = entropies
    .map((entropy) => BARS[Math.round((entropy / highest) * (BARS.length - 1))])
    .join('');
  const speed = speedAt(frame);
  const facts = [
    `step ${frame.step}`,
    `${frame.accepted} accepted`,
    speed !== null && `${speed.toFixed(0)} tokens/s`,
    frame.entropy !== null && `entropy ${frame.entropy.toFixed(2)} ${curve}`,
  ];
  return styleText('dim', facts.filter(Boolean).join(' · ').slice(0, columns));
}

function pinnedText({ text }: Cell, columns: number): string {
  const shown = printableLine(text.replaceAll('\n', '↵'));
  return stringWidth(shown) > columns ? fit(shown, columns) : shown;
}

function labelOf({ state, text }: Cell): string {
  if (state === 'masked') return '░'.repeat(SLOT);
  return state === 'unused' ? '·' : slotLabel(text);
}

function styleOf({ state, confidence }: Cell): Style {
  if (state === 'pinned') return 'bold';
  if (state !== 'settled') return 'dim';
  if (confidence < 0.5) return 'red';
  return confidence < 0.9 ? 'yellow' : 'reset';
}

/** Text of exactly `columns` columns. */
function fit(text: string, columns: number): string {
  let kept = text;
  if (stringWidth(text) > columns) {
    kept = '';
    for (const { segment } of new Intl.Segmenter().segment(text)) {
      if (stringWidth(kept + segment) >= columns) break;
      kept += segment;
    }
    kept += '…';
  }
  return kept + ' '.repeat(columns - stringWidth(kept));
}
