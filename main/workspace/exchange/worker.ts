import { EventEmitter, once } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import type { ImportReport } from '../../../contract/chat-files.ts';
import { Store } from '../../store/store.ts';
import { importSources } from './import-sources.ts';
import type { Source } from './sources.ts';

export interface ImportJob {
  databasePath: string;
  files: Omit<Source, 'read'>[];
}

export type FromWorker =
  | { type: 'read'; readId: number; file: number; start: number; end: number }
  | { type: 'progress' | 'done'; report: ImportReport };

/** Bytes are null if they could not be read. */
export type ToWorker = { type: 'bytes'; readId: number; bytes: Uint8Array | null } | { type: 'cancel' };

const PROGRESS_MS = 100;

const { databasePath, files } = workerData as ImportJob;
const cancelled = new AbortController();
const answers = new EventEmitter();
let reads = 0;
let reportedAt = -Infinity;

function send(message: FromWorker): void {
  parentPort?.postMessage(message);
}

async function read(file: number, start: number, end: number): Promise<Uint8Array> {
  const readId = reads++;
  send({ type: 'read', readId, file, start, end });
  const [bytes] = (await once(answers, String(readId), { signal: cancelled.signal })) as [Uint8Array | null];
  if (bytes === null) throw new Error('The file could not be read.');
  return bytes;
}

parentPort?.on('message', (message: ToWorker) => {
  if (message.type === 'cancel') cancelled.abort();
  else answers.emit(String(message.readId), message.bytes);
});

const store = new Store(databasePath);
const sources = files.map((file, index) => ({ ...file, read: read.bind(undefined, index) }));
const result = await importSources(store.database, sources, cancelled.signal, (report) => {
  if (performance.now() - reportedAt < PROGRESS_MS) return;
  reportedAt = performance.now();
  send({ type: 'progress', report });
});
store.close();
send({ type: 'done', report: result });
