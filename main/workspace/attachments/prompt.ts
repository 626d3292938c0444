import type { Message } from '../../../contract/chats.ts';
import { readAttachedText } from '../../store/tables/attachments.ts';
import type { Database } from '../../store/sqlite/database.ts';

/** A file as the model reads it. */
export function framed(name: string, text: string): string {
  return `<file name=${JSON.stringify(name)}>\n${text.trimEnd()}\n</file>\n\n`;
}

/** Puts each message's files before its own words, since a model heeds a question best when it comes last. */
export function withAttachedText<Item extends Pick<Message, 'content' | 'attachments'>>(
  database: Database,
  messages: readonly Item[],
): Item[] {
  return messages.map((message) => {
    if (!message.attachments) return message;
    const files = message.attachments.map(({ id, name }) => framed(name, readAttachedText(database, id)));
    return { ...message, content: files.join('') + message.content };
  });
}
