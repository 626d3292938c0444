import { randomUUID } from 'node:crypto';
import { CANVAS_DEFAULTS, redoDefaults } from '../../../contract/canvas-defaults.ts';
import {
  afterRedo,
  cellsAt,
  countTokens,
  gapOf,
  lettersIn,
  lettersOf,
  segmentsOf,
  showsPin,
  type Letter,
} from '../../../contract/canvas-edits.ts';
import type { Frame } from '../../../contract/canvas.ts';
import type {
  Canvas,
  CanvasEvent,
  Holds,
  NextRun,
  PinRequest,
  RedoRequest,
  Run,
  RunRequest,
} from '../../../contract/canvases.ts';
import { textOf } from '../../../contract/parts.ts';
import type { GenerationEvent } from '../../inference/generation.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import { inTransaction } from '../../store/sqlite/database.ts';
import { foldProgress, follow, type Writer } from '../works/recording.ts';
import { titleFrom } from '../works/title.ts';
import { Works, type WorkKind, type WorksOptions } from '../works/works.ts';
import { carryPins, holdsOf, keepPins, markTyped, templateLetters } from './holds.ts';
import { checkRun, generationRequest } from './request.ts';
import * as store from '../../store/tables/canvases.ts';

type Snapshot = Extract<CanvasEvent, { type: 'snapshot' }>;
type CanvasUpdate = Exclude<CanvasEvent, Snapshot>;

interface RunWriter extends Writer {
  row: Run;
  frames: Frame[];
  storedFrames: number;
}

/** A run that is about to start. */
interface Beginning extends Pick<Run, 'parentId' | 'isRedo'> {
  /** The run's text and gaps. An empty list asks for a free reply. */
  letters: Letter[];
}

const CANVASES: WorkKind<Canvas, Snapshot, CanvasUpdate> = {
  table: 'canvases',
  progressTable: 'runs',
  noun: 'run',
  errors: {
    gone: 'That canvas no longer exists.',
    busy: 'A run is still going on in this canvas. Stop it, or wait for it.',
    busyElsewhere: 'Another Gesso process is working on this canvas. Stop it there, or wait for it.',
    closing: 'Gesso is closing, so the run was not started.',
    interrupted: 'This run was interrupted: Gesso closed unexpectedly in the middle of it.',
  },
  latest: (canvas) => canvas.run,
  snapshot: (canvas) => ({ type: 'snapshot', canvas }),
  // A timeline needs every step, so a slow watcher gets them all, together.
  merge: (earlier, later) =>
    earlier.type === 'frames' && later.type === 'frames'
      ? { type: 'frames', frames: [...earlier.frames, ...later.frames] }
      : later,
};

/** The user's canvases. Each is a tree of runs, of which one is on show; while a run goes on, it is that one. */
export class Canvases extends Works<Canvas, Snapshot, CanvasUpdate, RunWriter> {
  constructor(options: WorksOptions) {
    super(options, CANVASES);
  }

