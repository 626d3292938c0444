import type { Message } from '../../../contract/chats.ts';
import { textOf } from '../../../contract/parts.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { readOtherReplies } from '../../store/tables/messages.ts';

const MOST_REPLIES = 4;
/** They are tokenised before the reply can begin. */
const MOST_CHARACTERS = 32_000;

/** What the chat's other branches say, which the reply after `history` may say again. The likeliest comes first. */
export function otherBranches(
  database: Database,
  chatId: string | undefined,
  history: readonly Message[],
): string[] {
  if (chatId === undefined) return [];
  const branch = history.map(({ id }) => id);
  let room = MOST_CHARACTERS;
  return readOtherReplies(database, chatId, branch, MOST_REPLIES).flatMap(({ parts }) => {
    const text = textOf(parts).slice(0, room);
    room -= text.length;
    return text === '' ? [] : [text];
  });
}
