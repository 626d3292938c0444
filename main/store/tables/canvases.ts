import { z } from 'zod';
import { canvasSettingsSchema, frameSchema, type Frame } from '../../../contract/canvas.ts';
import { holdsSchema, runSchema, type Canvas, type Holds, type Run } from '../../../contract/canvases.ts';
import type { WorkSummary } from '../../../contract/works.ts';
import { inTransaction, type Database } from '../sqlite/database.ts';
import { jsonText, toJson, validFields } from '../sqlite/json.ts';
import { presetColumn, presetToColumn } from './presets.ts';
import { progressColumns, progressToRow } from './progress.ts';

const runRowSchema = runSchema.extend({
  ...progressColumns,
  isRedo: z.coerce.boolean(),
  preset: presetColumn,
  segments: jsonText.pipe(runSchema.shape.segments).catch([]),
  settings: jsonText.pipe(validFields(canvasSettingsSchema)).catch({}),
  resolved: jsonText.pipe(validFields(canvasSettingsSchema).nullable()).catch(null),
}) satisfies z.ZodType<Run>;

const frameRowSchema = jsonText.pipe(frameSchema);
const typedColumn = jsonText.pipe(holdsSchema.shape.typed).nullable().catch(null);

export function insertCanvas(database: Database, canvas: WorkSummary): void {
  database
    .prepare(
      'INSERT INTO canvases (id, title, created_at, updated_at) VALUES (:id, :title, :updatedAt, :updatedAt)',
    )
    .run(canvas);
}

/** Stores a run and puts it on show. Call it inside a transaction. */
export function appendRun(database: Database, canvasId: string, run: Run, holds: Holds): void {
  database
    .prepare(
      `INSERT INTO runs (id, canvas_id, parent_id, model, prompt, segments, settings, resolved, status, error,
                         notices, usage, timings, created_at, text, preset, is_redo, typed)
       VALUES (:id, :canvasId, :parentId, :model, :prompt, :segments, :settings, :resolved, :status, :error,
               :notices, :usage, :timings, :createdAt, :text, :preset, :isRedo, :typed)`,
    )
    .run({ ...toRow(run), canvasId, typed: toJson(holds.typed) });
  savePins(database, run.id, holds.pins);
  database
    .prepare('UPDATE canvases SET run_id = ?, updated_at = ? WHERE id = ?')
    .run(run.id, run.createdAt, canvasId);
}

/** Saves the fields that change while a run goes on, and its frames from `from` on. */
export function updateRun(database: Database, run: Run, frames: readonly Frame[], from: number): void {
  const insertFrame = database.prepare('INSERT INTO frames (run_id, position, frame) VALUES (?, ?, ?)');
  inTransaction(database, () => {
    database
      .prepare(
        `UPDATE runs
         SET text = :text, resolved = :resolved, status = :status, error = :error,
             notices = :notices, usage = :usage, timings = :timings
         WHERE id = :id`,
      )
      .run(toRow(run));
    frames.slice(from).forEach((frame, offset) => insertFrame.run(run.id, from + offset, toJson(frame)));
  });
}

export function setShownRun(database: Database, canvasId: string, runId: string): void {
  database.prepare('UPDATE canvases SET run_id = ? WHERE id = ?').run(runId, canvasId);
}

/** The canvas without its frames and holds, unless it is unknown or deleted. A lost run gives way to the newest. */
export function readCanvas(database: Database, id: string): Omit<Canvas, 'frames' | 'holds'> | undefined {
  const row = database
    .prepare<[string], WorkSummary & { runId: string | null }>(
      `SELECT id, title, updated_at AS updatedAt, run_id AS runId FROM canvases
       WHERE id = ? AND deleted_at IS NULL`,
    )
    .get(id);
  if (row === undefined) return undefined;
  const { runId, ...summary } = row;
  const runs = database
    .prepare(
      `SELECT *, parent_id AS parentId, is_redo AS isRedo, created_at AS createdAt FROM runs
       WHERE canvas_id = ? ORDER BY rowid`,
    )
    .all(id)
    .map((run) => runRowSchema.parse(run));
  const run = runs.find((candidate) => candidate.id === runId) ?? runs.at(-1);
  return run && { ...summary, runs, run };
}

/** A damaged frame is left out, and the others still play. */
export function readFrames(database: Database, runId: string): Frame[] {
  return database
    .prepare('SELECT frame FROM frames WHERE run_id = ? ORDER BY position')
    .pluck()
    .all(runId)
    .flatMap((text) => frameRowSchema.safeParse(text).data ?? []);
}

/** Null where it was not stored, or is damaged. */
export function readTyped(database: Database, runId: string): Holds['typed'] | null {
  return typedColumn.parse(database.prepare('SELECT typed FROM runs WHERE id = ?').pluck().get(runId));
}

export function readPins(database: Database, runId: string): Holds['pins'] {
  return database
    .prepare<[string], Holds['pins'][number]>(
      'SELECT id, start, start + length AS "end" FROM pins WHERE run_id = ? ORDER BY start',
    )
    .all(runId);
}

/** Replaces a run's pins. Call it inside a transaction. */
export function savePins(database: Database, runId: string, pins: Holds['pins']): void {
  database.prepare('DELETE FROM pins WHERE run_id = ?').run(runId);
  const insert = database.prepare('INSERT INTO pins (run_id, start, length, id) VALUES (?, ?, ?, ?)');
  for (const { id, start, end } of pins) insert.run(runId, start, end - start, id);
}

/** Takes pins out of every run of a canvas: those with these ids, or all. */
export function removePins(database: Database, canvasId: string, ids?: readonly string[]): void {
  database
    .prepare(
      `DELETE FROM pins WHERE run_id IN (SELECT id FROM runs WHERE canvas_id = :canvasId)
       AND (:ids IS NULL OR pins.id IN (SELECT value FROM json_each(:ids)))`,
    )
    .run({ canvasId, ids: ids ? toJson(ids) : null });
}

function toRow(run: Run): Record<string, unknown> {
  return {
    ...run,
    ...progressToRow(run),
    isRedo: Number(run.isRedo),
    preset: presetToColumn(run.preset),
    segments: toJson(run.segments),
    settings: toJson(run.settings),
    resolved: toJson(run.resolved),
  };
}
