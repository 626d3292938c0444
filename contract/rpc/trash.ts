import { eventIterator, oc } from '@orpc/contract';
import { z } from 'zod';
import { thingSchema, trashItemSchema } from '../trash.ts';

export const trash = {
  /** The last deleted first. */
  list: oc.output(eventIterator(z.array(trashItemSchema))),
  /** The ids of the chats and canvases that have not been erased, in the Trash or out of it. */
  kept: oc.output(z.array(z.string())),
  /** Moves a thing to the Trash, and says what it goes by there. */
  remove: oc.input(thingSchema).output(thingSchema),
  /** Removes a model for good, without the Trash. That works on a full disk. */
  eraseModel: oc.input(z.object({ name: z.string() })).output(z.void()),
  /** Returns the name that it has now, which is a new one if its own was taken meanwhile. */
  restore: oc.input(thingSchema).output(z.object({ name: z.string() })),
  /** Erases those of these that are still in the Trash, for good. */
  erase: oc.input(z.object({ things: z.array(thingSchema) })).output(z.void()),
};
