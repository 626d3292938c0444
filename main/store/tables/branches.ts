import type { Database } from '../sqlite/database.ts';
import type { Outline } from './outline.ts';

/** Notes where the branch on show is being left, so that coming back to it finds the same place. */
export function leaveBranch(database: Database, chatId: string): void {
  database
    .prepare(
      `UPDATE messages SET departure = (SELECT coalesce(max(departure), 0) + 1 FROM messages WHERE chat_id = :chatId)
       WHERE id = (SELECT leaf_id FROM chats WHERE id = :chatId)`,
    )
    .run({ chatId });
}

/** Shows the branch through a message that was left last, or else its newest. Call it inside a transaction. */
export function showBranch(database: Database, chatId: string, outline: Outline, messageId: string): void {
  leaveBranch(database, chatId);
  const leaves = outline.leavesUnder(messageId);
  const left = database
    .prepare<[string], string>(
      'SELECT id FROM messages WHERE chat_id = ? AND departure IS NOT NULL ORDER BY departure DESC',
    )
    .pluck()
    .all(chatId);
  const leafId = left.find((id) => leaves.includes(id)) ?? leaves.at(-1) ?? messageId;
  database.prepare('UPDATE chats SET leaf_id = ? WHERE id = ?').run(leafId, chatId);
}
