import type { z } from 'zod';
import { canvasSettingsSchema } from '../../../contract/canvas.ts';
import { messageSchema, type Message } from '../../../contract/chats.ts';
import { settingsPatchSchema } from '../../../contract/settings.ts';
import { statement, type Database } from '../sqlite/database.ts';
import { flagColumn, jsonText, toJson, validFields } from '../sqlite/json.ts';
import { attachmentsColumn, linkAttachments, SELECT_ATTACHMENTS } from './attachments.ts';
import { progressColumns, progressToRow } from './progress.ts';

/** Each field has a fallback of its own, so that one bad field cannot keep a chat from opening. */
const rowSchema = messageSchema.extend({
  role: messageSchema.shape.role.catch('assistant'),
  ...progressColumns,
  settings: jsonText.pipe(validFields(settingsPatchSchema).nullable()).catch(null),
  canvasSettings: jsonText.pipe(validFields(canvasSettingsSchema).optional()).catch(undefined),
  presetName: messageSchema.shape.presetName.catch(undefined),
  edited: flagColumn,
  attachments: attachmentsColumn,
}) satisfies z.ZodType<Message>;

const SELECT = `SELECT *, parent_id AS parentId, canvas_settings AS canvasSettings, preset_name AS presetName,
                       created_at AS createdAt, ${SELECT_ATTACHMENTS}
                FROM messages`;

export function insertMessage(database: Database, chatId: string, message: Message): void {
  statement(
    database,
    `INSERT INTO messages (id, chat_id, parent_id, role, content, reasoning, status, error, notices,
                             model, settings, canvas_settings, preset_name, usage, timings, created_at, edited)
       VALUES (:id, :chatId, :parentId, :role, :content, :reasoning, :status, :error, :notices,
               :model, :settings, :canvasSettings, :presetName, :usage, :timings, :createdAt, :edited)`,
  ).run({ ...toRow(message), chatId });
  linkAttachments(database, message.id, message.attachments);
}

/** Saves the fields that change while a reply is written. */
export function updateMessage(database: Database, message: Message): void {
  database
    .prepare(
      `UPDATE messages
       SET content = :content, reasoning = :reasoning, status = :status, error = :error,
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

/** Those of every branch, in the order that they were stored. */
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

function toRow(message: Message): Record<string, unknown> {
  return {
    ...message,
    ...progressToRow(message),
    settings: toJson(message.settings),
    canvasSettings: toJson(message.canvasSettings ?? null),
    presetName: message.presetName ?? null,
    edited: Number(message.edited ?? false),
  };
}
