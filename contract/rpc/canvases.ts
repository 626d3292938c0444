import { eventIterator, oc } from '@orpc/contract';
import { z } from 'zod';
import {
  canvasEventSchema,
  nextRunSchema,
  pinRequestSchema,
  redoRequestSchema,
  runRequestSchema,
} from '../canvases.ts';
import { listEntrySchema } from '../documents.ts';

const canvasId = z.object({ canvasId: z.string() });

export const canvases = {
  /** Newest first. */
  list: oc.output(eventIterator(z.array(listEntrySchema))),
  watch: oc.input(canvasId).output(eventIterator(canvasEventSchema)),
  /** Stores a canvas and starts its first run. */
  start: oc.input(runRequestSchema).output(canvasId),
  /** Starts a run that follows the one on show, and keeps its pins. Its steps arrive through `watch`. */
  run: oc.input(canvasId.extend(nextRunSchema.shape)).output(z.void()),
  /** The same, for part of the run on show. It keeps typed text too. */
  redo: oc.input(canvasId.extend(redoRequestSchema.shape)).output(z.void()),
  pinText: oc.input(canvasId.extend(pinRequestSchema.shape)).output(z.void()),
  unpinAll: oc.input(canvasId).output(z.void()),
  show: oc.input(canvasId.extend({ runId: z.string() })).output(z.void()),
  stop: oc.input(canvasId).output(z.void()),
  rename: oc.input(canvasId.extend({ title: z.string() })).output(z.void()),
  /** Pins the canvas to the top of the list. */
  pin: oc.input(canvasId.extend({ pinned: z.boolean() })).output(z.void()),
};
