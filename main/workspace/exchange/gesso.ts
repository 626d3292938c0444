import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { attachmentSchema, type Attachment } from '../../../contract/attachments.ts';
import { chatOptionsSchema, messageSchema, type Message } from '../../../contract/chats.ts';
import type { Picture } from '../../../contract/images.ts';
import { isProse, partSchema, partsOf, textOf, textParts, type Part } from '../../../contract/parts.ts';
import type { ChatTree } from '../../store/tables/chat-trees.ts';
import { newMessage } from '../../store/tables/messages.ts';
import { derivedId } from '../../support/derived-id.ts';
import { fieldsOf, listOf, stringOf, timeOf, type Fields } from './fields.ts';
import { parentsFirst, titleOf, type FoundChat, type LeaveOut } from './found-chat.ts';

/** The newest format. A chat carries the oldest that holds all of it, so that an older Gesso never misreads one. */
const CHAT_FORMAT = 2;

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

const storedSchema = messageSchema
  .omit({ id: true, parentId: true, createdAt: true, parts: true, versions: true })
  .extend({ content: z.string(), reasoning: z.string(), parts: z.array(z.unknown()) });

/** A chat as it is exported. A file that several versions of a message share is written once. */
export function toGesso({ messages, ...chat }: ChatTree, textFor: (id: string) => string): object {
  const parts = messages.flatMap((message) => message.parts);
  const files = new Map(partsOf(parts, 'file').map(({ type, ...file }) => [file.id, file]));
  return {
    gessoChat: parts.every((part) => isProse(part) || part.type === 'file') ? 1 : CHAT_FORMAT,
    ...chat,
    messages: messages.map(toRecord),
    attachments: [...files.values()].map((file) => ({ ...file, text: textFor(file.id) })),
  };
}

/** A picture is an item of its own in a list, ahead of its chat, so that no number of them makes a chat too large. */
export function toGessoPicture({ bytes, ...picture }: Picture): object {
  return { gessoPicture: 1, ...picture, data: Buffer.from(bytes).toString('base64') };
}

/** `parts` is written only where files, then reasoning, then text is not all there is to the message. */
function toRecord({ parts, ...message }: Message): object {
  const [content, reasoning, files] = [textOf(parts), textOf(parts, 'reasoning'), partsOf(parts, 'file')];
  const isPlain = isDeepStrictEqual(parts, [...files, ...textParts(content, reasoning)]);
  return {
    ...message,
    content,
    reasoning,
    ...(files.length > 0 && { attachments: files.map(({ id }) => id) }),
    ...(!isPlain && {
      parts: parts.map((part) => (part.type === 'file' ? { type: 'file', id: part.id } : part)),
    }),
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
    const { content = '', reasoning, parts, ...fields } = soundFields(storedSchema, record, leaveOut);
    const attached = listOf(record.attachments).map((fileId) => ({ type: 'file', id: fileId }));
    const written = parts ?? [...attached, ...textParts(content, reasoning)];
    previous = newMessage({
      role: previous?.role === 'user' ? 'assistant' : 'user',
      ...fields,
      // Nothing is writing it here.
      ...(fields.status === 'streaming' && { status: 'stopped' }),
      parts: written.flatMap((part) => partOf(part, files, leaveOut)),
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

/** `files` has the chat's attachments by their ids in the export, which need not be their ids here. */
function partOf(given: unknown, files: Map<unknown, Attachment | undefined>, leaveOut: LeaveOut): Part | [] {
  const { type, id } = fieldsOf(given);
  const part = partSchema.safeParse(type === 'file' ? { type, ...files.get(id) } : given).data;
  if (!part) leaveOut(type === 'file' ? 'files' : 'fields');
  if (part?.type === 'citation') part.fileId = files.get(part.fileId)?.id ?? part.fileId;
  return part ?? [];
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
