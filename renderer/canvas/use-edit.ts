import { useMemo, useRef, useState } from 'react';
import { CANVAS_DEFAULTS, redoDefaults } from '../../contract/canvas-defaults.ts';
import {
  afterRedo,
  countTokens,
  lettersIn,
  lettersOf,
  redoable,
  segmentsOf,
  showsPin,
  withGaps,
} from '../../contract/canvas-edits.ts';
import { canvasObstacle, type Cell } from '../../contract/canvas.ts';
import type { Canvas, Holds, Redo, Stretch } from '../../contract/canvases.ts';
import { formatTemplate } from '../../contract/template.ts';
import { api } from '../connection/connection.ts';
import { focusOnceShown } from '../state/commands.ts';
import { missingModel, redoRun } from '../state/canvas-actions.ts';
import { isUnsent, useCanvasDraft } from '../state/canvas-drafts.ts';
import { useOpenCanvas, type Selection } from '../state/open-canvas.ts';
import { attempt, offer } from '../components/toasts.ts';
import { TEMPLATE_ID } from './canvas-composer.tsx';
import { CELLS_ID } from './selectable.tsx';

/** What the selection and the pins would have the model do. Main works it out again, and has the last word. */
export interface Edit {
  /** Whether the run has ended with anything to edit. */
  possible: boolean;
  selected: Stretch | null;
  /** The cells that are pinned, and those that the user typed. */
  pins: ReadonlySet<number>;
  typed: ReadonlySet<number>;
  /** Whether all that is selected is pinned already. */
  unpins: boolean;
  /** Why the model cannot do it. */
  obstacle: string | null;
  /** Undefined where it is the model's own. */
  temperature: number | undefined;
  /** The tokens that the selection is to become. */
  tokens: number;
  canShorten: boolean;
  resize: (by: number) => void;
  /** Redoes the selection, or with none, all that is neither pinned nor typed. */
  redo: () => void;
  /** Redoes everything from the selection on, which needs no sight of later text. Null where it would not help. */
  redoEnding: (() => void) | null;
  pin: () => void;
  unpinAll: () => void;
  editAsTemplate: () => void;
}

/** The button that was pressed is about to go, and would take the focus with it. */
function focusCells(): void {
  document.getElementById(CELLS_ID)?.focus({ preventScroll: true });
}

function stretchOf({ anchor, focus }: Selection): Stretch {
  return { start: Math.min(anchor, focus), end: Math.max(anchor, focus) + 1 };
}

export function useEdit(canvas: Canvas, cells: readonly Cell[]): Edit {
  const { id: canvasId, run, runs, holds } = canvas;
  const handle = useCanvasDraft(canvasId);
  const { draft, model, inherited, change } = handle;
  const selection = useOpenCanvas((open) => open.selection);
  const [resized, setResized] = useState<{ selection: Selection | null; extra: number }>();
  // Enter may follow P before main's word of the new pin has arrived.
  const pinning = useRef<{ holds: Holds; stored: Promise<void> }>(null);
  const { letters, pins, typed } = useMemo(() => {
    const all = lettersOf(run.segments, cells, holds);
    const cellsOf = (some: typeof all): Set<number> => new Set(some.map(({ cell }) => cell));
    const typedLetters = all.filter((letter) => letter.typed && letter.tokens > 0);
    return { letters: all, pins: cellsOf(all.filter(showsPin)), typed: cellsOf(typedLetters) };
  }, [run.segments, cells, holds]);

  const selected = selection && stretchOf(selection);
  const chosen = selected ? lettersIn(letters, selected) : letters;
  const free = redoable(chosen);
  const extra = resized?.selection === selection ? resized.extra : 0;
  const planned: Redo | null = selected
    ? { type: 'selection', ...selected, extra }
    : pins.size > 0
      ? { type: 'rest' }
      : null;
  const ending: Redo | null = selected && { type: 'ending', start: selected.start };
  const withText = chosen.filter(({ text }) => text !== '');
  const unpins = withText.length > 0 && withText.every(({ cell }) => pins.has(cell));
  const gapTokens = (redo: Redo): number =>
    countTokens(afterRedo(letters, redo).filter(({ text }) => text === ''));

  function obstacleTo(redo: Redo): string | null {
    if (!model) return missingModel(draft);
    if (redo.type !== 'ending' && countTokens(free) === 0) {
      const isPinned = withText.some(showsPin);
      if (!selected) return 'All the text is pinned or typed by you, so there is no rest to redo.';
      return isPinned
        ? 'This is pinned. Unpin it to redo it.'
        : 'You typed this. To change it, edit it as a template.';
    }
    const obstacle = canvasObstacle(model.family, segmentsOf(afterRedo(letters, redo)));
    return obstacle && `${model.name} cannot do this. ${obstacle}`;
  }

  function start(redo: Redo | null): void {
    if (!redo || obstacleTo(redo) !== null) return;
    focusCells();
    attempt(() => redoRun(canvas, handle, redo));
  }

  function fillTemplate(): void {
    const opened = selected ? chosen.filter(({ pin, kind }) => pin === null && kind !== 'unused') : [];
    const template = formatTemplate(segmentsOf(withGaps(letters, opened)));
    change({ template, templateOff: false, basis: { runId: run.id, template } });
    focusOnceShown(TEMPLATE_ID);
  }

  return {
    possible: run.status !== 'streaming' && letters.some(({ kind }) => kind !== 'unused'),
    selected,
    pins,
    typed,
    unpins,
    obstacle: planned && run.status !== 'streaming' ? obstacleTo(planned) : null,
    temperature:
      model &&
      { ...redoDefaults(CANVAS_DEFAULTS[model.family]), ...inherited.canvas, ...draft.settings }.temperature,
    tokens: countTokens(free) + extra,
    canShorten:
      planned?.type === 'selection' && gapTokens({ ...planned, extra: extra - 1 }) < gapTokens(planned),
    resize: (by) => {
      setResized({ selection, extra: extra + by });
    },
    redo: () => {
      const pending = pinning.current;
      if (selected || pending?.holds !== holds) start(planned);
      else attempt(() => pending.stored.then(() => redoRun(canvas, handle, { type: 'rest' })));
    },
    redoEnding:
      model?.family === 'block' && ending && obstacleTo(ending) === null ? () => start(ending) : null,
    pin: () => {
      focusCells();
      if (!selected) return;
      useOpenCanvas.setState({ selection: null });
      const stored = Promise.try(() =>
        api().canvases.pinText({ canvasId, runId: run.id, cells: selected, pinned: !unpins }),
      );
      pinning.current = unpins ? null : { holds, stored };
      attempt(() => stored);
    },
    unpinAll: () => {
      focusCells();
      attempt(() => api().canvases.unpinAll({ canvasId }));
    },
    editAsTemplate: () => {
      if (draft.template !== draft.basis?.template && isUnsent(draft, runs)) {
        change({ templateOff: false });
        offer('The template holds text that you have not run yet.', 'Replace it', fillTemplate);
      } else fillTemplate();
    },
  };
}
