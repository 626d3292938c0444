import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import {
  typed,
  writeGguf,
  type Metadata,
  type Tensor,
} from '../../main/models/convert/formats/gguf-writer.ts';
import { ROOT } from '../../main/support/installation.ts';
import { seededValues } from '../../tests/support/random-model-values.ts';
import { byteTokenizer, layerMatrices } from '../support/llama-layer.ts';

/** Qwen3-0.6B at half its width. */
const WIDTH = 512;
const HEAD = 128;
const HEADS = 8;
const KEY_HEADS = 4;
const INNER = 1536;
/** With this many tokens for each layer, the head does the share of the arithmetic that it does in Qwen3-0.6B. */
const TOKENS_PER_LAYER = 3072;

const CONTROL_TOKENS = ['<|end|>', '<|mask|>'];
/** Q8_0 stores 32 bytes after a 16-bit scale. */
const BLOCK = 32;

const LAYER = layerMatrices({ width: WIDTH, inner: INNER, heads: HEADS, keyHeads: KEY_HEADS, head: HEAD });

/** The output head's share of the multiplications in a pass over `length` tokens that gives them all logits. */
export function headShare(length: number): number {
  const head = TOKENS_PER_LAYER * WIDTH;
  const attention = 2 * length * HEADS * HEAD;
  return head / LAYER.reduce((sum, [, rows, columns]) => sum + rows * columns, head + attention);
}

/** The path of a LLaDA-shaped Q8_0 GGUF with seeded weights. It has a token for each byte and no end to its replies. */
export function benchModel(layers: number): string {
  const folder = join(ROOT, '.cache', 'bench');
  const path = join(folder, `llada-${layers}x${WIDTH}-${TOKENS_PER_LAYER}.gguf`);
  if (existsSync(path)) return path;

  const size = layers * TOKENS_PER_LAYER;
  const blocks = Array.from({ length: layers }, (_, index) => [
    norm(`blk.${index}.attn_norm`),
    norm(`blk.${index}.ffn_norm`),
    ...LAYER.map(([name, rows, columns]) => matrix(`blk.${index}.${name}`, rows, columns)),
  ]);
  const head = matrix('output', size, WIDTH, size - CONTROL_TOKENS.length);
  const tensors = [matrix('token_embd', size, WIDTH), ...blocks.flat(), norm('output_norm'), head];
  mkdirSync(folder, { recursive: true });
  writeGguf(`${path}.partial`, metadataOf(layers, size), tensors);
  renameSync(`${path}.partial`, path);
  return path;
}

function norm(name: string): Tensor {
  const ones = new Float32Array(WIDTH).fill(1);
  return { name: `${name}.weight`, shape: [WIDTH], type: 'F32', pieces: [new Uint8Array(ones.buffer)] };
}

/** Rows from `filled` on are zero, so in the head their tokens are never the likeliest. */
function matrix(name: string, rows: number, columns: number, filled = rows): Tensor {
  const bytes = new DataView(new ArrayBuffer(((rows * columns) / BLOCK) * (BLOCK + 2)));
  let at = 0;
  seededValues(name, [filled, columns]).forEach((value, index) => {
    if (index % BLOCK === 0) {
      bytes.setFloat16(at, 1 / 64 / Math.sqrt(columns), true);
      at += 2;
    }
    bytes.setInt8(at++, Math.round(64 * value));
  });
  return {
    name: `${name}.weight`,
    shape: [rows, columns],
    type: 'Q8_0',
    pieces: [new Uint8Array(bytes.buffer)],
  };
}

function metadataOf(layers: number, size: number): Metadata {
  return {
    'general.architecture': typed.string('llada'),
    'llada.block_count': typed.uint32(layers),
    'llada.context_length': typed.uint32(4096),
    'llada.embedding_length': typed.uint32(WIDTH),
    'llada.feed_forward_length': typed.uint32(INNER),
    'llada.attention.head_count': typed.uint32(HEADS),
    'llada.attention.head_count_kv': typed.uint32(KEY_HEADS),
    'llada.attention.key_length': typed.uint32(HEAD),
    'llada.attention.value_length': typed.uint32(HEAD),
    'llada.attention.layer_norm_rms_epsilon': typed.float32(1e-6),
    'diffusion.shift_logits': typed.boolean(false),
    ...byteTokenizer(size, CONTROL_TOKENS),
    'tokenizer.ggml.mask_token_id': typed.uint32(size - 1),
    // It adds nothing, so both programs see exactly the prompt's bytes.
    'tokenizer.chat_template': typed.string(
      "{% for message in messages %}{{ message['content'] }}{% endfor %}",
    ),
  };
}
