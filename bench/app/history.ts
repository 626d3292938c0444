import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Message } from '../../contract/chats.ts';
import { textOf, textParts } from '../../contract/parts.ts';
import { resolveSettings } from '../../contract/settings.ts';
import { openServices } from '../../main/services/services.ts';
import { prepareDataFolder } from '../../main/store/data-folder.ts';
import { inTransaction } from '../../main/store/sqlite/database.ts';
import { insertTree, type ChatTree } from '../../main/store/tables/chat-trees.ts';
import { newMessage } from '../../main/store/tables/messages.ts';
import { ROOT } from '../../main/support/installation.ts';
import { Prose } from './prose.ts';

export interface Size {
  chats: number;
  messages: number;
}

/** The second newest chat. Only its third message holds the word `needle`. */
export const LONG_CHAT = { id: 'long', title: 'The long chat', messages: 2000, needle: 'haystack' };
export const NEWEST_TITLE = 'The newest chat';

const CACHE = join(ROOT, '.cache', 'bench');
const FIRST_DAY = Date.UTC(2023, 0);
const CHAT_INTERVAL_MS = 2 * 3600 * 1000;
/** One chat in so many is in Chinese characters. */
const UNSPACED_EVERY = 20;

const WRITTEN: Partial<Message> = {
  model: 'a-model',
  settings: resolveSettings({ seed: 1 }),
  usage: { prompt_tokens: 900, cached_tokens: 800, completion_tokens: 100 },
  timings: { prompt_ms: 80, decode_ms: 2000, sample_ms: 3 },
};

function chatOf(prose: Prose, number: number, length: number): ChatTree {
  const createdAt = FIRST_DAY + number * CHAT_INTERVAL_MS;
  const unspaced = number % UNSPACED_EVERY === 0;
  const messages: Message[] = [];
  for (let index = 0; index < length; index++) {
    const isReply = index % 2 === 1;
    const ideographs = isReply ? 120 : 20;
    const text = unspaced ? prose.ideographs(ideographs) : isReply ? prose.reply() : `${prose.words(14)}?`;
    const fields = isReply ? { role: 'assistant' as const, ...WRITTEN } : { role: 'user' as const };
    messages.push(
      newMessage({
        ...fields,
        parts: textParts(text),
        parentId: messages.at(-1)?.id ?? null,
        createdAt: createdAt + index,
      }),
    );
  }
  const summary = { id: randomUUID(), title: prose.words(6), createdAt, updatedAt: createdAt + length };
  return { ...summary, systemPrompt: '', settings: {}, leafId: messages.at(-1)?.id ?? null, messages };
}

function* chatsOf({ chats, messages }: Size): Generator<ChatTree> {
  const prose = new Prose();
  let turns = (messages - LONG_CHAT.messages) / 2;
  for (let left = chats - 1; left > 0; left--) {
    const own = Math.floor(turns / left);
    turns -= own;
    if (left > 1) {
      yield chatOf(prose, chats - 1 - left, 2 * own);
      continue;
    }
    const long = chatOf(prose, chats - 2, LONG_CHAT.messages);
    for (const message of long.messages.slice(2, 3))
      message.parts = textParts(`${textOf(message.parts)} ${LONG_CHAT.needle}`);
    yield { ...long, id: LONG_CHAT.id, title: LONG_CHAT.title };
    yield { ...chatOf(prose, chats - 1, 2 * own), title: NEWEST_TITLE };
  }
}

async function write(path: string, size: Size): Promise<void> {
  await mkdir(CACHE, { recursive: true });
  const home = await mkdtemp(join(CACHE, 'writing-'));
  const { database, chats, paths, close } = openServices({ home });
  try {
    inTransaction(database, () => {
      for (const chat of chatsOf(size)) insertTree(database, chat);
    });
    // A search waits for the index, which is thereby built just as the app builds it.
    await chats.search.find(LONG_CHAT.needle);
    await close();
    await rename(paths.database, path);
  } finally {
    await close();
    await rm(home, { recursive: true });
  }
}

/** Fills a data folder with years of chats. They are written once, and copied from then on. */
export async function copyHistory(home: string, size: Size): Promise<void> {
  const path = join(CACHE, `history-${size.chats}-${size.messages}.db`);
  if (!existsSync(path)) await write(path, size);
  await copyFile(path, prepareDataFolder(home).database);
}
