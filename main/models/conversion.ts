import { glob, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Quantization } from './convert/formats/encodings.ts';
import { importSafetensors } from './convert/import.ts';
import type { Task } from './progress.ts';

export type { Quantization };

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
export async function convert(
  options: { folder: string; destination: string; quantization: Quantization; name: string },
  task: Task,
): Promise<void> {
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
