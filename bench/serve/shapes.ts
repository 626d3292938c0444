import { layerMatrices } from '../support/llama-layer.ts';

/** The shape is outermost first. Weights with a `fill` are stored as floats, and the rest as random blocks. */
export type Weight = [name: string, shape: number[], fill?: 'random' | ((index: number) => number)];

/** The sizes of a published model, in llama.cpp's names. */
export interface Shape {
  architecture: string;
  vocabulary: number;
  width: number;
  /** Whether the output matrix is another than the embeddings. */
  untied?: boolean;
  layers: Weight[][];
  /** A multi-token prediction head, which is stored as one more layer. */
  mtp?: Weight[];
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
/** Weak attention keeps the positions unlike each other, so that they choose different experts. */
const WEAK = 0.01;

/** The logits' standard deviation. It gives rows about the entropy of a real model's. */
const LOGIT_SPREAD = 4;

/** With the output tied to the embeddings, gains of one sign would give each token back with certainty. */
export function lastNorm(name: string, width: number): Weight {
  return [`${name}.weight`, [width], (index) => (index % 2 ? LOGIT_SPREAD : -LOGIT_SPREAD)];
}

const routedExperts = (sizes: Sizes, count: number): Weight[] => [
  ['ffn_gate_inp.weight', [count, sizes.width], 'random'],
  ...matrices(sizes, /ffn/).map(([name, shape]): Weight => [name.replace('.', '_exps.'), [count, ...shape]]),
];

function keysOf({ inner, heads, keyHeads, head }: Sizes): Shape['keys'] {
  return {
    feed_forward_length: inner,
    'attention.head_count': heads,
    'attention.head_count_kv': keyHeads,
    'attention.key_length': head,
    'attention.value_length': head,
  };
}

function expertKeys(count: number, inner: number): Shape['keys'] {
  return { expert_count: count, expert_used_count: 8, expert_feed_forward_length: inner };
}

/** SmolLM2-1.7B. */
export function smolLm2(): Shape {
  const sizes = { width: 2048, inner: 8192, heads: 32, keyHeads: 32, head: 64 };
  const { width } = sizes;
  const layers = times(24, () => [norm('attn_norm', width), norm('ffn_norm', width), ...matrices(sizes)]);
  return { architecture: 'llama', vocabulary: 49_152, width, layers, keys: keysOf(sizes) };
}

type Qwen35Sizes = Sizes & { count: number; valueHeads: number; untied: boolean; experts?: number };

export const QWEN_35 = {
  '2B': { count: 24, width: 2048, inner: 6144, heads: 8, keyHeads: 2, valueHeads: 16, untied: false },
  '9B': { count: 32, width: 4096, inner: 12_288, heads: 16, keyHeads: 4, valueHeads: 32, untied: true },
  '35B-A3B': {
    count: 40,
    width: 2048,
    inner: 512,
    heads: 16,
    keyHeads: 2,
    valueHeads: 32,
    untied: true,
    experts: 256,
  },
} satisfies Record<string, Omit<Qwen35Sizes, 'head'>>;

const DELTA = { keyHeads: 16, head: 128, taps: 4 };

function gatedDeltaNet({ width, valueHeads }: Qwen35Sizes): Weight[] {
  const values = valueHeads * DELTA.head;
  const channels = 2 * DELTA.keyHeads * DELTA.head + values;
  return [
    matrix('attn_qkv', channels, width),
    matrix('attn_gate', values, width),
    ['ssm_conv1d.weight', [channels, DELTA.taps], 'random'],
    ['ssm_dt.bias', [valueHeads], () => -2],
    ['ssm_a', [valueHeads], () => -1],
    matrix('ssm_alpha', valueHeads, width),
    matrix('ssm_beta', valueHeads, width),
    norm('ssm_norm', DELTA.head),
    matrix('ssm_out', width, values),
  ];
}

const gatedAttention = (sizes: Sizes): Weight[] => [
  matrix('attn_q', 2 * sizes.heads * sizes.head, sizes.width),
  ...matrices(sizes, /attn_[kvo]/),
  norm('attn_q_norm', sizes.head, SHARPNESS),
  norm('attn_k_norm', sizes.head),
];

const sharedExpert = (sizes: Sizes): Weight[] => [
  ['ffn_gate_inp_shexp.weight', [sizes.width], 'random'],
  ...matrices(sizes, /ffn/).map(([name, shape]): Weight => [name.replace('.', '_shexp.'), shape]),
];

/** Qwen3.5 and 3.6: three gated delta nets, then gated attention, over and over. */
export function qwen35(published: Omit<Qwen35Sizes, 'head'>, { hasMtp = false } = {}): Shape {
  const sizes = { ...published, head: 256 };
  const { count, width, inner, head, valueHeads, untied, experts } = sizes;
  const layer = (mixer: Weight[]): Weight[] => [
    norm('attn_norm', width, experts ? WEAK : 1),
    ...mixer,
    norm('post_attention_norm', width),
    ...(experts ? [...routedExperts(sizes, experts), ...sharedExpert(sizes)] : matrices(sizes, /ffn/)),
  ];
  const layers = times(count, (index) => layer((index % 4 === 3 ? gatedAttention : gatedDeltaNet)(sizes)));
  const mtp = [
    ...layer(gatedAttention(sizes)),
    matrix('nextn.eh_proj', width, 2 * width),
    norm('nextn.enorm', width),
    norm('nextn.hnorm', width),
    lastNorm('nextn.shared_head_norm', width),
  ];
  const keys = {
    ...keysOf(sizes),
    ...(experts && { ...expertKeys(experts, inner), expert_shared_feed_forward_length: inner }),
    full_attention_interval: 4,
    'rope.dimension_count': head / 4,
    'rope.dimension_sections': [11, 11, 10, 0],
    'ssm.conv_kernel': DELTA.taps,
    'ssm.inner_size': valueHeads * DELTA.head,
    'ssm.state_size': DELTA.head,
    'ssm.group_count': DELTA.keyHeads,
    'ssm.time_step_rank': valueHeads,
  };
  const architecture = experts ? 'qwen35moe' : 'qwen35';
  return { architecture, vocabulary: 248_320, width, untied, layers, keys, ...(hasMtp && { mtp }) };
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
    norm('attn_norm', width, WEAK),
    ...matrices(sizes, /attn/),
    norm('attn_q_norm', head, SHARPNESS),
    norm('attn_k_norm', head),
    norm('ffn_norm', width),
    ...routedExperts(sizes, experts),
  ]);
  const keys = { ...keysOf(sizes), ...expertKeys(experts, inner) };
  return { architecture: 'qwen3moe', vocabulary: 151_936 / 8, width, layers, keys };
}
