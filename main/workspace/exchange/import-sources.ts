import { emptyReport, type ImportReport } from '../../../contract/chat-files.ts';
import { formatBytes, formatCount } from '../../../contract/format.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { FileDecoder } from '../../support/decode.ts';
import { messageOf } from '../../support/errors.ts';
import type { LeaveOut } from './found-chat.ts';
import { JanPairs } from './jan-pairs.ts';
import { MAX_FILE_BYTES } from './limits.ts';
import { mergeChat } from './merge.ts';
import { partsOf, type Part } from './parts.ts';
import { readChats } from './read-chats.ts';
import type { Source } from './sources.ts';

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

  const parts: Part[] = [];
  for (const source of sources) {
    try {
      parts.push(...(await partsOf(source)));
    } catch (error) {
      refuse(source.name, 0, error);
    }
  }
  const total = parts.reduce((sum, { size }) => sum + size, 0);

  async function* counted({ size, chunks }: Part): AsyncGenerator<Uint8Array> {
    if (size > MAX_FILE_BYTES) throw new Error(`It is over the limit of ${formatBytes(MAX_FILE_BYTES)}.`);
    for await (const chunk of chunks()) {
      signal.throwIfAborted();
      yield chunk;
      report.share += chunk.length / total;
      onProgress(report);
    }
  }

  const threads = new JanPairs();
  for (const part of inOrder(parts)) {
    const decoder = new FileDecoder();
    let chats = 0;
    try {
      for await (const found of readChats(counted(part), leaveOut, threads, decoder)) {
        report[await mergeChat(database, found, signal)]++;
        chats++;
        const { id, updatedAt } = found.tree;
        if (updatedAt > (report.latest?.updatedAt ?? 0)) report.latest = { id, updatedAt };
      }
    } catch (error) {
      refuse(part.name, chats, error);
    }
    for (const warning of chats > 0 ? decoder.warnings : [])
      (report.warnings ??= []).push(`${part.name}: ${warning}`);
    if (signal.aborted) return report;
  }
  const [only] = parts.length === 1 && report.problems.length === 0 ? parts : [];
  if (only && threads.unjoined > 0) refuse(only.name, 0, ONLY_THREAD);
  else for (let count = threads.unjoined; count > 0; count--) leaveOut('empty');
  return signal.aborted ? report : { ...report, share: 1 };
}

/** Jan's messages come last, when their threads are known. A new thread has an empty file of them. */
function inOrder(parts: Part[]): Part[] {
  const isLines = ({ name }: Part): boolean => /\.jsonl($| in )/i.test(name);
  return [
    ...parts.filter((part) => !isLines(part)),
    ...parts.filter((part) => isLines(part) && part.size > 0),
  ];
}
