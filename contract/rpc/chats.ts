import { eventIterator, oc } from '@orpc/contract';
import { z } from 'zod';
import { attachmentIdsSchema } from '../attachments.ts';
import { chatEventSchema, chatOptionsSchema, contextUseSchema, messageSchema } from '../chats.ts';
import { listChangeSchema, listEntrySchema } from '../documents.ts';
import { searchResultSchema } from '../search.ts';

const chatId = z.object({ chatId: z.string() });
const messageId = z.object({ messageId: z.string() });
const message = chatId.extend(messageId.shape);
const question = z.object({
  text: z.string(),
  model: z.string(),
  attachmentIds: attachmentIdsSchema.optional(),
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
  /** A question keeps its files, unless `attachmentIds` says which it is to have. */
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
