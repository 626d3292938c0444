export interface Weight {
  name: string;
  shape: number[];
  /** Turns a random value of variance 1 into the weight at `index`. */
  value: (random: number, index: number) => number;
}

export const WIDTH = 64;
const HEAD = 32;
const INNER = 2 * WIDTH;
const STATE = 16;
const RANK = 4;
const EXPERTS = 4;

const norm = (name: string, length = WIDTH, gain = 1): Weight => ({
  name: `${name}.weight`,
  shape: [length],
  value: () => gain,
});

/** Multiplies the size of its input by about `gain`. */
const matrix = (name: string, rows: number, columns: number, gain = 1): Weight => ({
  name: `${name}.weight`,
  shape: [rows, columns],
  value: (random) => (random * gain) / Math.sqrt(columns),
});

// Flat attention would average the context away, and sharp attention would read too little of it.
const SHARPNESS = 3;

const attention = [
  norm('attn_norm'),
  matrix('attn_q', WIDTH, WIDTH, SHARPNESS),
  matrix('attn_k', HEAD, WIDTH),
  matrix('attn_v', HEAD, WIDTH),
  matrix('attn_output', WIDTH, WIDTH),
];
const headNorms = [norm('attn_q_norm', HEAD, SHARPNESS), norm('attn_k_norm', HEAD)];
const gatedUnit = (suffix = '', inner = INNER) => [
  matrix(`ffn_gate${suffix}`, inner, WIDTH),
  matrix(`ffn_up${suffix}`, inner, WIDTH),
  matrix(`ffn_down${suffix}`, WIDTH, inner),
];
const feedForward = [norm('ffn_norm'), ...gatedUnit()];
const biases = Object.entries({ attn_q: WIDTH, attn_k: HEAD, attn_v: HEAD }).map(
  ([name, length]): Weight => ({ name: `${name}.bias`, shape: [length], value: (random) => random / 8 }),
);
const experts = [
  matrix('ffn_gate_inp', EXPERTS, WIDTH),
  ...gatedUnit('_exps').map((weight) => ({ ...weight, shape: [EXPERTS, ...weight.shape] })),
];
const convolution = [
  norm('attn_norm'),
  matrix('shortconv.in_proj', 3 * WIDTH, WIDTH),
  matrix('shortconv.conv', WIDTH, 3),
  matrix('shortconv.out_proj', WIDTH, WIDTH, 0.5),
];
const stateSpace: Weight[] = [
  norm('attn_norm'),
  matrix('ssm_in', 2 * INNER, WIDTH),
  matrix('ssm_conv1d', INNER, 4),
  { name: 'ssm_conv1d.bias', shape: [INNER], value: () => 0 },
  matrix('ssm_x', RANK + 2 * STATE, INNER),
  matrix('ssm_dt', INNER, RANK),
  { name: 'ssm_dt.bias', shape: [INNER], value: () => -2 },
  // The state fades over tens to thousands of tokens.
  { name: 'ssm_a', shape: [INNER, STATE], value: (random) => -0.05 * 10 ** random },
  { name: 'ssm_d', shape: [INNER], value: () => 1 },
  matrix('ssm_out', WIDTH, INNER),
];

const inBlock = (block: Weight[], index: number) =>
  block.map((weight) => ({ ...weight, name: `blk.${index}.${weight.name}` }));

function architecture(
  blocks: Weight[][],
  lastNorm: string,
  metadata: Record<string, number | number[] | boolean[]> = {},
  shared: Weight[] = [],
) {
  return {
    weights: [...blocks.flatMap(inBlock), ...shared, norm(lastNorm)],
    metadata: {
      block_count: blocks.length,
      context_length: 4096,
      embedding_length: WIDTH,
      feed_forward_length: INNER,
      'attention.head_count': WIDTH / HEAD,
      'attention.head_count_kv': 1,
      'attention.layer_norm_rms_epsilon': 1e-5,
      ...metadata,
    },
  };
}

const llama = [...attention, ...feedForward];
const qwen2 = [...llama, ...biases];
const qwen3 = [...llama, ...headNorms];
const mixture = [...attention, ...headNorms, norm('ffn_norm'), ...experts];
const mixing = { expert_count: EXPERTS, expert_used_count: 2, expert_feed_forward_length: INNER };
const gemma = [...llama, ...headNorms, norm('post_attention_norm'), norm('post_ffw_norm')];

