// A DiffusionGemma of the published shape and mix of types, with random weights, for measuring speed and memory.
//
//   node tests/native/diffusion-gemma/support/full-size.ts OUTPUT.gguf [BLOCKS]
import { GGUFValueType } from '@huggingface/gguf';
import { type Metadata, typed } from '../../../../main/models/convert/formats/gguf-writer.ts';
import { TOKEN_TYPE } from '../../../../main/models/convert/tokenizer/vocabulary.ts';
import { GOLDEN_MODEL } from '../../../support/diffusion-gemma.ts';
import { randomTensor, seededBytes, type Quantised } from '../../../support/random-blocks.ts';
import { type RawTensor, readRawGguf, writeRawGguf } from './raw-gguf.ts';

export const [BLOCKS, VOCABULARY, WIDTH] = [30, 262_144, 2816];
const [HEADS, DENSE, EXPERTS, EXPERT_WIDTH] = [16, 2112, 128, 704];

function matrix(name: string, type: Quantised, shape: number[]): [string, RawTensor] {
  return [name, randomTensor(name, type, shape, WIDTH)];
}

function floats(name: string, values: Float32Array, shape = [values.length]): [string, RawTensor] {
  return [name, { type: 'F32', shape, pieces: [new Uint8Array(values.buffer)] }];
}

const gain = (name: string, length: number, value = 1) => floats(name, new Float32Array(length).fill(value));

function feedForward(prefix: string) {
  return [
    matrix(`${prefix}gate.weight`, 'Q4_K', [WIDTH, DENSE]),
    matrix(`${prefix}up.weight`, 'Q4_K', [WIDTH, DENSE]),
    matrix(`${prefix}down.weight`, 'Q8_0', [DENSE, WIDTH]),
  ];
}

function block(sliding: boolean, index: number) {
  const prefix = `blk.${index}.`;
  const [headSize, keyWidth] = sliding ? [256, 2048] : [512, 1024];
  const router = Float32Array.from(seededBytes(prefix, WIDTH * EXPERTS), (byte) => (byte - 127.5) / 74);
  const norms = ['attn_norm', 'ffn_norm', 'pre_ffw_norm_2', 'post_ffw_norm_1', 'post_ffw_norm_2'];
  return [
    ...norms.map((name) => gain(`${prefix}${name}.weight`, WIDTH)),
    // Weak branches keep the positions unlike each other, so that they choose different experts.
    gain(`${prefix}post_attention_norm.weight`, WIDTH, 0.1),
    gain(`${prefix}post_ffw_norm.weight`, WIDTH, 0.3),
    gain(`${prefix}attn_q_norm.weight`, headSize, 2 / Math.sqrt(headSize)),
    gain(`${prefix}attn_k_norm.weight`, headSize),
    gain(`${prefix}ffn_gate_inp.scale`, WIDTH),
    gain(`${prefix}ffn_down_exps.scale`, EXPERTS),
    gain(`${prefix}layer_output_scale.weight`, 1, 0.95),
    gain(`${prefix}enc_layer_output_scale.weight`, 1, 0.97),
    floats(`${prefix}ffn_gate_inp.weight`, router, [WIDTH, EXPERTS]),
    matrix(`${prefix}attn_q.weight`, 'Q4_K', [WIDTH, headSize * HEADS]),
    matrix(`${prefix}attn_k.weight`, 'Q4_K', [WIDTH, keyWidth]),
    ...(sliding ? [matrix(`${prefix}attn_v.weight`, 'Q6_K', [WIDTH, keyWidth])] : []),
    matrix(`${prefix}attn_output.weight`, 'Q4_K', [headSize * HEADS, WIDTH]),
    ...feedForward(`${prefix}ffn_`),
    matrix(`${prefix}ffn_gate_up_exps.weight`, 'Q4_K', [WIDTH, 2 * EXPERT_WIDTH, EXPERTS]),
    matrix(`${prefix}ffn_down_exps.weight`, index % 2 ? 'Q8_0' : 'Q5_0', [EXPERT_WIDTH, WIDTH, EXPERTS]),
  ];
}

/** The golden model has the published keys, head sizes and bases. Its vocabulary is filled up with numbered words. */
async function metadataFor(pattern: boolean[], vocabulary: number): Promise<Metadata> {
  const { metadata } = await readRawGguf(GOLDEN_MODEL);
  const filled = <T>(key: string, filler: (id: number) => T) => {
    const given = metadata[key]?.value as T[];
    return Array.from({ length: vocabulary }, (_, id) => given[id] ?? filler(id));
  };
  const counts = {
    block_count: pattern.length,
    context_length: 262_144,
    embedding_length: WIDTH,
    feed_forward_length: DENSE,
    expert_count: EXPERTS,
    expert_used_count: 8,
    expert_feed_forward_length: EXPERT_WIDTH,
    'attention.head_count': HEADS,
    'attention.sliding_window': 1024,
  };
  return {
    ...metadata,
    ...Object.fromEntries(
      Object.entries(counts).map(([key, count]) => [`diffusion-gemma.${key}`, typed.uint32(count)]),
    ),
    'diffusion-gemma.attention.head_count_kv': typed.int32s(pattern.map((sliding) => (sliding ? 8 : 2))),
    'diffusion-gemma.attention.sliding_window_pattern': {
      type: GGUFValueType.ARRAY,
      subType: GGUFValueType.BOOL,
      value: pattern.map(Number),
    },
    'diffusion.canvas_length': typed.uint32(256),
    'general.file_type': typed.uint32(15),
    'tokenizer.ggml.tokens': typed.strings(filled('tokenizer.ggml.tokens', (id) => `▁word${id}`)),
    'tokenizer.ggml.token_type': typed.int32s(
      filled<number>('tokenizer.ggml.token_type', () => TOKEN_TYPE.normal),
    ),
  };
}

/** Every sixth block is global, and so is the last. */
export async function writeFullSize(path: string, blocks = BLOCKS, vocabulary = VOCABULARY) {
  const pattern = Array.from({ length: blocks }, (_, index) => index % 6 !== 5 && index !== blocks - 1);
  const tensors = new Map([
    matrix('token_embd.weight', 'Q6_K', [WIDTH, vocabulary]),
    // With the head tied, gains of one sign would give each token back with certainty.
    floats(
      'output_norm.weight',
      new Float32Array(WIDTH).map((_, index) => (index % 2 ? 4 : -4)),
    ),
    floats('rope_freqs.weight', new Float32Array(256).fill(1e30).fill(1, 0, 64)),
    gain('self_cond_pre_norm.weight', WIDTH),
    ...feedForward('self_cond_'),
    ...pattern.flatMap(block),
  ]);
  writeRawGguf(path, { metadata: await metadataFor(pattern, vocabulary), tensors });
}

if (import.meta.main) {
  const [path, blocks = String(BLOCKS)] = process.argv.slice(2);
  if (!path || !/^[1-9]\d*$/.test(blocks)) throw new Error('Usage: full-size.ts OUTPUT.gguf [BLOCKS]');
  await writeFullSize(path, Number(blocks));
}
