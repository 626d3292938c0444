import { z } from 'zod';
import { canvasSettingsSchema } from './canvas.ts';
import { loadOptionsSchema } from './load-options.ts';
import { settingsPatchSchema } from './settings.ts';

export const MAX_PRESET_NAME_LENGTH = 80;
/** The largest file that is read as a preset. A long system prompt is a hundredth of it. */
export const MAX_PRESET_BYTES = 1 << 20;
export const PRESET_TOO_LARGE = 'It is over 1 MiB, which is far more than any preset.';

/** Each model has one choice of preset for the app and the command line, and another for the HTTP API. */
export const audienceSchema = z.enum(['app', 'api']);
export type Audience = z.infer<typeof audienceSchema>;

/** A chat's or a run's preset: an id, null for none, or undefined for the model's default. */
export const presetReferenceSchema = z.string().nullish();
export type PresetReference = z.infer<typeof presetReferenceSchema>;

/** What a preset sets. Whatever it leaves out, an empty system prompt included, comes from the layers below it. */
export const presetValuesSchema = z.object({
  settings: settingsPatchSchema,
  systemPrompt: z.string(),
  canvas: canvasSettingsSchema,
  load: loadOptionsSchema,
});
export type PresetValues = z.infer<typeof presetValuesSchema>;

export const NO_VALUES: PresetValues = { settings: {}, systemPrompt: '', canvas: {}, load: {} };

export const presetSchema = z.object({
  id: z.string(),
  /** Unique, whatever its letter case. */
  name: z.string(),
  description: z.string(),
  /** It ships with Gesso, and can be duplicated but not changed. */
  builtIn: z.boolean(),
  ...presetValuesSchema.shape,
  /** What its import could not carry over, one setting a line. */
  warnings: z.array(z.string()),
});
export type Preset = z.infer<typeof presetSchema>;

export const presetFieldsSchema = presetSchema.omit({ id: true, builtIn: true }).partial();
export type PresetFields = z.infer<typeof presetFieldsSchema>;

/** What came of importing the presets that another app keeps on this computer. */
export const foundImportSchema = z.object({ imported: z.array(presetSchema), refusals: z.array(z.string()) });
export type FoundImport = z.infer<typeof foundImportSchema>;

export const presetChoiceSchema = z.object({
  model: z.string(),
  audience: audienceSchema,
  presetId: z.string(),
});
export type PresetChoice = z.infer<typeof presetChoiceSchema>;

export const presetListSchema = z.object({
  /** The user's own by name, then the built-in ones. */
  presets: z.array(presetSchema),
  choices: z.array(presetChoiceSchema),
});
export type PresetList = z.infer<typeof presetListSchema>;

/** What a model's authors recommend, and what of it could not be used. Only Ollama's have more than sampling. */
export const ownSettingsSchema = z.object({
  settings: settingsPatchSchema,
  systemPrompt: z.string().optional(),
  load: loadOptionsSchema.optional(),
  warnings: z.array(z.string()),
});
export type OwnSettings = z.infer<typeof ownSettingsSchema>;

/** What the makers of a model in the catalogue recommend. */
export const recommendedSchema = z.object({
  settings: settingsPatchSchema,
  /** What lies over `settings` for a reply that thinks. */
  whenThinking: settingsPatchSchema.optional(),
  /** False for a starter, whose first answer must not begin with minutes of thought. The API follows the template. */
  thinksInApp: z.boolean().optional(),
});
export type Recommended = z.infer<typeof recommendedSchema>;

/** All that a model brings to its settings. */
export const modelSettingsSchema = ownSettingsSchema.extend({
  recommended: recommendedSchema.optional(),
  /** What a generation_config.json beside it states, if it has one. */
  configured: settingsPatchSchema.optional(),
  /** Whether it thinks when nothing says. Missing if its template cannot turn thinking on and off. */
  thinksByDefault: z.boolean().optional(),
});
export type ModelSettings = z.infer<typeof modelSettingsSchema>;

/**
 * The preset that applies: the one asked for, none for null, and otherwise the model's choice.
 * That choice also stands in for a preset that has been deleted.
 */
export function presetInUse(
  { presets, choices }: PresetList,
  { model, audience, preset }: { model: string | null; audience: Audience; preset?: PresetReference },
): Preset | undefined {
  if (preset === null) return undefined;
  const chosen = choices.find((choice) => choice.model === model && choice.audience === audience);
  return presets.find(({ id }) => id === preset) ?? presets.find(({ id }) => id === chosen?.presetId);
}

/** Raised only when an older Gesso would misread a file. One that merely lacks a setting warns of it. */
export const PRESET_FORMAT = 1;

/** A preset as a file that Gesso imports without loss. */
export function exportPreset({ name, description, settings, systemPrompt, canvas, load }: Preset): string {
  const file = { gessoPreset: PRESET_FORMAT, name, description, settings, systemPrompt, canvas, load };
  return `${JSON.stringify(file, null, 2)}\n`;
}

export function exportFileName({ name }: Preset): string {
  return `${name.replaceAll(/[<>:"/\\|?*]/g, '-')}.gesso.json`;
}
