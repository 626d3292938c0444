import { emptyReport, type ImportReport } from '../../../contract/chat-files.ts';
import { formatBytes, formatCount } from '../../../contract/format.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { FileDecoder } from '../../support/decode.ts';
import { messageOf } from '../../support/errors.ts';
import { fromChatGpt } from './chatgpt.ts';
import { fieldsOf, type Fields } from './fields.ts';
import type { FoundChat, LeaveOut } from './found-chat.ts';
import { FoundPictures, placeImages } from './found-pictures.ts';
import { fromGesso } from './gesso.ts';
import type { ImageFiles } from './image-files.ts';
import { isJanMessage, isJanThread, JanPairs } from './jan.ts';
import { jsonFilesOf, type JsonFile } from './json-files.ts';
import { jsonItems, MAX_CHAT_BYTES, NOT_CHATS } from './json-items.ts';
import { fromLmStudio, isFromLmStudio } from './lm-studio.ts';
import { mergeChat } from './merge.ts';
import type { Source } from './sources.ts';

/** The limit on one unpacked JSON file. An archive may be larger, since its images are read one by one. */
const MAX_FILE_BYTES = 8e9;
/** A file that begins with this many items, none of them a chat, is not read on. */
const MAX_STRANGERS = 100;

const ONLY_THREAD =
  'The messages of a thread from Jan are in its messages.jsonl. Import both files together.';

/** Stores chat after chat. A file that is refused does not keep the others out, and an abort keeps what is stored. */
export async function importSources(
  database: Database,
  sources: Source[],
  signal: AbortSignal,
  onProgress: (report: ImportReport) => void,
): Promise<ImportReport> {
  const report = emptyReport();
  const leaveOut: LeaveOut = (kind) => (report.leftOut[kind] = (report.leftOut[kind] ?? 0) + 1);
  const refuse = (name: string, chats: number, error: unknown): void => {
    const outcome =
      chats === 0 ? 'was not imported' : `was imported only in part (${formatCount(chats, 'chat')})`;
    if (!signal.aborted) report.problems.push(`${name} ${outcome}. ${messageOf(error)}`);
  };

  const files: JsonFile[] = [];
  for (const source of sources) {
    try {
      files.push(...(await jsonFilesOf(source)));
    } catch (error) {
      refuse(source.name, 0, error);
    }
  }
  const total = files.reduce((sum, { size }) => sum + size, 0);

  async function* counted({ size, chunks }: JsonFile): AsyncGenerator<Uint8Array> {
    if (size > MAX_FILE_BYTES) throw new Error(`It is over the limit of ${formatBytes(MAX_FILE_BYTES)}.`);
    for await (const chunk of chunks()) {
      signal.throwIfAborted();
      yield chunk;
      report.share += chunk.length / total;
      onProgress(report);
    }
  }

  const threads = new JanPairs();
  const pictures = new FoundPictures(database, signal);
  for (const file of inOrder(files)) {
    const decoder = new FileDecoder();
    let chats = 0;
    try {
      for await (const found of readChats(counted(file), leaveOut, threads, decoder, {
        pictures,
        files: file.images,
      })) {
        report[await mergeChat(database, found, signal)]++;
        chats++;
        const { id, updatedAt } = found.tree;
        if (updatedAt > (report.latest?.updatedAt ?? 0)) report.latest = { id, updatedAt };
      }
    } catch (error) {
      refuse(file.name, chats, error);
    }
    pictures.release();
    for (const warning of chats > 0 ? decoder.warnings : [])
      (report.warnings ??= []).push(`${file.name}: ${warning}`);
    if (signal.aborted) return report;
  }
  const [only] = files.length === 1 && report.problems.length === 0 ? files : [];
  if (only && threads.unjoined > 0) refuse(only.name, 0, ONLY_THREAD);
  else for (let count = threads.unjoined; count > 0; count--) leaveOut('empty');
  return signal.aborted ? report : { ...report, share: 1 };
}

/** Jan's messages come last, when their threads are known. A new thread has an empty file of them. */
function inOrder(files: JsonFile[]): JsonFile[] {
  const isLines = ({ name }: JsonFile): boolean => /\.jsonl($| in )/i.test(name);
  return [
    ...files.filter((file) => !isLines(file)),
    ...files.filter((file) => isLines(file) && file.size > 0),
  ];
}

/** The chats of a JSON file, each known by its fields. Throws where the rest of the file cannot be read. */
export async function* readChats(
  chunks: AsyncIterable<Uint8Array>,
  leaveOut: LeaveOut = () => undefined,
  threads = new JanPairs(),
  decoder?: FileDecoder,
  images?: { pictures: FoundPictures; files: ImageFiles },
): AsyncGenerator<FoundChat, void> {
  const place = (found: FoundChat): Promise<void> =>
    placeImages(found, (source) => images?.pictures.find(source, images.files), leaveOut);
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
    if (found && 'gessoChat' in fields) images?.pictures.rename(found);
    else if (found) await place(found);

    if (found) yield* [found].filter(hasMessages);
    else if ('gessoPicture' in fields) await images?.pictures.add(fields, leaveOut);
    else if (isJanMessage(fields)) lines.push(fields);
    else if (isJanThread(fields)) threads.add(fields);
    else if (++strangers >= MAX_STRANGERS && !isExport) break;
    else continue;
    isExport = true;
  }
  if (!isExport) throw new Error(strangers > 0 ? NOT_CHATS : 'It holds no chats.');
  for (const found of threads.join(lines, leaveOut).filter(hasMessages)) {
    await place(found);
    yield found;
  }
  while (strangers-- > 0) leaveOut('others');
}

/** For an item that is a whole chat. */
function readerOf(item: Fields): ((chat: Fields, leaveOut: LeaveOut) => FoundChat) | undefined {
  if ('chat_messages' in item) throw new Error('It is an export from Claude, which Gesso does not read.');
  if ('gessoChat' in item) return fromGesso;
  if ('mapping' in item) return fromChatGpt;
  return isFromLmStudio(item) ? fromLmStudio : undefined;
}
