import { createHash } from 'node:crypto';
import type { Picture } from '../../../contract/images.ts';
import { partsOf, type Part } from '../../../contract/parts.ts';
import { statement, type Database } from '../sqlite/database.ts';
import { erase } from './erasure.ts';

export const PICTURE_GONE = 'An attached image is no longer stored. Attach it again.';

/** A picture is stored once. It counts as waiting to be sent, until a message names it. */
export function insertPicture(database: Database, picture: Picture): void {
  statement(
    database,
    `INSERT INTO pictures (hash, type, width, height, drafted_at, bytes)
     VALUES (:hash, :type, :width, :height, :now, :bytes)
     ON CONFLICT DO UPDATE SET drafted_at = :now, bytes = :bytes`,
  ).run({ ...picture, now: Date.now() });
}

/** An imported message may name a picture that did not come with it, and has no link to that. */
export function linkPictures(database: Database, messageId: string, parts: Part[]): void {
  for (const { hash } of partsOf(parts, 'image')) {
    const link = 'INSERT OR IGNORE INTO message_pictures SELECT ?, hash FROM pictures WHERE hash = ?';
    statement(database, link).run(messageId, hash);
    releasePicture(database, hash);
  }
}

/** From now on it is kept only while a message names it. */
export function releasePicture(database: Database, hash: string): void {
  statement(database, 'UPDATE pictures SET drafted_at = NULL WHERE hash = ? AND drafted_at NOT NULL').run(
    hash,
  );
}

export function hasPicture(database: Database, hash: string): boolean {
  return statement(database, 'SELECT 1 FROM pictures WHERE hash = ?').get(hash) !== undefined;
}

/** Undefined if it is not stored, or if damage to the database has changed its bytes. */
export function findPicture(database: Database, hash: string): Picture | undefined {
  const query = statement(database, 'SELECT hash, type, width, height, bytes FROM pictures WHERE hash = ?');
  const picture = query.get(hash) as Picture | undefined;
  return picture && createHash('sha256').update(picture.bytes).digest('hex') === hash ? picture : undefined;
}

/** Erases those whose messages are gone, and those that were attached before `time` and never sent. */
export function purgePictures(database: Database, time: number): void {
  const unused = `FROM pictures WHERE coalesce(drafted_at, 0) < ?
                  AND hash NOT IN (SELECT picture_id FROM message_pictures)`;
  erase(database, unused, time);
}
