import {
  typed,
  writeGguf,
  type Metadata,
  type Tensor,
} from '../../main/models/convert/formats/gguf-writer.ts';
import { seededRandom } from '../../tests/sampler/support/peer.ts';
import { POOL_BLOCKS, roundPool } from '../../tests/support/block-pool.ts';
import { byteTokenizer, layerMatrices } from '../support/llama-layer.ts';

/** Qwen2.5-0.5B's sizes, which with its 152K vocabulary and tied head come to 0.49B weights. */
const [LAYERS, WIDTH, INNER, HEADS, KEY_HEADS, HEAD] = [24, 896, 4864, 14, 2, 64];
/** The logits' standard deviation. It gives rows about the entropy of a real model's. */
const LOGIT_SPREAD = 5;
/** Q8_0 stores 32 bytes after a 16-bit scale. */
const [BLOCK, BLOCK_BYTES] = [32, 34];

const LAYER = layerMatrices({ width: WIDTH, inner: INNER, heads: HEADS, keyHeads: KEY_HEADS, head: HEAD });

/** Blocks whose rows of `WIDTH` values have a length of about 1. */
function blockPool(random: () => number): Uint8Array {
  const pool = Uint8Array.from({ length: POOL_BLOCKS * BLOCK_BYTES }, () => 256 * random());
  const view = new DataView(pool.buffer);
  for (let at = 0; at < pool.length; at += BLOCK_BYTES) view.setFloat16(at, 1 / 74 / Math.sqrt(WIDTH), true);
  return pool;
}

/** Writes a Llama-shaped Q8_0 model. Every matrix goes round one pool of random blocks, so it is quick. */
export function writeDecodeModel(path: string, vocabularySize: number): void {
  const random = seededRandom(1);
  const pool = blockPool(random);
  const matrix = (name: string, rows: number, columns: number): Tensor => ({
    name: `${name}.weight`,
    shape: [rows, columns],
    type: 'Q8_0',
    pieces: roundPool(pool, Math.floor(random() * POOL_BLOCKS), ((rows * columns) / BLOCK) * BLOCK_BYTES),
  });
  const norm = (name: string, gain: number): Tensor => ({
    name: `${name}.weight`,
    shape: [WIDTH],
    type: 'F32',
    pieces: [new Uint8Array(new Float32Array(WIDTH).fill(gain).buffer)],
  });
  const tensors = [matrix('token_embd', vocabularySize, WIDTH), norm('output_norm', LOGIT_SPREAD)];
  const blocks = Array.from({ length: LAYERS }, (_, index) => [
    norm(`blk.${index}.attn_norm`, 1),
    norm(`blk.${index}.ffn_norm`, 1),
    ...LAYER.map(([name, rows, columns]) => matrix(`blk.${index}.${name}`, rows, columns)),
  ]);
  writeGguf(path, metadataOf(vocabularySize), [...tensors, ...blocks.flat()]);
}

function metadataOf(size: number): Metadata {
  return {
    'general.architecture': typed.string('llama'),
    'llama.block_count': typed.uint32(LAYERS),
    'llama.context_length': typed.uint32(32_768),
    'llama.embedding_length': typed.uint32(WIDTH),
    'llama.feed_forward_length': typed.uint32(INNER),
    'llama.attention.head_count': typed.uint32(HEADS),
    'llama.attention.head_count_kv': typed.uint32(KEY_HEADS),
    'llama.attention.layer_norm_rms_epsilon': typed.float32(1e-6),
    ...byteTokenizer(size, ['<|end|>']),
  };
}
