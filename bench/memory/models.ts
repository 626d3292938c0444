import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { typed, type Metadata } from '../../main/models/convert/formats/gguf-writer.ts';
import { ROOT } from '../../main/support/installation.ts';
import {
  BLOCKS,
  readRawGguf,
  writeRawGguf,
  type RawTensor,
} from '../../tests/native/diffusion-gemma/support/raw-gguf.ts';
import { llamaFixtures } from '../../tests/support/llama-source.ts';
import { seededValues } from '../../tests/support/random-model-values.ts';
import { layerMatrices } from '../support/llama-layer.ts';

const LAYERS = 6;
const SIZES = { width: 512, inner: 1024, heads: 4, keyHeads: 4, head: 128 };
const { width, inner, head } = SIZES;
const EXPERTS = 16;
const STATE = 16;
const RANK = 32;

/** Outermost first. Norms, biases and filters are `plain`: 32-bit floats, all of that value. */
type Weight = [name: string, shape: number[], plain?: number];
export type WeightType = 'F16' | 'Q8_0' | 'Q4_K';

const norm = (name: string, length = width): Weight => [`${name}.weight`, [length], 1];
const matrices = (prefix: string): Weight[] =>
  layerMatrices(SIZES)
    .filter(([name]) => name.startsWith(prefix))
    .map(([name, ...shape]) => [`${name}.weight`, shape]);

const attention = [norm('attn_norm'), ...matrices('attn')];
const headNorms = [norm('attn_q_norm', head), norm('attn_k_norm', head)];
const feedForward = [norm('ffn_norm'), ...matrices('ffn')];
const qwen3 = [...attention, ...headNorms, ...feedForward];
const experts: Weight[] = [
  norm('ffn_norm'),
  ['ffn_gate_inp.weight', [EXPERTS, width]],
  ...matrices('ffn').map(([name, shape]): Weight => [name.replace('.', '_exps.'), [EXPERTS, ...shape]]),
];
const convolution: Weight[] = [
  norm('attn_norm'),
  ['shortconv.in_proj.weight', [3 * width, width]],
  ['shortconv.conv.weight', [width, 3], 0.3],
  ['shortconv.out_proj.weight', [width, width]],
];
const stateSpace: Weight[] = [
  norm('attn_norm'),
  ['ssm_in.weight', [2 * inner, width]],
  ['ssm_conv1d.weight', [inner, 4], 0.25],
  ['ssm_conv1d.bias', [inner], 0],
  ['ssm_x.weight', [RANK + 2 * STATE, inner]],
  ['ssm_dt.weight', [inner, RANK]],
  ['ssm_dt.bias', [inner], -2],
  ['ssm_a', [inner, STATE], -1],
  ['ssm_d', [inner], 1],
  ['ssm_out.weight', [width, inner]],
];

interface Architecture {
  /** One of llama.cpp's real ones, since a vocabulary is much of what a process holds. */
  vocabulary: string;
  layer: (index: number) => Weight[];
  lastNorm?: string;
  keys?: Record<string, number | number[]>;
}

const ARCHITECTURES = {
  llama: { vocabulary: 'llama-spm', layer: () => [...attention, ...feedForward] },
  qwen3: { vocabulary: 'qwen2', layer: () => qwen3 },
  qwen3moe: {
    vocabulary: 'gpt-2',
    layer: () => [...attention, ...headNorms, ...experts],
    keys: { expert_count: EXPERTS, expert_used_count: 2, expert_feed_forward_length: inner },
  },
  gemma3: {
    vocabulary: 'gemma-4',
    layer: () => [...qwen3, norm('post_attention_norm'), norm('post_ffw_norm')],
    keys: { 'attention.sliding_window': 512 },
  },
  lfm2: {
    vocabulary: 'gpt-2',
    layer: (index) => (index % 2 ? qwen3 : [...convolution, ...feedForward]),
    lastNorm: 'token_embd_norm',
    keys: {
      'attention.head_count_kv': Array.from({ length: LAYERS }, (_, index) => (index % 2) * SIZES.keyHeads),
      'shortconv.l_cache': 3,
    },
  },
  mamba: {
    vocabulary: 'gpt-neox',
    layer: () => stateSpace,
    keys: {
      feed_forward_length: 0,
      'attention.head_count': 0,
      'attention.head_count_kv': 0,
      'ssm.conv_kernel': 4,
      'ssm.inner_size': inner,
      'ssm.state_size': STATE,
      'ssm.time_step_rank': RANK,
    },
  },
} satisfies Record<string, Architecture>;

