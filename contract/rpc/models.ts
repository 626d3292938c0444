import { eventIterator, oc } from '@orpc/contract';
import { z } from 'zod';
import { preferencesSchema } from '../app.ts';
import { engineStatusSchema, loadPlanSchema, residencySchema } from '../engine.ts';
import {
  hubAccessSchema,
  hubFitSchema,
  hubPageSchema,
  hubProblemSchema,
  MAX_QUERY_LENGTH,
  quantizationSchema,
  repoSchema,
  type HubAnswer,
} from '../hub.ts';
import { loadChangeSchema, loadOptionsSchema } from '../load-options.ts';
import { diskSchema } from '../model-folders.ts';
import { catalogueEntrySchema, modelDrafterSchema, modelProjectorSchema, modelSchema } from '../models.ts';
import {
  audienceSchema,
  foundImportSchema,
  MAX_PRESET_BYTES,
  modelSettingsSchema,
  presetFieldsSchema,
  presetListSchema,
  presetSchema,
} from '../presets.ts';
import { newRemoteSchema, remoteEngineSchema } from '../remotes.ts';
import { settingsPatchSchema } from '../settings.ts';
import { transferSchema } from '../transfers.ts';

const transferId = z.object({ transferId: z.string() });
const modelName = z.object({ name: z.string() });
const folder = z.object({ path: z.string() });

export const models = {
  list: oc.output(eventIterator(z.array(modelSchema))),
  catalogue: oc.output(z.array(catalogueEntrySchema)),
  /** Starts adding an `hf:` reference, a GGUF path or a safetensors folder; null asks for the starter. */
  add: oc.input(z.object({ reference: z.string().nullable() })).output(transferId),
  transfers: oc.output(eventIterator(z.array(transferSchema))),
  /** Cancels a transfer if it still runs, keeping what it has downloaded, and takes it off the list. */
  dismiss: oc.input(transferId).output(z.void()),
  pause: oc.input(transferId).output(z.void()),
  /** Puts a transfer that is paused, or has failed, back in the queue. */
  resume: oc.input(transferId).output(z.void()),
  /** Dismisses a transfer, and deletes what it has downloaded. */
  cancel: oc.input(transferId).output(z.void()),
  /** The folders that are searched for models, and what the last scan met in each. */
  disk: oc.output(eventIterator(diskSchema)),
  scan: oc.output(z.void()),
  addFolder: oc.input(folder).output(z.void()),
  removeFolder: oc.input(folder).output(z.void()),
  showHidden: oc.output(z.void()),
  changeLoad: oc.input(modelName.extend(loadChangeSchema.shape)).output(z.void()),
  /** The path to save for an adapter that was typed or chosen. Refuses what is none, or does not fit `model`. */
  checkAdapter: oc.input(z.object({ path: z.string(), model: z.string().optional() })).output(z.string()),
  /** The chat template in a model's file. */
  template: oc.input(modelName).output(z.string().nullable()),
  projector: oc.input(modelName).output(modelProjectorSchema),
  drafter: oc.input(modelName).output(modelDrafterSchema),
  /** What the app's next load of a model would choose and take, with its default preset. */
  plan: oc.input(modelName).output(loadPlanSchema),
};

function answer<T>(value: z.ZodType<T, T>): z.ZodType<HubAnswer<T>, HubAnswer<T>> {
  return z.union([z.object({ value }), z.object({ problem: hubProblemSchema })]);
}

export const hub = {
  /** Repositories with GGUFs, the most downloaded first. */
  search: oc
    .input(z.object({ query: z.string().max(MAX_QUERY_LENGTH), cursor: z.string().optional() }))
    .output(answer(hubPageSchema)),
  /** Smallest first. */
  quantizations: oc.input(z.object({ repo: repoSchema })).output(answer(z.array(quantizationSchema))),
  /** Reads headers from the hub the first time, and makes no request for another context length. */
  fit: oc
    .input(z.object({ repo: repoSchema, contextLength: loadOptionsSchema.shape.contextLength }))
    .output(answer(hubFitSchema)),
  /** Makes no request. */
  access: oc.output(hubAccessSchema),
  /** Saves a token if the hub accepts it, and returns its account's name. */
  saveToken: oc.input(z.object({ token: z.string() })).output(z.object({ account: z.string() })),
  removeToken: oc.output(z.void()),
};

export const remotes = {
  list: oc.output(eventIterator(z.array(remoteEngineSchema))),
  /** Fails, adding nothing, unless the server lists its models. */
  add: oc.input(newRemoteSchema).output(remoteEngineSchema),
  /** Asks every engine for its models again. */
  refresh: oc.output(z.void()),
  /** The settings that would have an effect, but that this model's engine cannot be sent. */
  unsent: oc
    .input(z.object({ model: z.string(), settings: settingsPatchSchema }))
    .output(z.array(z.string())),
};

export const engine = {
  status: oc.output(eventIterator(engineStatusSchema)),
  residency: oc.output(eventIterator(residencySchema)),
  load: oc.input(modelName).output(z.void()),
  /** Of one model, or of all. Also cancels a load. */
  unload: oc.input(modelName.optional()).output(z.void()),
};

const presetId = z.object({ presetId: z.string() });

export const presets = {
  list: oc.output(eventIterator(presetListSchema)),
  /** `chatTemplate` is the one that replaces the file's, if any does. */
  ownSettings: oc
    .input(z.object({ model: z.string(), chatTemplate: z.string().optional() }))
    .output(modelSettingsSchema),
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

export const preferences = {
  watch: oc.output(eventIterator(preferencesSchema)),
  update: oc.input(preferencesSchema.partial()).output(z.void()),
  changeLoad: oc.input(loadChangeSchema).output(z.void()),
};
