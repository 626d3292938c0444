import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from '../../main/support/installation.ts';
import { loadAccuracyAddon } from '../native/kernels/accuracy/addon.ts';
import { imported } from './real-model.ts';

/** llama.cpp's mixes of types, by their numbers in `llama_ftype`. */
export const FILE_TYPES = { F32: 0, Q4_0: 2, Q8_0: 7, Q5_0: 8, Q4_K_M: 15, Q5_K_M: 17, Q6_K: 18, IQ4_XS: 30 };
export type FileType = keyof typeof FILE_TYPES;
export type SmolLm2Size = '135M' | '360M' | '1.7B';

/** Writes `source` in another mix of types. To F32, that keeps every weight's value. */
export async function quantize(source: string, destination: string, type: FileType) {
  const addon = await loadAccuracyAddon();
  const partial = `${destination}.${randomUUID()}`;
  mkdirSync(dirname(destination), { recursive: true });
  addon.quantize(source, partial, FILE_TYPES[type]);
  renameSync(partial, destination);
}

/** The path of a real SmolLM2, as the installed llama.cpp quantises it. It is made once. */
export async function quantizedModel(size: SmolLm2Size, type: FileType) {
  const title = `SmolLM2-${size}-Instruct`;
  const path = join(ROOT, '.cache', 'quantized', `${title}-${type}.gguf`);
  if (!existsSync(path)) await quantize((await imported(`HuggingFaceTB/${title}`, 'F16')).path, path, type);
  return path;
}
