import { Worker } from 'node:worker_threads';
import type { ImportReport } from '../../../contract/chat-files.ts';
import { entryPoint } from '../../support/installation.ts';
import type { FromWorker, ImportJob, ToWorker } from './protocol.ts';
import type { Source } from './sources.ts';

/** Parses and stores on a thread of its own. This one only hands it the bytes that it asks for. */
export async function importOnThread(
  databasePath: string,
  sources: Source[],
  signal: AbortSignal,
  onProgress: (report: ImportReport) => void,
): Promise<ImportReport> {
  const workerData: ImportJob = { databasePath, files: sources.map(({ name, size }) => ({ name, size })) };
  const worker = new Worker(entryPoint('./worker', import.meta.url), { workerData });
  const send = (message: ToWorker): void => worker.postMessage(message);
  // It is asked to stop, and not made to, so that its last report says just what was stored.
  const cancel = (): void => send({ type: 'cancel' });
  const answer = async ({
    readId,
    file,
    start,
    end,
  }: Extract<FromWorker, { type: 'read' }>): Promise<void> => {
    const bytes = await sources[file]?.read(start, end).catch(() => null);
    send({ type: 'bytes', readId, bytes: bytes ?? null });
  };

  signal.addEventListener('abort', cancel);
  if (signal.aborted) cancel();
  try {
    return await new Promise((resolve, reject) => {
      worker.once('error', reject).on('message', (message: FromWorker) => {
        if (message.type === 'read') void answer(message);
        else if (message.type === 'progress') onProgress(message.report);
        else resolve(message.report);
      });
    });
  } finally {
    signal.removeEventListener('abort', cancel);
    await worker.terminate();
  }
}
