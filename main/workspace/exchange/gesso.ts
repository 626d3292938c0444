import type { z } from 'zod';
import { attachmentSchema, type Attachment } from '../../../contract/attachments.ts';
import { chatOptionsSchema, messageSchema, type Message } from '../../../contract/chats.ts';
import type { ChatTree } from '../../store/tables/chat-trees.ts';
import { derivedId } from '../../support/derived-id.ts';
import { newMessage } from '../chats/new-message.ts';
import {
  fieldsOf,
  listOf,
  parentsFirst,
  stringOf,
  timeOf,
  titleOf,
  type Fields,
  type FoundChat,
  type LeaveOut,
} from './found-chat.ts';

/** Raised only when an older Gesso would misread a file. Every chat carries it. */
export const CHAT_FORMAT = 1;

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

const storedSchema = messageSchema.omit({
  id: true,
  parentId: true,
  createdAt: true,
  attachments: true,
  versions: true,
});

/** A chat as it is exported. A file that several versions of a message share is written once. */
export function toGesso({ messages, ...chat }: ChatTree, textFor: (id: string) => string): object {
  const files = new Map(
    messages.flatMap(({ attachments = [] }) => attachments.map((file) => [file.id, file])),
  );
  return {
    gessoChat: CHAT_FORMAT,
    ...chat,
    messages: messages.map((message) => ({
      ...message,
      attachments: message.attachments?.map(({ id }) => id),
    })),
    attachments: [...files.values()].map((file) => ({ ...file, text: textFor(file.id) })),
  };
}

export function fromGesso(chat: Fields, leaveOut: LeaveOut): FoundChat {
  if (Number(chat.gessoChat) > CHAT_FORMAT)
    throw new Error(`A newer Gesso wrote it (format ${Number(chat.gessoChat)}). Update Gesso.`);
  const records = listOf(chat.messages).map(fieldsOf);
  const id = idOf(chat.id, 'gesso') ?? derivedId(JSON.stringify([chat.title, chat.createdAt, records[0]]));
  const createdAt = timeOf(chat.createdAt, 1) ?? Date.now();
  const texts = new Map<string, string>();
  const files = new Map(
    listOf(chat.attachments).map((file) => [fieldsOf(file).id, attachmentOf(fieldsOf(file), texts)]),
  );

  const seen = new Set<string>();
  let previous: Message | undefined;
  const listed = records.map((record, index) => {
    const given = idOf(record.id, id);
    const ownId = given && !seen.has(given) ? given : derivedId(id, 'at', String(index));
    seen.add(ownId);
    const attached = listOf(record.attachments).flatMap((key) => {
      if (!files.get(key)) leaveOut('files');
      return files.get(key) ?? [];
    });
    const fields = soundFields(storedSchema, record, leaveOut);
    previous = newMessage({
      role: previous?.role === 'user' ? 'assistant' : 'user',
      ...fields,
      // Nothing is writing it here.
      ...(fields.status === 'streaming' && { status: 'stopped' }),
      ...(attached.length > 0 && { attachments: attached }),
      id: ownId,
      parentId: record.parentId === null ? null : (idOf(record.parentId, id) ?? previous?.id ?? null),
      createdAt: timeOf(record.createdAt, 1) ?? createdAt,
    });
    return previous;
  });

  const messages = parentsFirst(listed, () => leaveOut('fields'));
  const leafId = idOf(chat.leafId, id);
  const tree = {
    id,
    title: titleOf(chat.title, messages),
    pinned: chat.pinned === true,
    createdAt,
    updatedAt: timeOf(chat.updatedAt, 1) ?? messages.at(-1)?.createdAt ?? createdAt,
    leafId: leafId && seen.has(leafId) ? leafId : (messages.at(-1)?.id ?? null),
    systemPrompt: '',
    settings: {},
    ...soundFields(chatOptionsSchema, chat, leaveOut),
    messages,
  };
  return { tree, texts };
}

/** Ids end up in the names of files, so only one of our own making is kept as it is. */
function idOf(value: unknown, scope: string): string | undefined {
  const text = typeof value === 'number' ? String(value) : stringOf(value);
  if (text === '') return undefined;
  return UUID.test(text) ? text : derivedId(scope, text);
}

function attachmentOf(file: Fields, texts: Map<string, string>): Attachment | undefined {
  const text = stringOf(file.text);
  if (text === '') return undefined;
  const name = stringOf(file.name) || 'Untitled';
  const id = derivedId(name, text);
  texts.set(id, text);
  const count = (value: unknown): number | null => (Number.isSafeInteger(value) ? Number(value) : null);
  const notes = attachmentSchema.shape.notes.safeParse(file.notes).data ?? [];
  return { id, name, bytes: count(file.bytes) ?? Buffer.byteLength(text), pages: count(file.pages), notes };
}

/** The fields that pass, each by itself. In a group of settings, so does each setting. */
function soundFields<Schema extends z.ZodObject<Record<string, z.ZodType>>>(
  { shape }: Schema,
  record: Fields,
  leaveOut: LeaveOut,
): Partial<z.infer<Schema>> {
  const sound = Object.entries(shape).flatMap(([name, schema]) => {
    const value = record[name];
    if (value === undefined) return [];
    let result = schema.safeParse(value);
    if (!result.success) {
      leaveOut('fields');
      const passing = Object.entries(fieldsOf(value)).filter(
        ([key, item]) => schema.safeParse({ [key]: item }).success,
      );
      if (passing.length > 0) result = schema.safeParse(Object.fromEntries(passing));
    }
    return result.success ? [[name, result.data]] : [];
  });
  return Object.fromEntries(sound) as Partial<z.infer<Schema>>;
}