/** The path of a GGUF of up to 200 MB with seeded weights. */
export async function sizeableModel(
  name: keyof typeof ARCHITECTURES,
  type: WeightType = 'Q8_0',
): Promise<string> {
  const folder = join(ROOT, '.cache', 'bench');
  const path = join(folder, `${name}-${LAYERS}x${width}-${type}.gguf`);
  if (existsSync(path)) return path;

  const { vocabulary, layer, lastNorm = 'output_norm', keys }: Architecture = ARCHITECTURES[name];
  const { metadata } = await readRawGguf(join(llamaFixtures(), `ggml-vocab-${vocabulary}.gguf`));
  const tokenizer = Object.entries(metadata).filter(([key]) => key.startsWith('tokenizer.ggml.'));
  const tokens = distinct(metadata['tokenizer.ggml.tokens']?.value as string[]);
  const weights: Weight[] = [
    ['token_embd.weight', [tokens.length, width]],
    ...Array.from({ length: LAYERS }, (_, index) =>
      layer(index).map(([part, ...rest]): Weight => [`blk.${index}.${part}`, ...rest]),
    ).flat(),
    norm(lastNorm),
  ];
  mkdirSync(folder, { recursive: true });
  writeRawGguf(`${path}.partial`, {
    metadata: {
      ...metadataOf(name, keys),
      ...Object.fromEntries(tokenizer),
      'tokenizer.ggml.tokens': typed.strings(tokens),
    },
    tensors: new Map(weights.map((weight) => [weight[0], tensorOf(weight, type)])),
  });
  renameSync(`${path}.partial`, path);
  return path;
}

/** The reader drops a token's byte order mark, which makes twins of a few, and llama.cpp aborts on twins. */
function distinct(tokens: string[]): string[] {
  const first = new Map(tokens.map((token, id) => [token, id] as const).reverse());
  return tokens.map((token, id) => (first.get(token) === id ? token : `${token}${id}`));
}

function metadataOf(name: string, keys: Architecture['keys']): Metadata {
  const counts: NonNullable<Architecture['keys']> = {
    block_count: LAYERS,
    context_length: 131_072,
    embedding_length: width,
    feed_forward_length: inner,
    'attention.head_count': SIZES.heads,
    'attention.head_count_kv': SIZES.keyHeads,
    ...keys,
  };
  return {
    'general.architecture': typed.string(name),
    [`${name}.attention.layer_norm_rms_epsilon`]: typed.float32(1e-5),
    ...Object.fromEntries(
      Object.entries(counts).map(([key, value]) => [
        `${name}.${key}`,
        Array.isArray(value) ? typed.int32s(value) : typed.uint32(value),
      ]),
    ),
  };
}

function tensorOf([name, outermostFirst, plain]: Weight, type: WeightType): RawTensor {
  const shape = outermostFirst.toReversed();
  const count = shape.reduce((product, length) => product * length);
  if (plain !== undefined) {
    return { type: 'F32', shape, pieces: [new Uint8Array(new Float32Array(count).fill(plain).buffer)] };
  }
  // Memory does not depend on the values, so one block serves for all. It opens with its 16-bit scales.
  const block = Buffer.from(seededValues(name, [BLOCKS[type].bytes]).map((value) => 64 * value));
  block.set(new Uint8Array(Float16Array.of(1e-4, 1e-4).buffer).subarray(0, block.length));
  return { type, shape, pieces: [Buffer.alloc((count / BLOCKS[type].values) * block.length, block)] };
}
