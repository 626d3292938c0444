import { create } from 'zustand';
import {
  describeImport,
  emptyReport,
  type ChatApp,
  type ExportFormat,
  type ImportEvent,
  type ImportReport,
} from '../../contract/chat-files.ts';
import type { WorkSummary } from '../../contract/works.ts';
import { pickFiles, saveFile, sliceOf } from '../components/files.ts';
import { api } from '../connection/connection.ts';
import { saveOptions } from '../state/chat-options.ts';
import { attempt, messageOf, offer, reportError } from '../components/toasts.ts';

const MAX_NAME_LENGTH = 80;

interface ChatFilesView {
  open: boolean;
  /** Of the running import, or else of the last. */
  report: ImportReport | null;
  importing: boolean;
  /** Stops the export of all chats, while there is one. */
  exporting: AbortController | null;
}

export const useChatFiles = create<ChatFilesView>(() => ({
  open: false,
  report: null,
  importing: false,
  exporting: null,
}));

export function showChatFiles(): void {
  useChatFiles.setState({ open: true });
}

/** An import goes on behind a closed dialog. */
export function hideChatFiles(): void {
  useChatFiles.setState(({ importing, report }) => ({ open: false, report: importing ? report : null }));
}

export function pickChatFiles(): void {
  pickFiles((files) => void importChats(files), '.json,.jsonl,.zip');
}

export async function importChats(files: File[], app?: ChatApp): Promise<void> {
  if (useChatFiles.getState().importing) {
    reportError('Another import is running. Wait for it, or cancel it.');
    return;
  }
  let report = emptyReport();
  useChatFiles.setState({ open: true, importing: true, report });
  try {
    for await (const event of await api().chatFiles.import({
      files: files.map(({ name, size }) => ({ name, size })),
      app,
    })) {
      if (event.type === 'read') supply(files, event).catch(cancelImport);
      else useChatFiles.setState({ report: (report = event.report) });
    }
  } catch (error) {
    report = { ...report, problems: [...report.problems, `The import was interrupted. ${messageOf(error)}`] };
  }
  useChatFiles.setState({ importing: false, report });
  if (useChatFiles.getState().open) return;
  offer(
    report.problems.length > 0 ? 'Some chats were not imported' : describeImport(report),
    'Details',
    showChatFiles,
  );
}

async function supply(
  files: File[],
  { readId, file, start, end }: Extract<ImportEvent, { type: 'read' }>,
): Promise<void> {
  const source = files[file];
  await api().chatFiles.supply({ readId, bytes: source ? await sliceOf(source, start, end) : null });
}

export function cancelImport(): void {
  attempt(() => api().chatFiles.cancel());
}

export function exportChat({ id, title }: Pick<WorkSummary, 'id' | 'title'>, format: ExportFormat): void {
  const name = title.replaceAll(/[<>:"/\\|?*\p{Cc}]/gu, '-').slice(0, MAX_NAME_LENGTH);
  attempt(async () => {
    await saveOptions();
    await download(
      name + (format === 'json' ? '.gesso.json' : '.md'),
      await api().chatFiles.export({ chatId: id, format }),
    );
  });
}

export function exportAllChats(): void {
  if (useChatFiles.getState().exporting) return;
  const exporting = new AbortController();
  const { signal } = exporting;
  useChatFiles.setState({ open: true, exporting });
  attempt(async () => {
    try {
      await saveOptions();
      const name = `Chats ${new Date().toLocaleDateString('sv')}.gesso.json`;
      await download(name, await api().chatFiles.exportAll(undefined, { signal }), signal);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      useChatFiles.setState({ exporting: null });
    }
  });
}

/** Each piece becomes a Blob as it comes, which the browser may keep on disk. Nothing is saved unless all came. */
async function download(name: string, pieces: AsyncIterable<string>, signal?: AbortSignal): Promise<void> {
  const blobs: Blob[] = [];
  for await (const piece of pieces) blobs.push(new Blob([piece]));
  signal?.throwIfAborted();
  saveFile(name, new Blob(blobs, { type: name.endsWith('.md') ? 'text/markdown' : 'application/json' }));
}
