import { z } from 'zod';
import { attachmentSchema, type Attachment, type Reference } from '../../../contract/attachments.ts';
import type { Part, PartOf } from '../../../contract/parts.ts';
import type { Database } from '../sqlite/database.ts';
import { erase } from './erasure.ts';
import { jsonText, toJson } from '../sqlite/json.ts';
import { hasPicture, PICTURE_GONE } from './pictures.ts';

const FIELDS = `json_object('id', attachments.id, 'name', name, 'bytes', bytes, 'pages', pages, 'notes', notes)`;

const fileSchema = attachmentSchema
  .extend({ notes: jsonText.pipe(attachmentSchema.shape.notes).catch([]) })
  .transform((file): PartOf<'file'> => ({ type: 'file', ...file }));

/** For a query on `messages`: each file of a message, after its place among the parts. `filesColumn` reads it. */
export const SELECT_FILES = `
  (SELECT json_group_array(json_array(position, ${FIELDS}) ORDER BY position)
   FROM message_attachments JOIN attachments ON attachments.id = attachment_id
   WHERE message_id = messages.id) AS files`;

export const filesColumn = jsonText.pipe(z.array(z.tuple([z.number(), fileSchema]))).catch([]);

/** An id stands for a name and a text, so a file that is attached many times is stored once. */
export function insertAttachment(database: Database, attachment: Attachment, text: string): void {
  database
    .prepare(
      `INSERT INTO attachments (id, name, bytes, pages, notes, drafted_at, text)
       VALUES (:id, :name, :bytes, :pages, :notes, :now, :text)
       ON CONFLICT DO UPDATE SET bytes = :bytes, pages = :pages, notes = :notes, drafted_at = :now`,
    )
    .run({ ...attachment, notes: toJson(attachment.notes), now: Date.now(), text });
}

export function linkFiles(database: Database, messageId: string, parts: Part[]): void {
  for (const [position, part] of parts.entries()) {
    if (part.type !== 'file') continue;
    const { id } = part;
    database.prepare('INSERT INTO message_attachments VALUES (?, ?, ?)').run(messageId, position, id);
    database.prepare('UPDATE attachments SET drafted_at = NULL WHERE id = ? AND drafted_at NOT NULL').run(id);
  }
}

/** The parts that a message has for what is attached to it, each once. */
export function readAttached(database: Database, references: Reference[]): PartOf<'file' | 'image'>[] {
  const distinct = new Map(references.map((reference) => [JSON.stringify(reference), reference]));
  return [...distinct.values()].map((reference) => {
    if (typeof reference === 'string')
      return jsonText.pipe(fileSchema).parse(readColumn(database, FIELDS, reference));
    if (!hasPicture(database, reference.hash)) throw new Error(PICTURE_GONE);
    return { type: 'image', hash: reference.hash, name: reference.name };
  });
}

export function readAttachedText(database: Database, id: string): string {
  return readColumn(database, 'text', id);
}

/** Erases those whose messages are gone, and those that were attached before `time` and never sent. */
export function purgeAttachments(database: Database, time: number): void {
  const unused = `FROM attachments WHERE coalesce(drafted_at, 0) < ?
                  AND id NOT IN (SELECT attachment_id FROM message_attachments)`;
  erase(database, unused, time);
}

function readColumn(database: Database, column: string, id: string): string {
  const query = `SELECT ${column} FROM attachments WHERE id = ?`;
  const value = database.prepare<[string], string>(query).pluck().get(id);
  if (value === undefined) throw new Error('An attached file is no longer stored. Attach it again.');
  return value;
}
