import { PenLine } from 'lucide-react';
import { useEffect, useMemo, useRef, useState, type ReactNode, type RefObject } from 'react';
import { cellsAt } from '../../contract/canvas-edits.ts';
import type { Cell } from '../../contract/canvas.ts';
import type { Canvas } from '../../contract/canvases.ts';
import { CopyButton } from '../components/copy-button.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { Segmented } from '../components/segmented.tsx';
import { useOpenCanvas } from '../state/open-canvas.ts';
import { Cells } from './cells.tsx';
import { EditBar, textOf } from './edit-bar.tsx';
import { Preparing, RunHeading, RunNotices } from './run-status.tsx';
import { EDIT_HELP_ID, Selectable } from './selectable.tsx';
import { Timeline } from './timeline.tsx';
import { useEdit } from './use-edit.ts';
import { reducedMotion } from './use-glide.ts';

const LAYOUTS = [
  { label: 'Text', value: false },
  { label: 'Grid', value: true },
];

/** How far down the view the work may get before the page turns, and where it is after that. */
const TURN_AT = 0.8;
const TURN_TO = 0.2;

/**
 * On a canvas taller than its view, turns the page to keep the first open cell in sight.
 * Returns what to call when the user scrolls, which ends that until the work is in sight again.
 */
function useFrontier(
  scrollerRef: RefObject<HTMLElement | null>,
  cells: readonly Cell[],
  moving: boolean,
): () => void {
  const frontier = cells.findIndex(({ state }) => state === 'masked' || state === 'draft');
  const following = useRef(true);

  useEffect(() => {
    const scroller = scrollerRef.current;
    const mark = scroller?.querySelector(`[data-index="${frontier}"] > .cell-mark`);
    if (!moving) following.current = true;
    if (!moving || !scroller || !mark) return;

    const view = scroller.getBoundingClientRect();
    const depth = (mark.getBoundingClientRect().top - view.top) / view.height;
    if (depth >= 0 && depth < TURN_AT) following.current = true;
    else if (following.current) {
      const behavior = reducedMotion.matches ? 'instant' : 'smooth';
      scroller.scrollTo({ top: scroller.scrollTop + (depth - TURN_TO) * view.height, behavior });
    }
  }, [scrollerRef, frontier, moving]);

  return () => {
    following.current = false;
  };
}

interface Props {
  canvas: Canvas;
  position: number;
  /** The cells at the newest step. */
  newest: readonly Cell[];
}

/** The run on show, with its timeline and the means to edit it. */
export function Sheet({ canvas, position, newest }: Props): ReactNode {
  const { run, frames } = canvas;
  const live = run.status === 'streaming';
  const [grid, setGrid] = useState(false);
  const edit = useEdit(canvas, newest);
  const cells = useMemo(
    () => (position === frames.length - 1 ? newest : cellsAt(frames, position)),
    [frames, newest, position],
  );
  const scroller = useRef<HTMLDivElement>(null);
  const playing = useOpenCanvas((open) => open.playing);
  const isEmpty = newest.every(({ state }) => state === 'unused');
  const lookAway = useFrontier(scroller, cells, live || playing);

  return (
    <section aria-label="Run" className="flex flex-1 flex-col rounded-2xl border bg-raised shadow-soft">
      <RunHeading run={run} />
      <div
        ref={scroller}
        onWheel={lookAway}
        onPointerDown={lookAway}
        onKeyDown={lookAway}
        className="flex min-h-36 flex-1 basis-0 flex-col overflow-y-auto px-6 pt-5 pb-3 [scrollbar-gutter:stable]"
      >
        {live && frames.length === 0 && <Preparing />}
        <Selectable cells={live ? null : newest} onRedo={edit.redo} onPin={edit.pin}>
          <Cells
            cells={cells}
            final={live || grid ? undefined : newest}
            selected={edit.selected}
            pins={edit.pins}
            typed={edit.typed}
          />
        </Selectable>
        {!live && isEmpty && run.status !== 'failed' && (
          <p className="m-auto text-muted">Nothing was written.</p>
        )}
        <RunNotices canvas={canvas} />
      </div>
      <div className="flex min-h-11 shrink-0 flex-wrap items-center justify-end gap-1.5 py-1 pr-3 pl-6">
        {edit.possible && (!isEmpty || edit.pins.size > 0) ? (
          <EditBar cells={newest} edit={edit} />
        ) : (
          <span id={EDIT_HELP_ID} />
        )}
      </div>
      <div className="flex h-12 shrink-0 items-center gap-1 border-t pr-3 pl-6">
        <Timeline frames={frames} position={position} />
        <Segmented label="Layout" choices={LAYOUTS} value={live || grid} disabled={live} onChange={setGrid} />
        <IconButton
          label="Edit as a template"
          Icon={PenLine}
          small
          disabled={!edit.possible}
          onClick={edit.editAsTemplate}
        />
        <CopyButton label="Copy text" text={() => textOf(newest)} />
      </div>
    </section>
  );
}
