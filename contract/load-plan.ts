import { z } from 'zod';
import { memorySchema, placementSchema } from './engine.ts';

/** What loading a model would choose and take here, worked out from its header. A choice has its load option's name. */
export const loadPlanSchema = placementSchema.omit({ logits: true }).extend({
  trainedContextLength: z.number().nullable(),
  /** How many requests it would answer at once. */
  parallel: z.number(),
  /** All that its process would hold with the context full. */
  memory: memorySchema,
  /** The bytes of `memory` that are weights, and those that are the context and its working memory. */
  weights: z.number(),
  context: z.number(),
  /** All main memory, and what is free on the GPU. */
  available: memorySchema,
  /** Whether the GPU's memory is part of main memory. */
  unified: z.boolean(),
  /** Why the load would be refused. */
  problem: z.string().nullable(),
});
export type LoadPlan = z.infer<typeof loadPlanSchema>;
