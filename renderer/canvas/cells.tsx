import { memo, useRef, type CSSProperties, type ReactNode } from 'react';
import { slotLabel } from '../../contract/canvas-display.ts';
import type { Cell } from '../../contract/canvas.ts';
import type { Stretch } from '../../contract/canvases.ts';
import { useGlide } from './use-glide.ts';

/** About how many characters a slot holds at full size. */
const SLOT_CHARACTERS = 6.5;
const SMALLEST_FIT = 0.55;

/** Whether a cell's text is there to stay. */
function isFixed({ state }: Cell): boolean {
  return state === 'settled' || state === 'pinned';
}

interface CellProps {
  index: number;
  cell: Cell;
  /** The text whose room the cell takes, or null for a slot. */
  room: string | null;
  selected: boolean;
  pinned: boolean;
  typed: boolean;
}

const CellView = memo(function CellView({
  index,
  cell,
  room,
  selected,
  pinned,
  typed,
}: CellProps): ReactNode {
  // White space stays outside the mark, so that a line can break there without cutting the mark in two.
  const [, before, word = '', after] = /^(\s*)(.*?)(\s*)$/s.exec(room ?? '') ?? [];
  const inPlace = isFixed(cell) && (room === null || cell.text === room);
  const label = cell.state === 'unused' ? '·' : slotLabel(cell.text);
  const capacity = room === null ? SLOT_CHARACTERS : word.length;
  const style: CSSProperties & Record<`--${string}`, number> = {
    '--confidence': cell.confidence,
    '--fit': Math.max(Math.min(capacity / Math.max(label.length, 1), 1), SMALLEST_FIT),
  };
  const facts = [
    pinned && 'Pinned',
    typed && 'Typed by you',
    cell.state === 'settled' && `${Math.round(cell.confidence * 100)}% sure`,
  ];
  return (
    <span
      className="cell"
      data-index={index}
      data-state={cell.state}
      data-selected={selected || undefined}
      data-pinned={pinned || undefined}
      title={facts.filter(Boolean).join(' · ') || undefined}
    >
      {before}
      <span
        className="cell-mark"
        data-slot={room === null || undefined}
        data-guess={inPlace ? undefined : label}
        style={style}
      >
        {room === null && inPlace ? label : word}
      </span>
      {after}
    </span>
  );
});

function roomFor(cell: Cell, final: Cell | undefined): string | null {
  if (!final) return cell.state === 'pinned' ? cell.text : null;
  return isFixed(final) || final.state === 'unused' ? final.text : null;
}

interface Props {
  cells: readonly Cell[];
  /** The cells at the end of the run, to lay these out as the text that they become. Otherwise each has a slot. */
  final?: readonly Cell[];
  selected?: Stretch | null;
  pins?: ReadonlySet<number>;
  typed?: ReadonlySet<number>;
}

/** A canvas at one step, shaded by confidence. See cells.css for why nothing moves from step to step. */
export function Cells({ cells, final, selected, pins, typed }: Props): ReactNode {
  const { start = 0, end = 0 } = selected ?? {};
  const container = useRef<HTMLDivElement>(null);
  useGlide(container, final === undefined, cells.length);
  return (
    <div className="@container">
      <div
        ref={container}
        className="cells"
        data-mixed={cells.some(({ state }) => state === 'pinned') || undefined}
      >
        {cells.map((cell, index) => (
          <CellView
            key={index}
            index={index}
            cell={cell}
            room={roomFor(cell, final?.[index])}
            selected={index >= start && index < end}
            pinned={pins?.has(index) ?? false}
            typed={typed?.has(index) ?? false}
          />
        ))}
      </div>
    </div>
  );
}
