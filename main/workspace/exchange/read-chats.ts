import type { FileDecoder } from '../../support/decode.ts';
import { fromChatGpt } from './chatgpt.ts';
import { fieldsOf, type Fields, type FoundChat, type LeaveOut } from './found-chat.ts';
import { fromGesso } from './gesso.ts';
import { isJanThread } from './jan-thread.ts';
import { JanPairs } from './jan-pairs.ts';
import { isJanMessage } from './jan.ts';
import { jsonItems, NOT_CHATS } from './json-items.ts';
import { MAX_CHAT_BYTES, MAX_STRANGERS } from './limits.ts';
import { fromLmStudio, isFromLmStudio } from './lm-studio.ts';

/** The chats of a JSON file, each known by its fields. Throws where the rest of the file cannot be read. */
export async function* readChats(
  chunks: AsyncIterable<Uint8Array>,
  leaveOut: LeaveOut = () => undefined,
  threads = new JanPairs(),
  decoder?: FileDecoder,
): AsyncGenerator<FoundChat, void> {
  const hasMessages = ({ tree }: FoundChat): boolean => {
    if (tree.messages.length === 0) leaveOut('empty');
    return tree.messages.length > 0;
  };
  const lines: Fields[] = [];
  let isExport = false;
  let strangers = 0;
  for await (const item of jsonItems(chunks, MAX_CHAT_BYTES, () => lines.length > 0, decoder)) {
    const fields = fieldsOf(item);
    const found = readerOf(fields)?.(fields, leaveOut);
    if (found) yield* [found].filter(hasMessages);
    else if (isJanMessage(fields)) lines.push(fields);
    else if (isJanThread(fields)) threads.add(fields);
    else if (++strangers >= MAX_STRANGERS && !isExport) break;
    else continue;
    isExport = true;
  }
  if (!isExport) throw new Error(strangers > 0 ? NOT_CHATS : 'It holds no chats.');
  yield* threads.join(lines, leaveOut).filter(hasMessages);
  while (strangers-- > 0) leaveOut('others');
}

/** For an item that is a whole chat. */
function readerOf(item: Fields): ((chat: Fields, leaveOut: LeaveOut) => FoundChat) | undefined {
  if ('chat_messages' in item) throw new Error('It is an export from Claude, which Gesso does not read.');
  if ('gessoChat' in item) return fromGesso;
  if ('mapping' in item) return fromChatGpt;
  return isFromLmStudio(item) ? fromLmStudio : undefined;
}
