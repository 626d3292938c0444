import { applyFrame, type Cell, type Frame } from '../../../contract/canvas.ts';
import { canvasLines, statusLine } from './canvas-lines.ts';
import { draw } from './terminal.ts';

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
