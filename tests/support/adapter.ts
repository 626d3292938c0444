import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readBase } from '../../main/gguf/adapter.ts';
import { typed, writeGguf, type Metadata } from '../../main/models/convert/formats/gguf-writer.ts';
import { ROOT } from '../../main/support/installation.ts';
import { seededValues } from './random-model-values.ts';

const RANK = 4;

export interface RandomAdapterOptions {
  seed?: string;
  metadata?: Metadata;
  /** Adds or replaces tensors, by their shapes, outermost first. Null removes one. */
  tensors?: Record<string, number[] | null>;
}

/**
 * The path of a GGUF adapter with seeded weights, which changes the queries and the feed-forward outputs of the model
 * at `modelPath` enough to change its reply. The file is shared between tests: copy it before changing it.
 */
export async function randomAdapter(modelPath: string, options: RandomAdapterOptions = {}) {
  const { architecture, shapes } = await readBase(modelPath);
  const own = [...shapes]
    .filter(([name]) => /\.(attn_q|ffn_down)\.weight$/.test(name))
    .flatMap(([name, [columns, rows]]) => [
      [`${name}.lora_a`, [RANK, columns]],
      [`${name}.lora_b`, [rows, RANK]],
    ]);
  const tensors = Object.entries<number[] | null>({ ...Object.fromEntries(own), ...options.tensors }).flatMap(
    ([name, shape]) => {
      if (!shape) return [];
      const values = seededValues(`${options.seed} ${name}`, shape).map((value) => value / 2);
      return [{ name, shape, type: 'F32' as const, pieces: [new Uint8Array(values.buffer)] }];
    },
  );
  const metadata = {
    'general.architecture': typed.string(architecture),
    'general.type': typed.string('adapter'),
    'adapter.type': typed.string('lora'),
    'adapter.lora.alpha': typed.float32(RANK),
    ...options.metadata,
  };
  const digest = createHash('sha256')
    .update(JSON.stringify([metadata, tensors]))
    .digest('hex');
  const path = join(ROOT, '.cache', 'random-models', digest.slice(0, 16), 'random-adapter.gguf');
  if (existsSync(path)) return path;
  const partial = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true });
  writeGguf(partial, metadata, tensors);
  renameSync(partial, path);
  return path;
}
