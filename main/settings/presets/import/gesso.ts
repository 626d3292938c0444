import type { z } from 'zod';
import { canvasSettingsSchema } from '../../../../contract/canvas.ts';
import { LOAD_OPTIONS, loadOptionsSchema } from '../../../../contract/load-options.ts';
import { PRESET_FORMAT } from '../../../../contract/presets.ts';
import { settingsSchema } from '../../../../contract/settings.ts';
import { Draft } from './draft.ts';
import type { Fields } from './fields.ts';
import { copyLogitBias } from './lm-studio-legacy.ts';
import { asFlag, asNumber } from './values.ts';

/** Gesso's own export. */
export function fromGesso(fields: Fields): Draft {
  const format = fields.number('gessoPreset') ?? PRESET_FORMAT;
  if (format > PRESET_FORMAT) {
    throw new Error(
      `A newer Gesso wrote it (format ${format}; this one reads up to ${PRESET_FORMAT}). Update Gesso.`,
    );
  }
  const draft = new Draft();
  draft.name = fields.text('name');
  draft.description = fields.text('description') ?? '';
  draft.systemPrompt = fields.text('systemPrompt') ?? '';

  const settings = fields.section('settings');
  if (settings.has('logit_bias')) draft.set('logit_bias', {});
  copyLogitBias(draft, settings, 'logit_bias');
  // The one setting for which null is a value.
  if (settings.has('thinking')) draft.set('thinking', null);
  copyAll(draft, settings, settingsSchema.omit({ logit_bias: true }).shape, draft.set.bind(draft));
  copyAll(draft, fields.section('canvas'), canvasSettingsSchema.shape, draft.setCanvas.bind(draft));
  copyAll(draft, fields.section('load'), loadOptionsSchema.shape, (name, value) => {
    const { inPresets, label } = LOAD_OPTIONS[name];
    if (name === 'adapters') draft.adapters = value === undefined ? undefined : [value].flat();
    else if (inPresets !== 'refused') draft.setLoad(name, value);
    else if (value) draft.warnings.push(`${name} was left out: only you can choose "${label}".`);
  });
  draft.finish(fields, { warnings: 'any' });
  return draft;
}

/** Each value is taken in the first spelling that its schema accepts. */
function copyAll<Name extends string>(
  draft: Draft,
  fields: Fields,
  shape: Record<Name, z.ZodType>,
  set: (name: NoInfer<Name>, value: unknown) => void,
): void {
  for (const [name, schema] of Object.entries(shape) as [Name, z.ZodType][]) {
    const value = fields.take(name);
    const lowered = typeof value === 'string' ? value.trim().toLowerCase() : undefined;
    const spellings = [value, asNumber(value), asFlag(value), lowered];
    set(name, spellings.find((spelt) => spelt !== undefined && schema.safeParse(spelt).success) ?? value);
  }
  draft.finish(fields);
}
