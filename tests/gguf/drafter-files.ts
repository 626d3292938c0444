// Files with the headers of models, their drafters and their projectors, and a few bytes of weights. None of them can be run.
import { mkdtempDisposableSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { typed, writeGguf } from '../../main/models/convert/formats/gguf-writer.ts';

export interface Sketch {
  architecture: string;
  title?: string;
  /** Without the architecture's prefix. */
  keys?: Record<string, string | number | number[]>;
  tensors?: string[];
  tokens?: number;
  /** Of each tensor. */
  floats?: number;
}

const SHAPE = { block_count: 8, embedding_length: 64, context_length: 512 };
const QWEN_SHAPE = { ...SHAPE, 'rope.dimension_sections': [11, 11, 10, 0] };
const WITH_HEAD = { ...QWEN_SHAPE, block_count: 9, nextn_predict_layers: 1 };
const KEYS = { 'attention.key_length': 32, 'attention.key_length_swa': 16 };
const TRUNK = 'blk.0.attn_norm.weight';
const HEAD = 'blk.8.nextn.eh_proj.weight';

export const SKETCHES = {
  qwen: { architecture: 'qwen35', keys: QWEN_SHAPE, floats: 8192 },
  qwenWithHead: { architecture: 'qwen35', keys: WITH_HEAD, tensors: [TRUNK, HEAD], floats: 8192 },
  gemma: { architecture: 'gemma4', keys: { ...SHAPE, ...KEYS }, floats: 8192 },
  mtp: { architecture: 'qwen35', keys: WITH_HEAD, tensors: [HEAD] },
  assistant: {
    architecture: 'gemma4-assistant',
    keys: { ...SHAPE, ...KEYS, embedding_length: 16, embedding_length_out: 64 },
  },
  eagle3: {
    architecture: 'eagle3',
    keys: { ...SHAPE, embedding_length: 32, target_hidden_size: 64, target_layers: [1, 4, 7] },
  },
  dflash: { architecture: 'dflash', keys: { ...SHAPE, target_layers: [2, 6] } },
  projector: {
    architecture: 'clip',
    keys: { projector_type: 'qwen3vl_merger', 'vision.embedding_length': 32, 'vision.projection_dim': 64 },
    tensors: ['v.patch_embd.weight'],
  },
} satisfies Record<string, Sketch>;

export function sketch(name: keyof typeof SKETCHES, changes: Partial<Sketch> = {}) {
  const base: Sketch = SKETCHES[name];
  const { architecture, title, tensors = [TRUNK], tokens = 100, floats = 64 } = { ...base, ...changes };
  const keys = Object.entries({ ...base.keys, ...changes.keys }).map(([key, value]) => [
    `${architecture}.${key}`,
    Array.isArray(value)
      ? typed.int32s(value)
      : typeof value === 'string'
        ? typed.string(value)
        : typed.uint32(value),
  ]);
  using folder = mkdtempDisposableSync(join(tmpdir(), 'gesso-sketch-'));
  const path = join(folder.path, 'sketch.gguf');
  writeGguf(
    path,
    {
      'general.architecture': typed.string(architecture),
      'general.name': typed.string(title),
      'tokenizer.ggml.tokens': typed.strings(Array.from({ length: tokens }, (_, id) => String(id))),
      ...Object.fromEntries(keys),
    },
    tensors.map((tensor) => ({
      name: tensor,
      shape: [floats],
      type: 'F32',
      pieces: [new Uint8Array(4 * floats)],
    })),
  );
  return readFileSync(path);
}