  /** Stores a canvas and starts its first run. Returns its id. */
  start(request: RunRequest): string {
    const id = randomUUID();
    this.#begin(id, request, (resolved) => {
      checkRun(resolved, request);
      store.insertCanvas(this.options.database, { id, title: titleOf(request), updatedAt: Date.now() });
      return { parentId: null, isRedo: false, letters: templateLetters(request.segments, []) };
    });
    return id;
  }

  /** Starts a run that follows the one on show, and keeps its pins. */
  run(canvasId: string, request: NextRun): void {
    this.#begin(canvasId, request, (resolved) => {
      checkRun(resolved, request);
      const canvas = this.idle(canvasId);
      const shown = shownLetters(canvas);
      // Around pins, a free reply is one long gap.
      const isOneGap = request.segments.length === 0 && canvas.holds.pins.length > 0;
      const template = isOneGap
        ? [gapOf(resolved.canvas.length ?? countTokens(shown))]
        : templateLetters(request.segments, this.#lettersOf(canvas.runs, request.basis));
      return { parentId: canvas.run.id, isRedo: false, letters: keepPins(shown, template) };
    });
  }

  /** Starts a run that writes part of the one on show again, but nothing that is pinned or typed. */
  redo(canvasId: string, request: RedoRequest): void {
    this.#begin(canvasId, request, () => {
      const letters = afterRedo(shownLetters(this.#showing(canvasId, request.runId)), request.redo);
      return { parentId: request.runId, isRedo: true, letters };
    });
  }

  /** Pins cells of the run on show, or takes their pins out of every run. */
  pinText(canvasId: string, { runId, cells, pinned }: PinRequest): void {
    const { database } = this.options;
    inTransaction(database, () => {
      const letters = shownLetters(this.#showing(canvasId, runId));
      const chosen = lettersIn(letters, cells).filter(({ text }) => text !== '');
      if (pinned) {
        for (const letter of chosen) letter.pin ??= `${runId}:${letter.cell}`;
        store.savePins(database, runId, holdsOf(letters).pins);
      } else {
        store.removePins(
          database,
          canvasId,
          chosen.filter(showsPin).flatMap(({ pin }) => pin ?? []),
        );
      }
    });
    this.changed(canvasId);
  }

  unpinAll(canvasId: string): void {
    this.idle(canvasId);
    store.removePins(this.options.database, canvasId);
    this.changed(canvasId);
  }

  /** Puts another of its runs on show, which is all that undoing and redoing take. The pins go along. */
  show(canvasId: string, runId: string): void {
    const { database } = this.options;
    inTransaction(database, () => {
      const canvas = this.idle(canvasId);
      if (!canvas.runs.some(({ id }) => id === runId)) throw new Error('This canvas has no such run.');
      if (canvas.holds.pins.length > 0) {
        const letters = carryPins(shownLetters(canvas), this.#lettersOf(canvas.runs, runId));
        store.savePins(database, runId, holdsOf(letters).pins);
      }
      store.setShownRun(database, canvasId, runId);
    });
    this.changed(canvasId);
  }

  protected load(canvasId: string): Canvas | undefined {
    const canvas = store.readCanvas(this.options.database, canvasId);
    if (!canvas) return undefined;
    const current = (stored: Run): Run => ({ ...(this.writerOf(stored.id)?.row ?? stored) });
    return {
      ...canvas,
      runs: canvas.runs.map(current),
      run: current(canvas.run),
      frames: this.#framesOf(canvas.run),
      holds: this.#holdsOf(canvas.runs, canvas.run),
    };
  }

  protected save(writer: RunWriter): void {
    store.updateRun(this.options.database, writer.row, writer.frames, writer.storedFrames);
    writer.storedFrames = writer.frames.length;
  }

  protected hear(_writer: RunWriter, event: GenerationEvent): CanvasUpdate | undefined {
    if (event.type === 'frame') return { type: 'frames', frames: [event.frame] };
    return event.type === 'reading' ? event : undefined;
  }

  #showing(canvasId: string, runId: string): Canvas {
    const canvas = this.idle(canvasId);
    if (canvas.run.id === runId) return canvas;
    throw new Error('Another run of this canvas is on show by now. Look at it, and try again.');
  }

  #framesOf({ id }: Run): Frame[] {
    return this.writerOf(id)?.frames.slice() ?? store.readFrames(this.options.database, id);
  }

  /** None, if the run is not among `runs`. */
  #lettersOf(runs: readonly Run[], runId: string | null | undefined): Letter[] {
    const run = runs.find(({ id }) => id === runId);
    return run ? shownLetters({ run, frames: this.#framesOf(run), holds: this.#holdsOf(runs, run) }) : [];
  }

  /** Runs stored before format 12 do not say what was typed. It is all that they did not take from their parent. */
  #holdsOf(runs: readonly Run[], run: Run): Holds {
    const { database } = this.options;
    const pins = store.readPins(database, run.id);
    const typed = run.segments.length > 0 ? store.readTyped(database, run.id) : [];
    if (typed) return { typed, pins };
    const letters = shownLetters({ run, frames: this.#framesOf(run), holds: { typed: [], pins: [] } });
    const parent = this.#lettersOf(runs.slice(0, runs.indexOf(run)), run.parentId);
    return { typed: holdsOf(markTyped(afterRedo(letters, { type: 'again' }), parent)).typed, pins };
  }

  /** `prepare` is called inside the transaction that stores the run. */
  #begin(
    canvasId: string,
    request: Omit<RunRequest, 'segments'>,
    prepare: (resolved: Resolution) => Beginning,
  ): void {
    const { database, inference, presets } = this.options;
    const { model: name, prompt, preset, settings } = request;
    this.record(canvasId, () => {
      const resolved = presets.resolve({
        model: name,
        audience: 'app',
        preset,
        overrides: { canvas: settings },
      });
      const { model, family, notices } = resolved;
      const { letters, ...lineage } = prepare(resolved);
      const segments = segmentsOf(letters);
      const canvas = { ...(lineage.isRedo && redoDefaults(CANVAS_DEFAULTS[family])), ...resolved.canvas };
      // The length is that of a free reply. Gaps have their own.
      if (segments.length > 0) delete canvas.length;
      const generation = generationRequest({ ...resolved, canvas }, { prompt, segments });
      const row: Run = {
        id: randomUUID(),
        ...lineage,
        model: model.name,
        prompt,
        segments,
        preset,
        settings,
        notices,
        ...begun(),
      };
      const given = letters
        .filter(({ text }) => text !== '')
        .map((letter, address) => ({ ...letter, address }));
      store.appendRun(database, canvasId, row, holdsOf(given));
      const frames: Frame[] = [];
      const run: Writer['run'] = (signal, listener) =>
        follow(inference.generate(model, generation, signal), (event) => {
          if (!foldProgress(row, event)) return;
          if (event.type === 'frame') frames.push(event.frame);
          if (event.type === 'parts') row.text += textOf(event.parts);
          if (event.type === 'done') row.resolved = event.result.canvas?.settings ?? null;
          listener(event);
        });
      return { row, frames, storedFrames: 0, run };
    });
  }
}

function shownLetters({ run, frames, holds }: Pick<Canvas, 'run' | 'frames' | 'holds'>): Letter[] {
  return lettersOf(run.segments, cellsAt(frames), holds);
}

function begun(): Pick<Run, 'status' | 'error' | 'usage' | 'timings' | 'resolved' | 'text' | 'createdAt'> {
  return {
    status: 'streaming',
    error: null,
    usage: null,
    timings: null,
    resolved: null,
    text: '',
    createdAt: Date.now(),
  };
}

function titleOf({ prompt, segments }: RunRequest): string {
  const outline = segments.map((segment) => (segment.type === 'text' ? segment.text : '___')).join('');
  return titleFrom(prompt.trim() === '' ? outline : prompt);
}
