import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { glob, mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { hasCode, messageOf } from '../../support/errors.ts';
import { renameFile } from '../../support/files.ts';
import { entryPoint } from '../../support/installation.ts';
import type { Task } from '../progress.ts';
import { parseBertConfig } from './bert.ts';
import { designOf, parseConfig } from './formats/config.ts';
import type { Quantization } from './formats/encodings.ts';
import { projectorBeside, type Conversion } from './plan.ts';
import { parseSmolVlmConfig } from './smolvlm.ts';

export interface ImportRequest extends Conversion {
  signal?: AbortSignal | undefined;
  /** Counts bytes of the source's weights. */
  onProgress?: ((completedBytes: number, totalBytes: number) => void) | undefined;
}

const PARSERS = { bert: parseBertConfig, smolvlm: parseSmolVlmConfig, decoder: parseConfig };

/** Throws unless this parsed config.json describes a model that can be imported. It needs no weights. */
export function checkImportable(config: unknown, name: string): { vision: boolean } {
  const design = designOf(config);
  PARSERS[design](config, name);
  return { vision: design === 'smolvlm' };
}

/**
 * Converts a folder of safetensors to a GGUF file, and to a projector beside it if the model can see, on a thread of its
 * own. `destination` is replaced whole or left as it was. An abort rejects with the signal's reason.
 */
export async function importSafetensors(request: ImportRequest): Promise<void> {
  const { signal, destination } = request;
  signal?.throwIfAborted();
  const partial = `${destination}.${randomUUID()}.partial`;
  const projector = projectorBeside(partial);
  try {
    await mkdir(dirname(destination), { recursive: true });
    await convertInWorker({ ...request, destination: partial });
    signal?.throwIfAborted();
    // First, so that a model which is there is never without it.
    if (existsSync(projector)) await renameFile(projector, projectorBeside(destination));
    await renameFile(partial, destination);
  } catch (error) {
    // Why the import failed matters more than why there was no file to remove.
    for (const leftover of [partial, projector]) await rm(leftover).catch(() => undefined);
    signal?.throwIfAborted();
    throw new Error(`Cannot import ${request.name}: ${explain(error, destination)}`, { cause: error });
  }
}

/** Settles only once the thread has gone, so that nothing still holds the file. */
async function convertInWorker(request: ImportRequest): Promise<void> {
  const { folder, destination, quantization, name, signal, onProgress } = request;
  signal?.throwIfAborted();
  const workerData: Conversion = { folder, destination, quantization, name };
  const worker = new Worker(entryPoint('models/convert/worker'), { workerData });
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

/** Q8_0 keeps 32 weights in 34 bytes. */
const BYTES_PER_WEIGHT: Record<Quantization, number> = { Q8_0: 34 / 32, F16: 2 };

/** What to convert the safetensors of `subject` to. */
export function parseQuantization(subject: string, selector: string | null): Quantization {
  const quantization = selector?.toUpperCase() ?? 'Q8_0';
  if (quantization === 'Q8_0' || quantization === 'F16') return quantization;
  throw new Error(
    `${subject} holds safetensors, which Gesso converts to Q8_0 or F16, but not to ${quantization}.`,
  );
}

/** About what the GGUF will take, given weights of 16 bits, as nearly all are published. */
export function convertedBytes(sourceBytes: number, quantization: Quantization): number {
  return (sourceBytes / 2) * BYTES_PER_WEIGHT[quantization];
}

/** The caller must hold a lock on the destination's folder. */
export async function importAsTask(options: Conversion, task: Task): Promise<void> {
  task.advance('converting', 0, 0);
  // What a conversion leaves behind when its process is killed.
  const cwd = dirname(options.destination);
  for await (const leftover of glob('*.partial', { cwd })) await rm(join(cwd, leftover));
  await importSafetensors({
    ...options,
    signal: task.signal,
    onProgress: (completed, total) => {
      task.advance('converting', completed, total);
    },
  });
}
