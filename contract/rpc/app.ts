import { eventIterator, oc } from '@orpc/contract';
import { z } from 'zod';
import { logLineSchema, outcomeSchema } from '../activity.ts';
import { apiRequestSchema, apiSettingsSchema, apiStatusSchema } from '../api.ts';
import { appInfoSchema, commandSchema } from '../app.ts';
import { dataNoticeSchema } from '../data.ts';

export const app = {
  info: oc.output(appInfoSchema),
  commands: oc.output(eventIterator(commandSchema)),
  /** The native picker, on the desktop alone. Null when the user cancels. */
  choosePath: oc
    .input(z.object({ kind: z.enum(['gguf', 'folder', 'models', 'adapter']) }))
    .output(z.string().nullable()),
};

export const activity = {
  outcomes: oc.output(eventIterator(z.array(outcomeSchema))),
  /** The recent lines first, then each new batch. */
  log: oc.output(eventIterator(z.array(logLineSchema))),
};

export const api = {
  status: oc.output(eventIterator(apiStatusSchema)),
  /** Replaces each setting that is given, whole, and starts, moves or stops the server to match. */
  update: oc.input(apiSettingsSchema.partial()).output(z.void()),
  /** Those under way and the latest that have ended, newest first. */
  requests: oc.output(eventIterator(z.array(apiRequestSchema))),
};

export const data = {
  notice: oc.output(eventIterator(dataNoticeSchema.nullable())),
  dismissNotice: oc.output(z.void()),
};
