import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { canvasSettingsSchema } from '../../../contract/canvas.ts';
import { messageSchema, PAGE_SIZE, type Chat, type Message } from '../../../contract/chats.ts';
import { partSchema, textParts, type Part } from '../../../contract/parts.ts';
import { settingsPatchSchema } from '../../../contract/settings.ts';
import { statement, type Database } from '../sqlite/database.ts';
import { flagColumn, jsonText, toJson, validFields } from '../sqlite/json.ts';
import { filesColumn, linkFiles, SELECT_FILES } from './attachments.ts';
import { headSchema, readChatRow } from './chats.ts';
import { Outline } from './outline.ts';
import { linkPictures } from './pictures.ts';
import { progressColumns, progressToRow } from './progress.ts';

/** Each field has a fallback of its own, so that one bad field cannot keep a chat from opening. */
const rowSchema = messageSchema
  .extend({
    parts: z.string().transform(parseParts),
    files: filesColumn,
    role: messageSchema.shape.role.catch('assistant'),
    ...progressColumns,
    settings: jsonText.pipe(validFields(settingsPatchSchema).nullable()).catch(null),
    canvasSettings: jsonText.pipe(validFields(canvasSettingsSchema).optional()).catch(undefined),
    presetName: messageSchema.shape.presetName.catch(undefined),
    edited: flagColumn,
  })
  .transform(({ files, ...message }): Message => {
    for (const [position, file] of files) message.parts.splice(position, 0, file);
    return message;
  });

const SELECT = `SELECT *, parent_id AS parentId, canvas_settings AS canvasSettings, preset_name AS presetName,
                       created_at AS createdAt, ${SELECT_FILES}
                FROM messages`;

export function newMessage(fields: Pick<Message, 'role'> & Partial<Message>): Message {
  return {
    id: randomUUID(),
    parentId: null,
    parts: [],
    status: 'complete',
    error: null,
    notices: [],
    model: null,
    settings: null,
    usage: null,
    timings: null,
    createdAt: Date.now(),
    ...fields,
  };
}

export function insertMessage(database: Database, chatId: string, message: Message): void {
  statement(
    database,
    `INSERT INTO messages (id, chat_id, parent_id, role, parts, status, error, notices,
                             model, settings, canvas_settings, preset_name, usage, timings, created_at, edited)
       VALUES (:id, :chatId, :parentId, :role, :parts, :status, :error, :notices,
               :model, :settings, :canvasSettings, :presetName, :usage, :timings, :createdAt, :edited)`,
  ).run({ ...toRow(message), chatId });
  linkFiles(database, message.id, message.parts);
  linkPictures(database, message.id, message.parts);
}

/** Stores a message and makes it the chat's leaf. Call it inside a transaction. */
export function appendMessage(database: Database, chatId: string, message: Message): void {
  insertMessage(database, chatId, message);
  database
    .prepare('UPDATE chats SET leaf_id = ?, updated_at = ? WHERE id = ?')
    .run(message.id, message.createdAt, chatId);
}

/** Saves the fields that change while a reply is written. */
export function updateMessage(database: Database, message: Message): void {
  database
    .prepare(
      `UPDATE messages
       SET parts = :parts, status = :status, error = :error,
           notices = :notices, settings = :settings, canvas_settings = :canvasSettings,
           usage = :usage, timings = :timings
       WHERE id = :id`,
    )
    .run(toRow(message));
}

/** Undefined unless it is in that chat, and the chat is not deleted. */
export function readMessage(database: Database, chatId: string, id: string): Message | undefined {
  const row = database
    .prepare(
      `${SELECT} WHERE id = ? AND chat_id = (SELECT id FROM chats WHERE id = ? AND deleted_at IS NULL)`,
    )
    .get(id, chatId);
  return row === undefined ? undefined : rowSchema.parse(row);
}

/** A chat's messages on every branch, in the order that they were stored. */
export function readMessages(database: Database, chatId: string): Message[] {
  return statement(database, `${SELECT} WHERE chat_id = ? ORDER BY rowid`)
    .all(chatId)
    .map((row) => rowSchema.parse(row));
}

/** The messages from the root down to `leafId`, or only the last `count` of them. */
export function readBranch(database: Database, leafId: string | null, count = Infinity): Message[] {
  const select = statement(database, `${SELECT} WHERE id = ?`);
  const branch = new Map<string, Message>();
  // A damaged link, to nothing or round in a loop, only ends the walk.
  for (let id = leafId; id !== null && !branch.has(id) && branch.size < count;) {
    const row = select.get(id);
    if (row === undefined) break;
    const message = rowSchema.parse(row);
    branch.set(id, message);
    id = message.parentId;
  }
  return [...branch.values()].reverse();
}

/** A chat's replies that are off `branch` and have ended: the answers to its last message, then the rest, the newest first. */
export function readOtherReplies(
  database: Database,
  chatId: string,
  branch: string[],
  count: number,
): Message[] {
  return statement(
    database,
    `SELECT id FROM messages
     WHERE chat_id = ? AND role = 'assistant' AND status != 'streaming' AND id NOT IN (SELECT value FROM json_each(?))
     ORDER BY parent_id IS ? DESC, rowid DESC LIMIT ?`,
  )
    .all(chatId, JSON.stringify(branch), branch.at(-1) ?? null, count)
    .flatMap((row) => readBranch(database, z.object({ id: z.string() }).parse(row).id, 1));
}

/** The chat with the branch on show. If `paged`, that is cut to its last full page and what follows it. */
export function readChat(database: Database, id: string, paged = false): Chat | undefined {
  const row = readChatRow(database, id);
  if (!row) return undefined;
  const head = headSchema.parse(row);
  if (!paged) return { ...head, messages: readBranch(database, row.leafId) };
  const outline = new Outline(database, id);
  const branch = outline.branchTo(row.leafId);
  const skipped = Math.max(Math.floor(branch.length / PAGE_SIZE) - 1, 0) * PAGE_SIZE;
  const earlierPages = branch.slice(0, skipped).filter((_, index) => (index + 1) % PAGE_SIZE === 0);
  const messages = withVersions(readBranch(database, row.leafId, branch.length - skipped), outline);
  return { ...head, messages, earlierPages };
}

export function readPage(database: Database, chatId: string, lastId: string): Message[] {
  return withVersions(readBranch(database, lastId, PAGE_SIZE), new Outline(database, chatId));
}

function withVersions(messages: Message[], outline: Outline): Message[] {
  return messages.map((message) => {
    const versions = outline.versionsOf(message.id);
    return versions.length > 1 ? { ...message, versions } : message;
  });
}

/** Reads the `parts` column. One that damage has left unreadable shows as it is, since its words are still there. */
export function parseParts(json: string): Part[] {
  const list = jsonText.parse(json);
  if (!Array.isArray(list)) return textParts(json);
  return list.flatMap((part) => partSchema.safeParse(part).data ?? []);
}

function toRow(message: Message): Record<string, unknown> {
  return {
    ...message,
    parts: toJson(message.parts.filter(({ type }) => type !== 'file')),
    ...progressToRow(message),
    settings: toJson(message.settings),
    canvasSettings: toJson(message.canvasSettings ?? null),
    presetName: message.presetName ?? null,
    edited: Number(message.edited ?? false),
  };
}