/** As in the real models, a delta net has more value heads than key heads. */
const DELTA = { keyHeads: 2, valueHeads: 4, head: 64 };
const DELTA_VALUES = DELTA.valueHeads * DELTA.head;
const DELTA_CHANNELS = 2 * DELTA.keyHeads * DELTA.head + DELTA_VALUES;

const gatedDeltaNet: Weight[] = [
  norm('attn_norm'),
  matrix('attn_qkv', DELTA_CHANNELS, WIDTH),
  matrix('attn_gate', DELTA_VALUES, WIDTH),
  matrix('ssm_conv1d', DELTA_CHANNELS, 4),
  { name: 'ssm_dt.bias', shape: [DELTA.valueHeads], value: () => -2 },
  // Each head's state fades ten times more slowly than that of the head before it.
  { name: 'ssm_a', shape: [DELTA.valueHeads], value: (_, head) => -(10 ** -head) },
  matrix('ssm_alpha', DELTA.valueHeads, WIDTH),
  matrix('ssm_beta', DELTA.valueHeads, WIDTH),
  norm('ssm_norm', DELTA.head),
  matrix('ssm_out', WIDTH, DELTA_VALUES),
];
// Half of the query's projection is a gate on the output.
const gatedAttention = [
  ...attention.filter(({ name }) => name !== 'attn_q.weight'),
  matrix('attn_q', 2 * WIDTH, WIDTH),
  ...headNorms,
];
const sharedExpert: Weight[] = [
  { ...matrix('ffn_gate_inp_shexp', 1, WIDTH), shape: [WIDTH] },
  ...gatedUnit('_shexp'),
];

const qwen35Block = (mixer: Weight[], feedForward: Weight[]) => [
  ...mixer,
  norm('post_attention_norm'),
  ...feedForward,
];
const QWEN_35_MIXERS = [gatedDeltaNet, gatedDeltaNet, gatedDeltaNet, gatedAttention];
const QWEN_35_FEED_FORWARD = { qwen35: gatedUnit(), qwen35moe: [...experts, ...sharedExpert] };

/** Three gated delta nets, then full attention, with M-RoPE on a quarter of each head. */
function qwen35(feedForward: Weight[], metadata = {}) {
  const blocks = QWEN_35_MIXERS.map((mixer) => qwen35Block(mixer, feedForward));
  return architecture(blocks, 'output_norm', {
    full_attention_interval: 4,
    'rope.dimension_count': HEAD / 4,
    'rope.dimension_sections': [2, 1, 1, 0],
    'ssm.conv_kernel': 4,
    'ssm.inner_size': DELTA_VALUES,
    'ssm.state_size': DELTA.head,
    'ssm.group_count': DELTA.keyHeads,
    'ssm.time_step_rank': DELTA.valueHeads,
    ...metadata,
  });
}

/** The weights and keys that a multi-token prediction head adds. It is stored as one more block. */
export function mtpHead(name: RandomArchitecture) {
  if (name !== 'qwen35' && name !== 'qwen35moe') throw new Error(`A random ${name} cannot have an MTP head.`);
  const block = [
    ...qwen35Block(gatedAttention, QWEN_35_FEED_FORWARD[name]),
    matrix('nextn.eh_proj', WIDTH, 2 * WIDTH),
    ...['enorm', 'hnorm', 'shared_head_norm'].map((part) => norm(`nextn.${part}`)),
  ];
  const index = QWEN_35_MIXERS.length;
  return { weights: inBlock(block, index), metadata: { block_count: index + 1, nextn_predict_layers: 1 } };
}

/** The last two blocks have no keys or values of their own, and read those of the first two. */
const GEMMA_BLOCKS = [
  { slides: true, sharesCache: false },
  { slides: false, sharesCache: false },
  { slides: true, sharesCache: true },
  { slides: false, sharesCache: true },
];
/** Heads that see the whole context are twice as long as those that see a window. */
const GLOBAL_HEAD = 2 * HEAD;
const PER_LAYER = 8;

export const perLayerEmbeddings = (tokens: number) =>
  matrix('per_layer_token_embd', tokens, GEMMA_BLOCKS.length * PER_LAYER);

