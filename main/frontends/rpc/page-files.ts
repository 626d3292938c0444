import { randomUUID } from 'node:crypto';
import { PassThrough } from 'node:stream';
import type { ImportEvent } from '../../../contract/chat-files.ts';
import type { ChatFiles } from '../../workspace/exchange/chat-files.ts';
import type { Source } from '../../workspace/exchange/sources.ts';

/** Imports files that a page holds. An export is mostly pictures, so only the bytes that are needed are sent. */
export class PageFiles {
  readonly #chatFiles: ChatFiles;
  readonly #waiting = new Map<string, (bytes: Blob | null) => void>();

  constructor(chatFiles: ChatFiles) {
    this.#chatFiles = chatFiles;
  }

  async *import(
    files: { name: string; size: number }[],
    signal?: AbortSignal,
    onDisk: Source[] = [],
  ): AsyncGenerator<ImportEvent, void> {
    const events = new PassThrough({ objectMode: true });
    const asked = new Set<string>();
    const send = (event: ImportEvent): void => void events.write(event);
    const read = async (file: number, start: number, end: number): Promise<Uint8Array> => {
      const readId = randomUUID();
      asked.add(readId);
      send({ type: 'read', readId, file, start, end });
      const bytes = await new Promise<Blob | null>((resolve) => this.#waiting.set(readId, resolve));
      asked.delete(readId);
      if (!bytes) throw new Error('The page could not read the file.');
      return bytes.bytes();
    };

    const sources = files.map((file, index) => ({ ...file, read: read.bind(undefined, index) }));
    this.#chatFiles
      .import([...sources, ...onDisk], { signal, onProgress: (report) => send({ type: 'report', report }) })
      .then(
        (report) => events.end({ type: 'report', report } satisfies ImportEvent),
        (error: unknown) => events.destroy(error as Error),
      );
    try {
      yield* events as AsyncIterable<ImportEvent>;
    } finally {
      for (const readId of asked) this.supply(readId, null);
    }
  }

  /** Bytes that come after their import has ended are dropped. */
  supply(readId: string, bytes: Blob | null): void {
    this.#waiting.get(readId)?.(bytes);
    this.#waiting.delete(readId);
  }
}
