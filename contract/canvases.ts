import { z } from 'zod';
import { canvasSettingsSchema, frameSchema, segmentSchema } from './canvas.ts';
import { workSummarySchema, progressSchema } from './works.ts';
import { presetReferenceSchema } from './presets.ts';

/** What a run is asked to do. With no segments it writes a reply to the prompt; with some, the prompt may be empty. */
export const runRequestSchema = z.object({
  model: z.string(),
  prompt: z.string(),
  segments: z.array(segmentSchema),
  preset: presetReferenceSchema,
  /** What the run lays over its preset. */
  settings: canvasSettingsSchema,
});
export type RunRequest = z.infer<typeof runRequestSchema>;

const stretchSchema = z.object({ start: z.int().min(0), end: z.int().min(0) });
/** From `start` up to, and without, `end`. */
export type Stretch = z.infer<typeof stretchSchema>;

/** A run that the user asks for on a canvas that has one. `basis` is the run whose text the template was made from. */
export const nextRunSchema = runRequestSchema.extend({ basis: z.string().optional() });
export type NextRun = z.infer<typeof nextRunSchema>;

/** What to write again of the run on show, in cells. */
const redoSchema = z.discriminatedUnion('type', [
  /** Its last gap grows by `extra` tokens. */
  stretchSchema.extend({ type: z.literal('selection'), extra: z.int() }),
  z.object({ type: z.literal('ending'), start: stretchSchema.shape.start }),
  z.object({ type: z.literal('rest') }),
  /** The gaps that the run itself had. */
  z.object({ type: z.literal('again') }),
]);
export type Redo = z.infer<typeof redoSchema>;

/** `runId` is the run that the user was looking at. A request is refused if another is on show by then. */
export const redoRequestSchema = runRequestSchema
  .omit({ segments: true })
  .extend({ runId: z.string(), redo: redoSchema });
export type RedoRequest = z.infer<typeof redoRequestSchema>;

export const pinRequestSchema = z.object({ runId: z.string(), cells: stretchSchema, pinned: z.boolean() });
export type PinRequest = z.infer<typeof pinRequestSchema>;

/** What no action may change in a run, by the addresses of its letters. A pin has the same id in every run. */
export const holdsSchema = z.object({
  typed: z.array(stretchSchema),
  pins: z.array(stretchSchema.extend({ id: z.string() })),
});
export type Holds = z.infer<typeof holdsSchema>;

/** One denoising of a canvas. */
export const runSchema = z.object({
  id: z.string(),
  /** The run that was on show when this one started, which is where Undo leads. */
  parentId: z.string().nullable(),
  /** Whether its segments were made from that run, and not from a template. */
  isRedo: z.boolean(),
  ...runRequestSchema.shape,
  ...progressSchema.shape,
  /** The settings with the model's defaults and the seed filled in, once the run has ended. */
  resolved: canvasSettingsSchema.nullable(),
  /** The whole canvas, pinned parts included. */
  text: z.string(),
  createdAt: z.number(),
});
export type Run = z.infer<typeof runSchema>;

export const canvasSchema = z.object({
  ...workSummarySchema.shape,
  /** Every run, oldest first. Undoing one does not remove it. */
  runs: z.array(runSchema),
  /** The run on show. */
  run: runSchema,
  /** Each step of that run so far. */
  frames: z.array(frameSchema),
  holds: holdsSchema,
});
export type Canvas = z.infer<typeof canvasSchema>;

export const canvasEventSchema = z.discriminatedUnion('type', [
  /** The whole canvas: sent first, and again after any change other than the two below. */
  z.object({ type: z.literal('snapshot'), canvas: canvasSchema }),
  /** How much of the prompt the model has read. */
  z.object({ type: z.literal('reading'), completed: z.number(), total: z.number() }),
  /** Steps to append to the run on show. */
  z.object({ type: z.literal('frames'), frames: z.array(frameSchema) }),
]);
export type CanvasEvent = z.infer<typeof canvasEventSchema>;
