import { layerMatrices } from '../support/llama-layer.ts';

/** The shape is outermost first. Weights with a `fill` are stored as floats, and the rest as random blocks. */
export type Weight = [name: string, shape: number[], fill?: 'random' | ((index: number) => number)];

/** The sizes of a published model, in llama.cpp's names. Each has its head tied to its embeddings. */
export interface Shape {
  architecture: string;
  vocabulary: number;
  width: number;
  layers: Weight[][];
  shared?: Weight[];
  keys: Record<string, number | number[] | boolean[]>;
}

type Sizes = Parameters<typeof layerMatrices>[0];

const norm = (name: string, length: number, gain = 1): Weight => [`${name}.weight`, [length], () => gain];
const matrix = (name: string, ...shape: number[]): Weight => [`${name}.weight`, shape];
const matrices = (sizes: Sizes, names = /./): Weight[] =>
  layerMatrices(sizes)
    .filter(([name]) => names.test(name))
    .map((each) => matrix(...each));
const times = <Item>(length: number, item: (index: number) => Item): Item[] =>
  Array.from({ length }, (_, index) => item(index));

/** Flat attention would make all positions alike, and they would then choose the same experts. */
const SHARPNESS = 3;

function keysOf({ inner, heads, keyHeads, head }: Sizes): Shape['keys'] {
  return {
    feed_forward_length: inner,
    'attention.head_count': heads,
    'attention.head_count_kv': keyHeads,
    'attention.key_length': head,
    'attention.value_length': head,
  };
}

/** SmolLM2-1.7B. */
export function smolLm2(): Shape {
  const sizes = { width: 2048, inner: 8192, heads: 32, keyHeads: 32, head: 64 };
  const { width } = sizes;
  const layers = times(24, () => [norm('attn_norm', width), norm('ffn_norm', width), ...matrices(sizes)]);
  return { architecture: 'llama', vocabulary: 49_152, width, layers, keys: keysOf(sizes) };
}

/** Qwen3.5-2B: three gated delta nets, then gated attention, six times over. */
export function qwen35(): Shape {
  const sizes = { width: 2048, inner: 6144, heads: 8, keyHeads: 2, head: 256 };
  const { width, heads, head } = sizes;
  const [deltaHeads, deltaHead, taps] = [16, 128, 4];
  const values = deltaHeads * deltaHead;
  const deltaNet: Weight[] = [
    matrix('attn_qkv', 3 * values, width),
    matrix('attn_gate', values, width),
    ['ssm_conv1d.weight', [3 * values, taps], 'random'],
    ['ssm_dt.bias', [deltaHeads], () => -2],
    ['ssm_a', [deltaHeads], () => -1],
    matrix('ssm_alpha', deltaHeads, width),
    matrix('ssm_beta', deltaHeads, width),
    norm('ssm_norm', deltaHead),
    matrix('ssm_out', width, values),
  ];
  const attention = [
    matrix('attn_q', 2 * heads * head, width),
    ...matrices(sizes, /attn_[kvo]/),
    norm('attn_q_norm', head, SHARPNESS),
    norm('attn_k_norm', head),
  ];
  const layers = times(24, (index) => [
    norm('attn_norm', width),
    ...(index % 4 === 3 ? attention : deltaNet),
    norm('post_attention_norm', width),
    ...matrices(sizes, /ffn/),
  ]);
  const keys = {
    ...keysOf(sizes),
    full_attention_interval: 4,
    'rope.dimension_count': head / 4,
    'rope.dimension_sections': [11, 11, 10, 0],
    'ssm.conv_kernel': taps,
    'ssm.inner_size': values,
    'ssm.state_size': deltaHead,
    'ssm.group_count': deltaHeads,
    'ssm.time_step_rank': deltaHeads,
  };
  return { architecture: 'qwen35', vocabulary: 248_320, width, layers, keys };
}

/** Gemma 4 E2B. Every fifth layer sees the whole context. The later layers read the caches of earlier ones. */
export function gemma4(): Shape {
  const [vocabulary, width, count, cached, perLayer] = [262_144, 1536, 35, 15, 256];
  const [windowHead, globalHead] = [256, 512];
  const slides = (index: number): boolean => index % 5 !== 4;
  const sizesOf = (index: number): Sizes => ({
    width,
    inner: index < cached ? 6144 : 12_288,
    heads: 8,
    keyHeads: 1,
    head: slides(index) ? windowHead : globalHead,
  });
  const norms = ['attn_norm', 'post_attention_norm', 'ffn_norm', 'post_ffw_norm', 'post_norm'];
  const layers = times(count, sizesOf).map((sizes, index) => [
    ...norms.map((name) => norm(name, width)),
    // Gemma 4 does not scale its scores by the length of a head.
    norm('attn_q_norm', sizes.head, SHARPNESS / Math.sqrt(sizes.head)),
    ...(index < cached ? [...matrices(sizes, /attn_[kv]/), norm('attn_k_norm', sizes.head)] : []),
    ...matrices(sizes, /attn_[qo]|ffn/),
    matrix('inp_gate', perLayer, width),
    matrix('proj', width, perLayer),
    norm('layer_output_scale', 1, 0.9),
  ]);
  const shared: Weight[] = [
    matrix('per_layer_token_embd', vocabulary, count * perLayer),
    ['per_layer_model_proj.weight', [count * perLayer, width], 'random'],
    norm('per_layer_proj_norm', perLayer),
    ['rope_freqs.weight', [globalHead / 2], (pair) => (pair < globalHead / 8 ? 1 : 1e30)],
  ];
  const keys = {
    ...keysOf({ ...sizesOf(0), head: globalHead }),
    feed_forward_length: times(count, (index) => sizesOf(index).inner),
    embedding_length_per_layer_input: perLayer,
    // A whole number would be written as an integer.
    final_logit_softcapping: 30.5,
    'attention.sliding_window': 512,
    'attention.sliding_window_pattern': times(count, slides),
    'attention.shared_kv_layers': count - cached,
    'attention.key_length_swa': windowHead,
    'attention.value_length_swa': windowHead,
    'rope.dimension_count': globalHead,
    'rope.dimension_count_swa': windowHead,
  };
  return { architecture: 'gemma4', vocabulary, width, layers, shared, keys };
}

/** An eighth of Qwen3-30B-A3B's layers and of its vocabulary, so that the head keeps its share of the work. */
export function mixture(): Shape {
  const sizes = { width: 2048, inner: 768, heads: 32, keyHeads: 4, head: 128 };
  const { width, inner, head } = sizes;
  const experts = 128;
  const layers = times(48 / 8, (): Weight[] => [
    // Weak attention keeps the positions unlike each other, so that they choose different experts.
    norm('attn_norm', width, 0.01),
    ...matrices(sizes, /attn/),
    norm('attn_q_norm', head, SHARPNESS),
    norm('attn_k_norm', head),
    norm('ffn_norm', width),
    ['ffn_gate_inp.weight', [experts, width], 'random'],
    ...matrices(sizes, /ffn/).map(([name, shape]): Weight => [
      name.replace('.', '_exps.'),
      [experts, ...shape],
    ]),
  ]);
  const keys = {
    ...keysOf(sizes),
    expert_count: experts,
    expert_used_count: 8,
    expert_feed_forward_length: inner,
  };
  return { architecture: 'qwen3moe', vocabulary: 151_936 / 8, width, layers, keys };
}
