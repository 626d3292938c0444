// A work is a chat or a canvas: what the user makes with a model, and what the sidebar lists.
import { z } from 'zod';
import { timingsSchema, usageSchema } from './engine.ts';

/** A work, as a list shows it. */
export const workSummarySchema = z.object({ id: z.string(), title: z.string(), updatedAt: z.number() });
export type WorkSummary = z.infer<typeof workSummarySchema>;

/** How far a reply or a run has got, and how it went. */
export const progressSchema = z.object({
  /** `length` ran into a limit; `failed` has an `error`, and keeps what had arrived. */
  status: z.enum(['streaming', 'complete', 'stopped', 'length', 'failed']),
  error: z.string().nullable(),
  /** What the user should know about it, such as old turns left out. */
  notices: z.array(z.string()),
  /** While a remote engine is silent, the sentence that says so. It is not stored. */
  waiting: z.string().optional(),
  usage: usageSchema.nullable(),
  timings: timingsSchema.nullable(),
});
export type Progress = z.infer<typeof progressSchema>;

export const listEntrySchema = workSummarySchema.extend({ pinned: z.boolean().optional() });
export type ListEntry = z.infer<typeof listEntrySchema>;

/** How a list differs from the last one sent. If `whole`, there was none, and `changed` is all of it. */
export const listChangeSchema = z.object({
  whole: z.boolean(),
  changed: z.array(listEntrySchema),
  removed: z.array(z.string()),
});
export type ListChange = z.infer<typeof listChangeSchema>;
