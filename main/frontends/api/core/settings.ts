import { z } from 'zod';
import { canvasSettingsSchema, type CanvasSettings } from '../../../../contract/canvas.ts';
import {
  parseSettings,
  settingsSchema,
  type Settings,
  type SettingsPatch,
} from '../../../../contract/settings.ts';
import { refusing } from '../http/errors.ts';
import { name as nameField } from '../http/fields.ts';

const NAMES = settingsSchema.keyof().options;
const CANVAS_FIELDS = canvasSettingsSchema.omit({ temperature: true, seed: true });
const CANVAS_ALONE = CANVAS_FIELDS.strip();
const SEEDS = 2 ** 32;

const unchecked = z.unknown().optional();

/** Our settings by name, and other servers' names for them. `overridesIn` checks their values. */
export const settingFields = z.object({
  ...(Object.fromEntries(NAMES.map((name) => [name, unchecked])) as Record<keyof Settings, typeof unchecked>),
  ...CANVAS_FIELDS.shape,
  preset: nameField.optional(),
  n_predict: unchecked,
  repetition_penalty: unchecked,
  cache_prompt: z.boolean().optional(),
  store: z.boolean().optional(),
  prompt_cache_retention: nameField.optional(),
  chat_template_kwargs: z.object({ enable_thinking: z.boolean().nullish() }).optional(),
});
export type SettingFields = z.infer<typeof settingFields>;

export interface Overrides {
  settings: SettingsPatch;
  canvas: CanvasSettings;
}

export function overridesIn(fields: SettingFields): Overrides {
  const { seed, stop } = fields;
  const respelt = {
    ...fields,
    max_tokens: fields.max_tokens ?? fields.n_predict,
    repeat_penalty: fields.repeat_penalty ?? fields.repetition_penalty,
    thinking: fields.thinking ?? fields.chat_template_kwargs?.enable_thinking ?? undefined,
    reproducible: fields.reproducible ?? (fields.cache_prompt === false || undefined),
    // OpenAI's seeds have 64 bits and a sign.
    seed: typeof seed === 'number' && seed !== -1 ? wrapSeed(seed) : seed,
    stop: stop === '' ? [] : Array.isArray(stop) ? stop.filter((text) => text !== '') : stop,
  };
  const settings: SettingsPatch = {};
  for (const name of NAMES) {
    const value = respelt[name];
    if (value !== undefined)
      Object.assign(
        settings,
        refusing(name, () => parseSettings({ [name]: value })),
      );
  }
  return { settings, canvas: CANVAS_ALONE.parse(fields) };
}

/** Whether the client asks, in OpenAI's words or llama-server's, that its prompt be kept off the disk. */
export function isEphemeral(fields: SettingFields): boolean {
  const { store, cache_prompt: cache, prompt_cache_retention: retention = '' } = fields;
  return store === false || cache === false || /^in[-_]memory$/.test(retention);
}

export function wrapSeed(seed: number): number {
  return ((seed % SEEDS) + SEEDS) % SEEDS;
}

/** A model here has no levels of effort, so a low one is a budget of tokens. */
const EFFORT_BUDGETS = { none: 0, minimal: 256, low: 1024, medium: 4096, high: -1, xhigh: -1, max: -1 };

export const effortSchema = z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']);

export function thinkingAt(effort: z.infer<typeof effortSchema> | null | undefined): SettingsPatch {
  if (!effort) return {};
  return effort === 'none' ? { thinking: false } : { thinking_budget: EFFORT_BUDGETS[effort] };
}
