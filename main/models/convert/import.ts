import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Worker } from 'node:worker_threads';
import { hasCode, messageOf } from '../../support/errors.ts';
import { entryPoint } from '../../support/installation.ts';
import { renameFile } from '../../support/files.ts';
import { parseBertConfig } from './bert.ts';
import { isBert, parseConfig } from './formats/config.ts';
import type { Conversion } from './convert.ts';

export { filesToImport } from './formats/files.ts';

export interface ImportRequest extends Conversion {
  signal?: AbortSignal | undefined;
  /** Counts bytes of the source's weights. */
  onProgress?: ((completedBytes: number, totalBytes: number) => void) | undefined;
}

/** Throws unless this parsed config.json describes a model that can be imported. It needs no weights. */
export function checkImportable(config: unknown, name: string): void {
  if (isBert(config)) parseBertConfig(config);
  else parseConfig(config, name);
}

/**
 * Converts a folder of safetensors to one GGUF file, on a thread of its own.
 * `destination` is replaced whole or left as it was. An abort rejects with the signal's reason.
 */
export async function importSafetensors(request: ImportRequest): Promise<void> {
  const { signal, destination } = request;
  signal?.throwIfAborted();
  const partial = `${destination}.${randomUUID()}.partial`;
  try {
    await mkdir(dirname(destination), { recursive: true });
    await convertInWorker({ ...request, destination: partial });
    signal?.throwIfAborted();
    await renameFile(partial, destination);
  } catch (error) {
    // Why the import failed matters more than why there was no file to remove.
    await rm(partial).catch(() => undefined);
    signal?.throwIfAborted();
    throw new Error(`Cannot import ${request.name}: ${explain(error, destination)}`, { cause: error });
  }
}

/** Settles only once the thread has gone, so that nothing still holds the file. */
async function convertInWorker(request: ImportRequest): Promise<void> {
  const { folder, destination, quantization, name, signal, onProgress } = request;
  signal?.throwIfAborted();
  const workerData: Conversion = { folder, destination, quantization, name };
  const worker = new Worker(entryPoint('./worker', import.meta.url), { workerData });
  const stop = (): void => void worker.terminate();
  signal?.addEventListener('abort', stop);
  try {
    await new Promise<void>((resolve, reject) => {
      worker.on('message', ([completedBytes, totalBytes]: [number, number]) => {
        if (!signal?.aborted) onProgress?.(completedBytes, totalBytes);
      });
      worker.once('error', reject);
      worker.once('exit', (code) => {
        if (code === 0) resolve();
        else reject(new Error('the conversion stopped early.'));
      });
    });
  } finally {
    signal?.removeEventListener('abort', stop);
    await worker.terminate();
  }
}

function explain(error: unknown, destination: string): string {
  return hasCode(error, 'ENOSPC') || hasCode(error, 'EDQUOT')
    ? `the disk that holds ${dirname(destination)} is full. Free some space and try again.`
    : messageOf(error);
}
