import { z } from 'zod';
import { canvasSettingsSchema } from '../../../contract/canvas.ts';
import { loadOptionsSchema, type LoadOptions } from '../../../contract/load-options.ts';
import {
  presetReferenceSchema,
  type Audience,
  type Preset,
  type PresetChoice,
  type PresetReference,
} from '../../../contract/presets.ts';
import { settingsPatchSchema } from '../../../contract/settings.ts';
import type { Database } from '../sqlite/database.ts';
import { jsonText, validFields } from '../sqlite/json.ts';
import { erase } from './erasure.ts';

/** One bad value costs that value, and never the preset. */
const rowSchema = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string(),
  systemPrompt: z.string(),
  settings: jsonText.pipe(validFields(settingsPatchSchema)).catch({}),
  canvas: jsonText.pipe(validFields(canvasSettingsSchema)).catch({}),
  load: jsonText.pipe(validFields(loadOptionsSchema)).catch({}),
  warnings: jsonText.pipe(z.array(z.string())).catch([]),
});

/** A chat's or a run's preset. SQL's NULL is the model's default, and JSON's null is none. */
export const presetColumn = z
  .preprocess((text) => text ?? undefined, jsonText.pipe(presetReferenceSchema))
  .catch(undefined);

export function presetToColumn(preset: PresetReference): string | null {
  return preset === undefined ? null : JSON.stringify(preset);
}

const COLUMNS = 'id, name, description, system_prompt AS systemPrompt, settings, canvas, load, warnings';

function presetOf(row: unknown): Preset {
  return { ...rowSchema.parse(row), builtIn: false };
}

export function listPresets(database: Database): Preset[] {
  return database
    .prepare(`SELECT ${COLUMNS} FROM presets WHERE deleted_at IS NULL ORDER BY name COLLATE NOCASE`)
    .all()
    .map(presetOf);
}

/** Of every preset, deleted or not. */
export function listPresetLoads(database: Database): LoadOptions[] {
  return database
    .prepare('SELECT load FROM presets')
    .pluck()
    .all()
    .map((load) => rowSchema.shape.load.parse(load));
}

export function readDeletedPreset(database: Database, id: string): Preset | undefined {
  const row = database
    .prepare(`SELECT ${COLUMNS} FROM presets WHERE id = ? AND deleted_at IS NOT NULL`)
    .get(id);
  return row === undefined ? undefined : presetOf(row);
}

/** Adds a preset, or replaces the one with its id, deleted or not. */
export function savePreset(database: Database, preset: Preset): void {
  const { id, name, description, systemPrompt, settings, canvas, load, warnings } = preset;
  database
    .prepare(
      `INSERT OR REPLACE INTO presets (id, name, description, system_prompt, settings, canvas, load, warnings)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
    )
    .run(
      id,
      name,
      description,
      systemPrompt,
      ...[settings, canvas, load, warnings].map((value) => JSON.stringify(value)),
    );
}

export function markPresetDeleted(database: Database, id: string, time: number): void {
  database.prepare('UPDATE presets SET deleted_at = ? WHERE id = ?').run(time, id);
}

export function purgePresets(database: Database, deletedBefore: number): void {
  const expired = 'FROM presets WHERE deleted_at < ?';
  for (const id of database.prepare(`SELECT id ${expired}`).pluck().all(deletedBefore))
    database.prepare('DELETE FROM preset_choices WHERE preset_id = ?').run(id);
  erase(database, expired, deletedBefore);
}

export function listChoices(database: Database): PresetChoice[] {
  return database
    .prepare<[], PresetChoice>(
      'SELECT model, audience, preset_id AS presetId FROM preset_choices ORDER BY model, audience DESC',
    )
    .all();
}

export function saveChoice(
  database: Database,
  model: string,
  audience: Audience,
  presetId: string | null,
): void {
  if (presetId === null) {
    database.prepare('DELETE FROM preset_choices WHERE model = ? AND audience = ?').run(model, audience);
  } else {
    database.prepare('INSERT OR REPLACE INTO preset_choices VALUES (?, ?, ?)').run(model, audience, presetId);
  }
}
