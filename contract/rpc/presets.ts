import { eventIterator, oc } from '@orpc/contract';
import { z } from 'zod';
import {
  audienceSchema,
  foundImportSchema,
  MAX_PRESET_BYTES,
  ownSettingsSchema,
  presetFieldsSchema,
  presetListSchema,
  presetSchema,
} from '../presets.ts';

const presetId = z.object({ presetId: z.string() });

export const presets = {
  list: oc.output(eventIterator(presetListSchema)),
  ownSettings: oc.input(z.object({ model: z.string() })).output(ownSettingsSchema),
  create: oc.input(presetFieldsSchema).output(presetSchema),
  /** The file's bytes, since only main can tell their encoding. */
  import: oc
    .input(z.object({ fileName: z.string(), base64: z.base64().max(2 * MAX_PRESET_BYTES) }))
    .output(presetSchema),
  /** How many presets LM Studio keeps on this computer. */
  countFound: oc.output(z.number()),
  importFound: oc.output(foundImportSchema),
  duplicate: oc.input(presetId).output(presetSchema),
  /** Replaces each field that is given, whole. */
  update: oc.input(presetId.extend(presetFieldsSchema.shape)).output(presetSchema),
  /** Sets a model's default. Null is none. */
  choose: oc
    .input(z.object({ model: z.string(), audience: audienceSchema, presetId: z.string().nullable() }))
    .output(z.void()),
};
