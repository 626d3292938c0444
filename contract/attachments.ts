import { z } from 'zod';

export const MAX_TEXT_BYTES = 4_000_000;
export const MAX_PDF_BYTES = 50_000_000;
export const MAX_ATTACHMENTS = 20;

/** A file that goes with a message. Only its text is kept, and that is asked for by id. */
export const attachmentSchema = z.object({
  id: z.string(),
  name: z.string(),
  /** The size of the file that it was read from. */
  bytes: z.number(),
  /** Null unless it was a PDF. */
  pages: z.number().nullable(),
  /** What the user should know about how it was read. */
  notes: z.array(z.string()),
});
export type Attachment = z.infer<typeof attachmentSchema>;

const imageSchema = z.object({ hash: z.string(), name: z.string() });

/** An image, or a page of a scan, as it waits to be sent. */
export const attachedImageSchema = imageSchema.extend({
  width: z.number(),
  height: z.number(),
  notes: attachmentSchema.shape.notes,
});
export type AttachedImage = z.infer<typeof attachedImageSchema>;
export type Attached = Attachment | AttachedImage;

/** How a message names what goes with it: a file by its id, and an image by its hash, with a name. */
export type Reference = string | z.infer<typeof imageSchema>;

export function referenceTo(attached: Attachment | z.infer<typeof imageSchema>): Reference {
  return 'id' in attached ? attached.id : { hash: attached.hash, name: attached.name };
}

export const referencesSchema = z
  .array(z.union([z.string(), imageSchema]))
  .max(MAX_ATTACHMENTS, { error: `must be at most ${MAX_ATTACHMENTS} files` });

export const attachmentCostSchema = z.object({
  /** By a file's id or an image's hash. Null for an image, unless a model that is loaded here can see it. */
  files: z.record(z.string(), z.object({ tokens: z.number(), exact: z.boolean() }).nullable()),
  /** What the context holds besides the system prompt and the template. Null if its length is unknown. */
  room: z.number().nullable(),
  /** Why some figure is an estimate. */
  caveat: z.string().nullable(),
});
export type AttachmentCost = z.infer<typeof attachmentCostSchema>;