function gemma4Block({ slides, sharesCache }: (typeof GEMMA_BLOCKS)[number]) {
  const head = slides ? HEAD : GLOBAL_HEAD;
  const queries = (WIDTH / HEAD) * head;
  const keysAndValues = [
    matrix('attn_k', head, WIDTH),
    matrix('attn_v', head, WIDTH),
    norm('attn_k_norm', head),
  ];
  return [
    norm('attn_norm'),
    matrix('attn_q', queries, WIDTH),
    // Gemma 4 does not scale its scores by the length of a head.
    norm('attn_q_norm', head, SHARPNESS / Math.sqrt(head)),
    ...(sharesCache ? [] : keysAndValues),
    matrix('attn_output', WIDTH, queries),
    norm('post_attention_norm'),
    norm('ffn_norm'),
    ...gatedUnit('', sharesCache ? 2 * INNER : INNER),
    norm('post_ffw_norm'),
    matrix('inp_gate', PER_LAYER, WIDTH),
    matrix('proj', WIDTH, PER_LAYER),
    norm('post_norm'),
    norm('layer_output_scale', 1, 0.9),
  ];
}

const gemma4 = architecture(
  GEMMA_BLOCKS.map(gemma4Block),
  'output_norm',
  {
    feed_forward_length: GEMMA_BLOCKS.map(({ sharesCache }) => (sharesCache ? 2 * INNER : INNER)),
    embedding_length_per_layer_input: PER_LAYER,
    // Whole numbers would be written as integers.
    final_logit_softcapping: 30.5,
    'attention.sliding_window': 32,
    'attention.sliding_window_pattern': GEMMA_BLOCKS.map(({ slides }) => slides),
    'attention.shared_kv_layers': GEMMA_BLOCKS.filter(({ sharesCache }) => sharesCache).length,
    'attention.key_length': GLOBAL_HEAD,
    'attention.value_length': GLOBAL_HEAD,
    'attention.key_length_swa': HEAD,
    'attention.value_length_swa': HEAD,
    'rope.dimension_count': GLOBAL_HEAD,
    'rope.dimension_count_swa': HEAD,
  },
  [
    matrix('per_layer_model_proj', GEMMA_BLOCKS.length * PER_LAYER, WIDTH),
    norm('per_layer_proj_norm', PER_LAYER),
    // Only a quarter of a global head rotates.
    { ...norm('rope_freqs', GLOBAL_HEAD / 2), value: (_, pair) => (pair < GLOBAL_HEAD / 8 ? 1 : 1e30) },
  ],
);

export const ARCHITECTURES = {
  qwen35: qwen35(QWEN_35_FEED_FORWARD.qwen35),
  qwen35moe: qwen35(QWEN_35_FEED_FORWARD.qwen35moe, { ...mixing, expert_shared_feed_forward_length: INNER }),
  gemma4,
  llama: architecture([llama, llama], 'output_norm'),
  qwen2: architecture([qwen2, qwen2], 'output_norm'),
  qwen3: architecture([qwen3, qwen3], 'output_norm'),
  llada: architecture([llama, llama], 'output_norm'),
  dream: architecture([qwen2, qwen2], 'output_norm'),
  'llada-moe': architecture([mixture, mixture], 'output_norm', mixing),
  rnd1: architecture([mixture, mixture], 'output_norm', mixing),
  /** The first block sees the last 32 tokens, the second sees all. */
  gemma3: architecture([gemma, gemma], 'output_norm', {
    'attention.sliding_window': 32,
    'attention.sliding_window_pattern': 2,
  }),
  /** Hybrid: a recurrent block, then one with attention. */
  lfm2: architecture(
    [
      [...convolution, ...feedForward],
      [...llama, ...headNorms],
    ],
    'token_embd_norm',
    {
      'attention.head_count_kv': [0, 1],
      'shortconv.l_cache': 3,
    },
  ),
  /** Purely recurrent. */
  mamba: architecture([stateSpace, stateSpace], 'output_norm', {
    feed_forward_length: 0,
    'attention.head_count': 0,
    'attention.head_count_kv': 0,
    'ssm.conv_kernel': 4,
    'ssm.inner_size': INNER,
    'ssm.state_size': STATE,
    'ssm.time_step_rank': RANK,
  }),
};

export type RandomArchitecture = keyof typeof ARCHITECTURES;
