import { eventIterator, oc } from '@orpc/contract';
import { z } from 'zod';
import { newRemoteSchema, remoteEngineSchema } from '../remotes.ts';
import { settingsPatchSchema } from '../settings.ts';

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
