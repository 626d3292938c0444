import { z } from 'zod';
import { canvasSettingsSchema } from '../../../contract/canvas.ts';
import { chatSchema, type ChatOptions } from '../../../contract/chats.ts';
import type { WorkSummary } from '../../../contract/works.ts';
import { settingsPatchSchema } from '../../../contract/settings.ts';
import { statement, type Database } from '../sqlite/database.ts';
import { flagColumn, jsonText, toJson, validFields } from '../sqlite/json.ts';
import { presetColumn, presetToColumn } from './presets.ts';

export const headSchema = chatSchema.omit({ messages: true, earlierPages: true, draft: true });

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
