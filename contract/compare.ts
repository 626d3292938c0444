import { z } from 'zod';
import { referencesSchema } from './attachments.ts';
import { messageSchema } from './chats.ts';
import { presetReferenceSchema } from './presets.ts';
import { settingsSchema } from './settings.ts';

export const sideSchema = z.union([z.literal(0), z.literal(1)]);
export type Side = z.infer<typeof sideSchema>;

const contenderSchema = z.object({ model: z.string(), preset: presetReferenceSchema });
export type Contender = z.infer<typeof contenderSchema>;

export const comparisonRequestSchema = z.object({
  text: z.string(),
  attached: referencesSchema.optional(),
  contenders: z.tuple([contenderSchema, contenderSchema]),
  /** The seed of both, and -1 picks one. Null leaves each to its own settings. */
  seed: settingsSchema.shape.seed.nullable(),
});
export type ComparisonRequest = z.infer<typeof comparisonRequestSchema>;

/** Two replies to one prompt, as far as they have got. */
export const comparisonSchema = z.object({
  id: z.string(),
  question: messageSchema.shape.parts,
  replies: z.tuple([messageSchema, messageSchema]),
});
export type Comparison = z.infer<typeof comparisonSchema>;
