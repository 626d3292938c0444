import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { ExportFormat, ImportReport } from '../../../contract/chat-files.ts';
import type { Chat } from '../../../contract/chats.ts';
import type { Picture } from '../../../contract/images.ts';
import { partsOf } from '../../../contract/parts.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { readAttachedText } from '../../store/tables/attachments.ts';
import { readTree } from '../../store/tables/chat-trees.ts';
import { findPicture } from '../../store/tables/pictures.ts';
import { listWorks } from '../../store/tables/works.ts';
import { entryPoint } from '../../support/installation.ts';
import type { Chats } from '../chats/chats.ts';
import { toGesso, toGessoPicture } from './gesso.ts';
import type { FromWorker, ImportJob, ToWorker } from './worker.ts';
import type { Source } from './sources.ts';

/** An export is sent in pieces of about this many characters, and other work gets a turn between them. */
const PIECE_LENGTH = 2 ** 17;

export interface ImportOptions {
  signal?: AbortSignal;
  onProgress?: (report: ImportReport) => void;
}

/** Chats on their way to and from files. */
export class ChatFiles {
  readonly #database: Database;
  readonly #chats: Pick<Chats, 'get' | 'reread'>;
  #running: { stop: AbortController; done: Promise<ImportReport> } | undefined;

  constructor(database: Database, chats: Pick<Chats, 'get' | 'reread'>) {
    this.#database = database;
    this.#chats = chats;
  }

  /** Markdown has the branch on show, and JSON every branch. */
  export(chatId: string, format: ExportFormat): AsyncGenerator<string, void> {
    const chat = this.#chats.get(chatId);
    return inPieces(format === 'json' ? this.#one(chatId) : this.#markdown(chat));
  }

  /** A JSON list, oldest chat first. */
  exportAll(): AsyncGenerator<string, void> {
    return inPieces(
      this.#list(
        listWorks(this.#database, 'chats')
          .map(({ id }) => id)
          .reverse(),
      ),
    );
  }

  /** What could not be imported is in the report. So is what was stored before an abort, which does not throw. */
  async import(sources: Source[], { signal, onProgress }: ImportOptions = {}): Promise<ImportReport> {
    if (this.#running) throw new Error('Another import is running. Wait for it, or cancel it.');
    const stop = new AbortController();
    const stopped = AbortSignal.any([stop.signal, ...(signal ? [signal] : [])]);
    const done = importOnThread(this.#database.name, sources, stopped, (report) => onProgress?.(report));
    this.#running = { stop, done };
    try {
      return await done;
    } finally {
      this.#running = undefined;
      // While it runs, the list follows the import as it does any other writer, a moment behind.
      this.#chats.reread();
    }
  }

  /** Returns once the running import, if any, has let go of the database. */
  async cancel(): Promise<void> {
    this.#running?.stop.abort();
    await Promise.allSettled([this.#running?.done]);
  }

  readonly #textFor = (attachmentId: string): string => readAttachedText(this.#database, attachmentId);

  readonly #pictureFor = (hash: string): Picture | undefined => findPicture(this.#database, hash);

  async *#markdown(chat: Chat): AsyncGenerator<string> {
    // Loaded late, to keep start-up light.
    yield* (await import('./markdown.ts')).toMarkdown(chat, this.#textFor, this.#pictureFor);
  }

  /** The chat itself, unless it has pictures to be listed with. */
  *#one(chatId: string): Generator<string> {
    const [first, second] = this.#items([chatId]);
    if (second) yield* this.#list([chatId]);
    else yield `${JSON.stringify(first, null, 2)}\n`;
  }

  *#list(chatIds: string[]): Generator<string> {
    let separator = '';
    yield '[';
    for (const item of this.#items(chatIds)) {
      yield `${separator}\n${JSON.stringify(item, null, 2)}`;
      separator = ',';
    }
    yield '\n]\n';
  }

  /** Each chat, after those of its pictures that no earlier one had. */
  *#items(chatIds: string[]): Generator<object> {
    const written = new Set<string>();
    for (const id of chatIds) {
      const tree = readTree(this.#database, id);
      // The chat has been deleted in the meantime.
      if (!tree) continue;
      const chat = toGesso(tree, this.#textFor);
      for (const { hash } of tree.messages.flatMap(({ parts }) => partsOf(parts, 'image'))) {
        const picture = written.has(hash) ? undefined : this.#pictureFor(hash);
        written.add(hash);
        if (picture) yield toGessoPicture(picture);
      }
      yield chat;
    }
  }
}

async function* inPieces(texts: Iterable<string> | AsyncIterable<string>): AsyncGenerator<string, void> {
  let piece = '';
  for await (const text of texts) {
    piece += text;
    if (piece.length < PIECE_LENGTH) continue;
    yield piece;
    piece = '';
    await setImmediate();
  }
  if (piece !== '') yield piece;
}

/** Parses and stores on a thread of its own. This one only hands it the bytes that it asks for. */
async function importOnThread(
  databasePath: string,
  sources: Source[],
  signal: AbortSignal,
  onProgress: (report: ImportReport) => void,
): Promise<ImportReport> {
  const workerData: ImportJob = {
    databasePath,
    files: sources.map(({ name, size, path }) => ({ name, size, path })),
  };
  const worker = new Worker(entryPoint('workspace/exchange/worker'), { workerData });
  const send = (message: ToWorker): void => worker.postMessage(message);
  // The worker is asked to stop, and not made to, so that its last report says just what was stored.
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
