import { z } from 'zod';
import { canvasSettingsSchema, frameSchema } from './canvas.ts';
import { workSummarySchema, progressSchema } from './works.ts';
import { presetReferenceSchema } from './presets.ts';
import { settingsPatchSchema } from './settings.ts';
import { partSchema } from './parts.ts';

export const messageSchema = z.object({
  id: z.string(),
  parentId: z.string().nullable(),
  role: z.enum(['user', 'assistant']),
  parts: z.array(partSchema),
  ...progressSchema.shape,
  model: z.string().nullable(),
  /** What the reply ran with, seed included. */
  settings: settingsPatchSchema.nullable(),
  /** What a diffusion model's canvas ran with, once the reply has ended. */
  canvasSettings: canvasSettingsSchema.optional(),
  /** What its preset was called at the time. */
  presetName: z.string().optional(),
  createdAt: z.number(),
  /** Whether the user wrote this message in place of a sibling. */
  edited: z.boolean().optional(),
  /** In a paged chat, where it has siblings: their ids and its own, oldest first. */
  versions: z.array(z.string()).optional(),
});
export type Message = z.infer<typeof messageSchema>;

/** What a chat lays over its preset. An empty system prompt leaves the preset's in force. */
export const chatOptionsSchema = z.object({
  preset: presetReferenceSchema,
  systemPrompt: z.string(),
  settings: settingsPatchSchema,
  /** For the replies of a diffusion model. */
  canvasSettings: canvasSettingsSchema.optional(),
});
export type ChatOptions = z.infer<typeof chatOptionsSchema>;

/** How many messages of a long chat are sent at a time. */
export const PAGE_SIZE = 10;

export const chatSchema = z.object({
  ...workSummarySchema.shape,
  ...chatOptionsSchema.shape,
  /** The branch on show, from the root to its leaf. */
  messages: z.array(messageSchema),
  /** In a paged chat, what comes before `messages`: the id of the last message of each full page. */
  earlierPages: z.array(z.string()).optional(),
  /** While a diffusion model writes the last of them, its canvas so far. */
  draft: frameSchema.optional(),
});
export type Chat = z.infer<typeof chatSchema>;

/** How much of a model's context a chat takes, in tokens. */
export const contextUseSchema = z.object({
  /** Counting stops at `capacity`. */
  tokens: z.number(),
  capacity: z.number().nullable(),
  /** False where the model is not loaded here, and `tokens` is what the last reply reported. */
  counted: z.boolean(),
});
export type ContextUse = z.infer<typeof contextUseSchema>;

/** News of the reply that is being written. It has this form all the way from the engine to the page. */
export const replyEventSchema = z.discriminatedUnion('type', [
  /** How much of the prompt the model has read, and whether it is encoding a picture now. */
  z.object({
    type: z.literal('reading'),
    completed: z.number(),
    total: z.number(),
    picture: z.literal(true).optional(),
  }),
  /** A change to a diffusion model's canvas. */
  z.object({ type: z.literal('frame'), frame: frameSchema }),
  z.object({
    type: z.literal('parts'),
    /** The reply's next pieces, for `appendParts`. */
    parts: z.array(partSchema),
    /** Tokens in the reply so far. */
    tokenCount: z.number(),
    /** When the engine drew the newest of them, in milliseconds since the epoch. */
    drawnAt: z.number(),
  }),
]);
export type ReplyEvent = z.infer<typeof replyEventSchema>;

export const chatEventSchema = z.discriminatedUnion('type', [
  /** The whole chat: sent first, and again after any change that is not a reply event. */
  z.object({ type: z.literal('snapshot'), chat: chatSchema }),
  replyEventSchema,
]);
export type ChatEvent = z.infer<typeof chatEventSchema>;
