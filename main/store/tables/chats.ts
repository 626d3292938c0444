import { z } from 'zod';
import { canvasSettingsSchema } from '../../../contract/canvas.ts';
import { chatSchema, PAGE_SIZE, type Chat, type ChatOptions, type Message } from '../../../contract/chats.ts';
import type { WorkSummary } from '../../../contract/works.ts';
import { settingsPatchSchema } from '../../../contract/settings.ts';
import { statement, type Database } from '../sqlite/database.ts';
import { flagColumn, jsonText, toJson, validFields } from '../sqlite/json.ts';
import { insertMessage, readBranch } from './messages.ts';
import { Outline } from './outline.ts';
import { presetColumn, presetToColumn } from './presets.ts';

const headSchema = chatSchema.omit({ messages: true, earlierPages: true, draft: true });

const rowSchema = headSchema.extend({
  settings: jsonText.pipe(validFields(settingsPatchSchema)).catch({}),
  canvasSettings: jsonText.pipe(validFields(canvasSettingsSchema).optional()).catch(undefined),
  preset: presetColumn,
  pinned: flagColumn,
  createdAt: z.number(),
  leafId: z.string().nullable(),
});

export function insertChat(database: Database, chat: WorkSummary & ChatOptions): void {
  statement(
    database,
    `INSERT INTO chats (id, title, preset, system_prompt, settings, canvas_settings, created_at, updated_at)
       VALUES (:id, :title, :preset, :systemPrompt, :settings, :canvasSettings, :updatedAt, :updatedAt)`,
  ).run({ ...chat, ...optionsToRow(chat) });
}

/** Stores a message and makes it the chat's leaf. Call it inside a transaction. */
export function appendMessage(database: Database, chatId: string, message: Message): void {
  insertMessage(database, chatId, message);
  database
    .prepare('UPDATE chats SET leaf_id = ?, updated_at = ? WHERE id = ?')
    .run(message.id, message.createdAt, chatId);
}

/** Undefined if the chat is unknown or deleted. A lost leaf gives way to the newest message. */
export function readChatRow(database: Database, id: string): z.infer<typeof rowSchema> | undefined {
  const row = statement(
    database,
    `SELECT id, title, preset, system_prompt AS systemPrompt, settings, canvas_settings AS canvasSettings,
            pinned, created_at AS createdAt, updated_at AS updatedAt,
            coalesce((SELECT id FROM messages WHERE id = chats.leaf_id),
                     (SELECT id FROM messages WHERE chat_id = chats.id ORDER BY rowid DESC LIMIT 1)) AS leafId
     FROM chats WHERE id = ? AND deleted_at IS NULL`,
  ).get(id);
  return row === undefined ? undefined : rowSchema.parse(row);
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

/** Titles a chat that has no title, or one that it was given here. The user's is left alone. */
export function giveTitle(database: Database, id: string, title: string): void {
  database
    .prepare(
      `UPDATE chats SET title = :title, given_title = :title WHERE id = :id AND title IN ('', given_title)`,
    )
    .run({ id, title });
}

export function setChatOptions(database: Database, id: string, options: ChatOptions): void {
  database
    .prepare(
      `UPDATE chats
       SET preset = :preset, system_prompt = :systemPrompt, settings = :settings, canvas_settings = :canvasSettings
       WHERE id = :id`,
    )
    .run({ id, ...optionsToRow(options) });
}

function optionsToRow({
  preset,
  systemPrompt,
  settings,
  canvasSettings,
}: ChatOptions): Record<string, unknown> {
  return {
    preset: presetToColumn(preset),
    systemPrompt,
    settings: toJson(settings),
    canvasSettings: toJson(canvasSettings ?? null),
  };
}
