import { z } from 'zod';
import { familySchema } from './canvas.ts';
import { loadOptionsSchema } from './load-options.ts';
import { FOUND_IN_TITLES, foundInSchema } from './model-folders.ts';

export const modelSchema = z.object({
  /** Unique in the library, and what the command line calls it. */
  name: z.string(),
  /** The GGUF file; for a split model, its first part. */
  path: z.string(),
  bytes: z.number(),
  architecture: z.string(),
  family: familySchema,
  /** Whether it turns texts into vectors, and writes none. */
  embeds: z.boolean(),
  /** Whether it can see images, which it does through its projector. */
  vision: z.boolean(),
  /** The path of that projector. */
  projector: z.string().optional(),
  parameters: z.number(),
  quantization: z.string(),
  trainedContextLength: z.number().nullable(),
  /** The `hf:` reference that it came from. */
  source: z.string().nullable(),
  /** Whether the file is Gesso's own, to delete, or the user's, only ever to forget. */
  managed: z.boolean(),
  /** Why it cannot be loaded now, such as a file that has been moved. */
  problem: z.string().nullable(),
  /** Only for a model that a scan of the disk found. */
  foundIn: foundInSchema.optional(),
  /** The load options that the user chose for it alone. */
  load: loadOptionsSchema.optional(),
});
export type Model = z.infer<typeof modelSchema>;

export function visionOf(projector: string | undefined): Pick<Model, 'vision' | 'projector'> {
  return projector === undefined ? { vision: false } : { vision: true, projector };
}

/** How a model came into the library, in a word or two. */
export function originOf({ foundIn, managed, source }: Model): string {
  if (foundIn) return FOUND_IN_TITLES[foundIn];
  if (!managed) return 'Your file';
  return source === null ? 'Converted' : 'Downloaded';
}

export const catalogueEntrySchema = z.object({
  reference: z.string(),
  /** The references by which earlier releases downloaded it, without a drafter. */
  formerly: z.array(z.string()).optional(),
  title: z.string(),
  description: z.string(),
  family: familySchema,
  /** The file in its repository through which it sees images. */
  projector: z.object({ path: z.string(), bytes: z.number() }).optional(),
  /** With its projector and its drafter. */
  downloadBytes: z.number(),
  fits: z.boolean(),
  /** True for one entry: the best autoregressive model that fits this machine. */
  starter: z.boolean(),
});
export type CatalogueEntry = z.infer<typeof catalogueEntrySchema>;

/** What drafts tokens for a model to verify: one of four kinds that are trained for it, or a small model. */
const drafterKindSchema = z.enum(['mtp', 'assistant', 'eagle3', 'dflash', 'model']);
export type DrafterKind = z.infer<typeof drafterKindSchema>;

export const DRAFTER_NAMES: Record<DrafterKind, string> = {
  mtp: 'a multi-token prediction (MTP) head',
  assistant: 'a Gemma 4 assistant',
  eagle3: 'an EAGLE-3 drafter',
  dflash: 'a DFlash drafter',
  model: 'a draft model',
};

/** The drafter that a model has in its own file, or beside it. */
export const modelDrafterSchema = z.object({
  /** Null if it has none. */
  kind: drafterKindSchema.nullable(),
  /** Null for a head in the model's own file. */
  path: z.string().nullable(),
  /** Why each drafter that lies beside it, and would have been preferred, cannot be used. */
  unused: z.array(z.string()),
});
export type ModelDrafter = z.infer<typeof modelDrafterSchema>;

/** The projector that a model has. */
export const modelProjectorSchema = z.object({
  /** Null if it has none. */
  path: z.string().nullable(),
  bytes: z.number(),
  /** If it has none, why each projector that lies beside it cannot be used. */
  unused: z.array(z.string()),
});
export type ModelProjector = z.infer<typeof modelProjectorSchema>;
