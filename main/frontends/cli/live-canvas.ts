import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { slotLabel, speedAt } from '../../../contract/canvas-display.ts';
import { applyFrame, type Cell, type Frame } from '../../../contract/canvas.ts';
import { draw, printableLine } from './terminal.ts';

const CURVE_STEPS = 24;
/** A fast model makes steps more quickly than a terminal can draw them. */
const REDRAW_MS = 30;
const ERASE_REST_OF_LINE = '\x1b[K';
const ERASE_BELOW = '\x1b[J';

/** Draws a canvas over itself in a terminal, step by step. */
export class LiveCanvas {
  readonly #terminal: NodeJS.WriteStream;
  #cells: Cell[] = [];
  #entropies: number[] = [];
  #height = 0;
  #pause: NodeJS.Timeout | undefined;
  #undrawn: Frame | undefined;

  constructor(terminal: NodeJS.WriteStream) {
    this.#terminal = terminal;
  }

  show(frame: Frame): void {
    this.#cells = applyFrame(this.#cells, frame);
    if (frame.entropy !== null) this.#entropies = [...this.#entropies, frame.entropy].slice(-CURVE_STEPS);
    this.#undrawn = frame;
    if (!this.#pause) this.#draw();
  }

  /** Leaves the terminal as it was before the first step. */
  erase(): void {
    clearTimeout(this.#pause);
    this.#replace([]);
  }

  readonly #draw = (): void => {
    const frame = this.#undrawn;
    this.#undrawn = undefined;
    this.#pause = frame && setTimeout(this.#draw, REDRAW_MS);
    if (!frame) return;

    // A terminal that does not know its size says 0. A line that fills the last column wraps on some.
    const columns = (this.#terminal.columns || 80) - 1;
    // The cursor cannot go back above the screen, so a taller canvas shows the page where the work is.
    const pageHeight = Math.max((this.#terminal.rows || 24) - 3, 1);
    const lines = canvasLines(this.#cells, columns);
    const open = lines.findIndex(({ cells }) =>
      cells.some(({ state }) => state === 'masked' || state === 'draft'),
    );
    const top = Math.floor((open < 0 ? lines.length - 1 : open) / pageHeight) * pageHeight;
    const page = lines.slice(top, top + pageHeight).map(({ text }) => text);
    this.#replace([...page, '', statusLine(frame, this.#entropies, columns)]);
  };

  #replace(lines: string[]): void {
    const up = this.#height > 0 ? `\x1b[${this.#height}A` : '';
    draw(
      this.#terminal,
      `\r${up}${lines.map((line) => `${line}${ERASE_REST_OF_LINE}\n`).join('')}${ERASE_BELOW}`,
    );
    this.#height = lines.length;
  }
}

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
function statusLine(frame: Frame, entropies: readonly number[], columns: number): string {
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
