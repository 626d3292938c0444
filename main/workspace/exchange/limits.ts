/** Lists and objects within one another. Chats need about 15: however long a thread is, it is stored flat. */
export const MAX_DEPTH = 128;

/** One chat is held in memory at a time. */
export const MAX_CHAT_BYTES = 100e6;

/** Of JSON, unpacked. An archive may be larger, since its pictures are never read. */
export const MAX_FILE_BYTES = 8e9;

/** A file that begins with this many items, none of them a chat, is not read on. */
export const MAX_STRANGERS = 100;
