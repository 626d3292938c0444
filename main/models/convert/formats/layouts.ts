/** The lengths that tensor shapes are made of. */
export interface Sizes {
  vocabulary: number;
  embedding: number;
  feedForward: number;
  head: number;
  /** All query heads together. */
  queries: number;
  /** All key heads together, which is also all value heads. */
  keys: number;
}

/** One module of a checkpoint: a weight, and perhaps a bias as long as the weight's first dimension. */
export interface Module {
  source: string;
  target: string;
  shape: readonly [keyof Sizes] | readonly [rows: keyof Sizes, columns: keyof Sizes];
  /** Whether it has a bias: always, or when this flag of config.json is set. */
  bias?: true | 'attention_bias' | 'mlp_bias';
  /** transformers rotates a head's two halves against each other; llama.cpp's Llama rotates neighbours. */
  interleaveHeads?: true;
}

export interface Layout {
  /** llama.cpp's name for the architecture. */
  architecture: string;
  /** The modules of each block, named without the block's prefix. */
  block: readonly Module[];
  /** What transformers assumes where config.json is silent. */
  defaults: { head_dim?: number; use_sliding_window: boolean };
  /** Whether llama.cpp reads per-frequency rope factors for this architecture. */
  ropeFactors: boolean;
}

export const EMBEDDING: Module = {
  source: 'model.embed_tokens',
  target: 'token_embd',
  shape: ['vocabulary', 'embedding'],
};
export const OUTPUT_NORM: Module = { source: 'model.norm', target: 'output_norm', shape: ['embedding'] };
export const OUTPUT: Module = { source: 'lm_head', target: 'output', shape: ['vocabulary', 'embedding'] };

const QUERY: Module = { source: 'self_attn.q_proj', target: 'attn_q', shape: ['queries', 'embedding'] };
const KEY: Module = { source: 'self_attn.k_proj', target: 'attn_k', shape: ['keys', 'embedding'] };
const VALUE: Module = { source: 'self_attn.v_proj', target: 'attn_v', shape: ['keys', 'embedding'] };
const MIX: Module = { source: 'self_attn.o_proj', target: 'attn_output', shape: ['embedding', 'queries'] };

const NORMS: Module[] = [
  { source: 'input_layernorm', target: 'attn_norm', shape: ['embedding'] },
  { source: 'post_attention_layernorm', target: 'ffn_norm', shape: ['embedding'] },
];

const FEED_FORWARD: Module[] = [
  { source: 'mlp.gate_proj', target: 'ffn_gate', shape: ['feedForward', 'embedding'] },
  { source: 'mlp.up_proj', target: 'ffn_up', shape: ['feedForward', 'embedding'] },
  { source: 'mlp.down_proj', target: 'ffn_down', shape: ['embedding', 'feedForward'] },
];

const LLAMA: Layout = {
  architecture: 'llama',
  block: [
    ...NORMS,
    ...having({ bias: 'attention_bias', interleaveHeads: true }, [QUERY, KEY]),
    ...having({ bias: 'attention_bias' }, [VALUE, MIX]),
    ...having({ bias: 'mlp_bias' }, FEED_FORWARD),
  ],
  defaults: { use_sliding_window: true },
  ropeFactors: true,
};

const QWEN2: Layout = {
  architecture: 'qwen2',
  block: [...NORMS, ...having({ bias: true }, [QUERY, KEY, VALUE]), MIX, ...FEED_FORWARD],
  defaults: { use_sliding_window: false },
  ropeFactors: false,
};

const QWEN3: Layout = {
  architecture: 'qwen3',
  block: [
    ...NORMS,
    QUERY,
    KEY,
    VALUE,
    { source: 'self_attn.q_norm', target: 'attn_q_norm', shape: ['head'] },
    { source: 'self_attn.k_norm', target: 'attn_k_norm', shape: ['head'] },
    MIX,
    ...FEED_FORWARD,
  ],
  defaults: { head_dim: 128, use_sliding_window: false },
  ropeFactors: false,
};

/** By the class that config.json names under "architectures". */
export const LAYOUTS: ReadonlyMap<string, Layout> = new Map([
  ['LlamaForCausalLM', LLAMA],
  ['MistralForCausalLM', LLAMA],
  ['Qwen2ForCausalLM', QWEN2],
  ['Qwen3ForCausalLM', QWEN3],
  ['A2DQwen2LMHeadModel', QWEN2],
  ['A2DQwen3LMHeadModel', QWEN3],
  ['SDARForCausalLM', QWEN3],
  ['Fast_dLLM_QwenForCausalLM', QWEN2],
]);

function having(traits: Partial<Module>, modules: Module[]): Module[] {
  return modules.map((module) => ({ ...module, ...traits }));
}
