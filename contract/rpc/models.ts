import { eventIterator, oc } from '@orpc/contract';
import { z } from 'zod';
import { loadChangeSchema } from '../engine.ts';
import { loadPlanSchema } from '../load-plan.ts';
import { diskSchema } from '../model-folders.ts';
import { catalogueEntrySchema, modelSchema, transferSchema } from '../models.ts';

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
  /** The chat template in a model's file. */
  template: oc.input(modelName).output(z.string().nullable()),
  /** What the app's next load of a model would choose and take, with its default preset. */
  plan: oc.input(modelName).output(loadPlanSchema),
};
