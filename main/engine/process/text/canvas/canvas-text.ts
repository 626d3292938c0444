import type { Cell, Frame } from '../../../../../contract/canvas.ts';
import type { ReasoningMarkers } from '../../formats/reasoning.ts';
import type { Pieces } from '../../formats/reply/reply-text.ts';
import { GAP, type Canvas } from '../../jobs/canvas-job.ts';
import type { Template } from '../../jobs/plans.ts';
import { markerPositions } from './marker-positions.ts';
import { takesSpace } from './word-spacing.ts';

const SPACE = 0x20;
const NOTHING = new Uint8Array();
const UNUSED: Cell = { text: '', state: 'unused', confidence: 0 };

/** A canvas as text. Its pieces are those of positions, not of tokens, since a token's spelling depends on its place. */
export class CanvasText implements Pieces {
  readonly #canvas: Canvas;
  readonly #template: Template;
  readonly #vocabulary: Pieces;
  readonly #markers: ReasoningMarkers | null;
  /** What a stop string has left of the positions from its start to the end of their gap. */
  readonly #cut = new Map<number, Uint8Array>();
  /** The positions that lose the space that their token begins with. */
  #unspaced: ReadonlySet<number>;
  #shown: Cell[] = [];

  /** `markers` fence a free reply's reasoning, and are no more text than a control token is. */
  constructor(canvas: Canvas, template: Template, vocabulary: Pieces, markers: ReasoningMarkers | null) {
    this.#canvas = canvas;
    this.#template = template;
    this.#vocabulary = vocabulary;
    this.#markers = markers;
    this.#unspaced = template.spaced;
  }

  /** The index `~position` stands for the template's tokenless text before that position. */
  piece(index: number): Uint8Array {
    if (index < 0) return this.#template.tokenless.get(~index) ?? NOTHING;
    const fixed = this.#template.pinnedPieces.get(index) ?? this.#cut.get(index);
    if (fixed) return fixed;
    const piece = this.#vocabulary.piece(this.#tokenAt(index));
    return piece[0] === SPACE && this.#unspaced.has(index) ? piece.subarray(1) : piece;
  }

  isControl(index: number): boolean {
    return index >= 0 && !this.#canvas.isPinned(index) && this.#vocabulary.isControl(this.#tokenAt(index));
  }

  isCutOff(index: number): boolean {
    return this.#cut.get(index)?.length === 0;
  }

  startsPin(index: number): boolean {
    return this.#canvas.isPinned(index) && !this.#canvas.isPinned(index - 1);
  }

  /** The position after the last of the gap that `index` lies in. */
  gapEnd(index: number): number {
    const { tokens, tokenless } = this.#template;
    let end = index + 1;
    while (tokens[end] === GAP && !tokenless.has(end)) end++;
    return end;
  }

  /** Ends a gap at the first of `stops` that its positions from `start` to `end` spell. Returns whether one did. */
  cutAtStop(start: number, end: number, stops: readonly string[]): boolean {
    const pieces = Array.from({ length: end - start }, (_, offset) => {
      const piece = this.piece(start + offset);
      const isHidden =
        this.isControl(start + offset) && !stops.some((stop) => stop.includes(Buffer.from(piece).toString()));
      return isHidden ? NOTHING : piece;
    });
    const bytes = Buffer.concat(pieces);
    let kept = Math.min(...stops.map((stop) => bytes.indexOf(stop)).filter((found) => found >= 0));
    if (kept === Infinity) return false;
    for (let index = start, last = this.gapEnd(start); index < last; index++) {
      const piece = pieces[index - start] ?? NOTHING;
      if (kept <= 0 || kept < piece.length) this.#cut.set(index, piece.subarray(0, Math.max(kept, 0)));
      kept -= piece.length;
    }
    return true;
  }

  /** Works out the spaces that the tokeniser dropped, from the canvas as it stands. */
  respace(): void {
    if (!this.#template.dropsSpaces) return;
    const unspaced = new Set<number>();
    this.#unspaced = unspaced;
    const spell = (index: number): string => {
      if (index >= 0 && this.#tokenAt(index) === GAP) return '';
      return this.isControl(index) ? '' : Buffer.from(this.piece(index)).toString();
    };
    let before = '';
    for (const index of this.#canvas.places.keys()) {
      before += spell(~index);
      const next = this.#canvas.isPinned(index + 1) ? spell(index + 1) : spell(index + 1).trim();
      const seam = { before, word: spell(index).trim(), after: spell(~(index + 1)) + next };
      if (!this.#canvas.isPinned(index) && !takesSpace(seam)) unspaced.add(index);
      before += spell(index);
    }
  }

  /** How the cells of the first `size` positions differ from the last time. */
  changes(size: number): Pick<Frame, 'size' | 'changes' | 'accepted'> {
    const tokenless = (position: number): Cell[] =>
      this.#template.tokenless.has(position)
        ? [{ text: Buffer.from(this.piece(~position)).toString(), state: 'pinned', confidence: 1 }]
        : [];
    const cells = [
      ...this.#cells(size).flatMap((cell, index) => [...tokenless(index), cell]),
      ...tokenless(size),
    ];
    const changes = cells.flatMap((cell, index) =>
      isSame(cell, this.#shown[index]) ? [] : [{ ...cell, index }],
    );
    this.#shown = cells;
    return { size: cells.length, changes, accepted: cells.filter(({ state }) => state === 'settled').length };
  }

  #cells(size: number): Cell[] {
    const end = this.#canvas.end ?? size;
    const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });
    const places = this.#canvas.places.slice(0, size);
    const spell = (index: number): string =>
      places[index]?.state === 'masked' ? '?' : utf8.decode(this.piece(index));
    const fences = this.#markers ? markerPositions(size, spell, this.#markers) : undefined;
    return places.map(({ state, confidence }, index) => {
      if (index >= end || this.isCutOff(index)) return UNUSED;
      // Half a character before a mask or a pin is dropped: it would only show as U+FFFD.
      if (state === 'masked' || this.startsPin(index)) utf8.decode();
      if (state === 'masked') return { text: '', state, confidence };
      if (this.isControl(index) || fences?.has(index)) return UNUSED;
      const text = utf8.decode(this.piece(index), { stream: true });
      return { text, state, confidence: Math.round(confidence * 1000) / 1000 };
    });
  }

  #tokenAt(index: number): number {
    return this.#canvas.places[index]?.token ?? GAP;
  }
}

function isSame(cell: Cell, other: Cell | undefined): boolean {
  return cell.text === other?.text && cell.state === other.state && cell.confidence === other.confidence;
}
