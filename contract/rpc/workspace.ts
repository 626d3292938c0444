import { eventIterator, oc } from '@orpc/contract';
import { z } from 'zod';
import {
  attachedImageSchema,
  attachmentCostSchema,
  attachmentSchema,
  referencesSchema,
} from '../attachments.ts';
import {
  canvasEventSchema,
  nextRunSchema,
  pinRequestSchema,
  redoRequestSchema,
  runRequestSchema,
} from '../canvases.ts';
import { chatAppSchema, chatsOfAppSchema, exportFormatSchema, importEventSchema } from '../chat-files.ts';
import { chatEventSchema, chatOptionsSchema, contextUseSchema, messageSchema } from '../chats.ts';
import { comparisonRequestSchema, comparisonSchema, sideSchema } from '../compare.ts';
import { listChangeSchema, listEntrySchema } from '../works.ts';
import { searchResultSchema } from '../search.ts';
import { integer, settingsPatchSchema } from '../settings.ts';
import { overviewAnswerSchema, previewSchema, stepAnswerSchema, traceStorageSchema } from '../traces.ts';
import { thingSchema, trashItemSchema } from '../trash.ts';

const chatId = z.object({ chatId: z.string() });
const messageId = z.object({ messageId: z.string() });
const message = chatId.extend(messageId.shape);
const question = z.object({
  text: z.string(),
  model: z.string(),
  attached: referencesSchema.optional(),
});

export const chats = {
  /** Newest first. */
  list: oc.output(eventIterator(z.array(listEntrySchema))),
  /** The same list, without sending all of it at each change. */
  changes: oc.output(eventIterator(listChangeSchema)),
  /** If `paged`, a snapshot holds only the last messages, and names the pages before them. */
  watch: oc.input(chatId.extend({ paged: z.boolean().optional() })).output(eventIterator(chatEventSchema)),
  /** The page that ends with this message. */
  page: oc.input(message).output(z.array(messageSchema)),
  /** Stores a chat with its first message and starts the reply. */
  start: oc.input(question.extend(chatOptionsSchema.shape)).output(chatId),
  /** Returns once the message is stored; the reply arrives through `watch`. */
  send: oc.input(chatId.extend(question.shape)).output(z.void()),
  /** Answers the last message again, on a new branch. */
  retry: oc.input(chatId.extend({ model: z.string() })).output(z.void()),
  /** These three add a version of a message, and put its branch on show. */
  regenerate: oc.input(message.extend({ model: z.string() })).output(messageId),
  continue: oc.input(message.extend({ model: z.string() })).output(messageId),
  /** A question keeps its files and images, unless `attached` says which it is to have. */
  edit: oc.input(message.extend(question.partial({ model: true }).shape)).output(messageId),
  /** Puts a message's branch on show, as it was last left, and says how many messages come before it. */
  show: oc.input(message).output(z.object({ position: z.number() })),
  context: oc.input(chatId.extend({ model: z.string() })).output(contextUseSchema.nullable()),
  search: oc.input(z.object({ query: z.string(), limit: z.int().min(1) })).output(searchResultSchema),
  stop: oc.input(chatId).output(z.void()),
  configure: oc.input(chatId.extend(chatOptionsSchema.shape)).output(z.void()),
  rename: oc.input(chatId.extend({ title: z.string() })).output(z.void()),
  pin: oc.input(chatId.extend({ pinned: z.boolean() })).output(z.void()),
};

export const attachments = {
  /** Keeps a file's text or its picture, for a message to name. A scan gives an image for each page. */
  add: oc
    .input(z.object({ name: z.string(), content: z.instanceof(Blob) }))
    .output(z.array(z.union([attachmentSchema, attachedImageSchema]))),
  text: oc.input(z.object({ attachmentId: z.string() })).output(z.string()),
  picture: oc.input(z.object({ hash: z.string() })).output(z.instanceof(Blob)),
  /** Loads a local model if need be. A remote one is sent nothing. */
  cost: oc
    .input(
      chatOptionsSchema
        .pick({ preset: true, systemPrompt: true })
        .extend({ attached: referencesSchema, model: z.string() }),
    )
    .output(attachmentCostSchema),
};

/** These streams are not values that change: every event counts, and they end. */
export const chatFiles = {
  /** The file's text, in pieces. */
  export: oc
    .input(z.object({ chatId: z.string(), format: exportFormatSchema }))
    .output(eventIterator(z.string())),
  exportAll: oc.output(eventIterator(z.string())),
  findInApps: oc.output(z.array(chatsOfAppSchema)),
  /**
   * The files stay with the page, and main asks for the bytes that it needs. With `app`, the chats that it keeps
   * on this computer are imported too. The last report is the result.
   */
  import: oc
    .input(
      z.object({
        files: z.array(z.object({ name: z.string(), size: z.int().min(0) })),
        app: chatAppSchema.optional(),
      }),
    )
    .output(eventIterator(importEventSchema)),
  /** Null says that the file could not be read. */
  supply: oc.input(z.object({ readId: z.string(), bytes: z.instanceof(Blob).nullable() })).output(z.void()),
  /** Ends the import that is running, which still sends its last report. */
  cancel: oc.output(z.void()),
};

export const compare = {
  /** The latest comparison. It is not stored. */
  watch: oc.output(eventIterator(comparisonSchema.nullable())),
  /** Takes the place of the one before. */
  start: oc.input(comparisonRequestSchema).output(z.void()),
  stop: oc.output(z.void()),
  /** Stores the prompt and one of the replies as a new chat. */
  keep: oc.input(z.object({ id: z.string(), side: sideSchema })).output(z.object({ chatId: z.string() })),
};

const reply = z.object({ chatId: z.string(), messageId: z.string() });
const place = reply.extend({ index: integer(0) });

export const traces = {
  overview: oc.input(reply).output(overviewAnswerSchema),
  step: oc.input(place).output(stepAnswerSchema),
  preview: oc.input(place.extend({ settings: settingsPatchSchema })).output(previewSchema),
  /** Starts a version of the reply that has one of the step's alternatives at that place. */
  branch: oc.input(place.extend({ token: integer(0) })).output(z.object({ messageId: z.string() })),
  storage: oc.output(traceStorageSchema),
  /** Erases every trace, and no reply. */
  erase: oc.output(z.void()),
};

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
