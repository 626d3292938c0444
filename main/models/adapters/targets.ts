// Where a module of transformers lies in a GGUF, and how its rows or columns were reordered on the way there.
import type { Base } from '../../gguf/adapter.ts';

/** For each of `length` places in the GGUF, the place in transformers' weight. */
export type Order = (place: number, length: number) => number;

export interface Target {
  /** The tensor's name in the GGUF. */
  weight: string;
  rows?: Order;
  columns?: Order;
}

/** A number in the base's header, by its key after the architecture. */
type Setting = (key: string) => number;
/** By the module's name within a block. A target's name lacks the block's prefix and `.weight`. */
type Block = Record<string, Target | 'unused' | undefined>;

const OUTSIDE_BLOCKS: Record<string, string | undefined> = {
  embed_tokens: 'token_embd',
  lm_head: 'output',
  embed_tokens_per_layer: 'per_layer_token_embd',
  per_layer_model_projection: 'per_layer_model_proj',
};

const PLAIN: Block = {
  'self_attn.q_proj': { weight: 'attn_q' },
  'self_attn.k_proj': { weight: 'attn_k' },
  'self_attn.v_proj': { weight: 'attn_v' },
  'self_attn.o_proj': { weight: 'attn_output' },
  'mlp.gate_proj': { weight: 'ffn_gate' },
  'mlp.up_proj': { weight: 'ffn_up' },
  'mlp.down_proj': { weight: 'ffn_down' },
};

/** transformers rotates a head's two halves against each other, and llama.cpp's Llama rotates neighbours. */
function llama(setting: Setting): Block {
  const interleaved =
    (heads: number): Order =>
    (row, rows) => {
      const headRows = rows / heads;
      const place = row % headRows;
      return row - place + (place >> 1) + (place % 2) * (headRows / 2);
    };
  const heads = setting('attention.head_count');
  return {
    ...PLAIN,
    'self_attn.q_proj': { weight: 'attn_q', rows: interleaved(heads) },
    'self_attn.k_proj': { weight: 'attn_k', rows: interleaved(setting('attention.head_count_kv') || heads) },
  };
}

function phi3(): Block {
  return {
    ...PLAIN,
    'self_attn.qkv_proj': { weight: 'attn_qkv' },
    'mlp.gate_up_proj': { weight: 'ffn_up' },
  };
}

/** transformers keeps the value heads of one key head together, and llama.cpp takes one of each key head in turn. */
function qwen35(setting: Setting): Block {
  const keyHeads = setting('ssm.group_count');
  const valueHeads = setting('ssm.time_step_rank');
  const tiled: Order = (place, length) => {
    const headLength = length / valueHeads;
    const head = Math.floor(place / headLength);
    const from = (head % keyHeads) * (valueHeads / keyHeads) + Math.floor(head / keyHeads);
    return from * headLength + (place % headLength);
  };
  const queriesAndKeys = 2 * keyHeads * setting('ssm.state_size');
  const valuesTiled: Order = (row, rows) =>
    row < queriesAndKeys ? row : queriesAndKeys + tiled(row - queriesAndKeys, rows - queriesAndKeys);
  return {
    ...PLAIN,
    'linear_attn.in_proj_qkv': { weight: 'attn_qkv', rows: valuesTiled },
    'linear_attn.in_proj_z': { weight: 'attn_gate', rows: tiled },
    'linear_attn.in_proj_a': { weight: 'ssm_alpha', rows: tiled },
    'linear_attn.in_proj_b': { weight: 'ssm_beta', rows: tiled },
    'linear_attn.out_proj': { weight: 'ssm_out', columns: tiled },
    'mlp.shared_expert.gate_proj': { weight: 'ffn_gate_shexp' },
    'mlp.shared_expert.up_proj': { weight: 'ffn_up_shexp' },
    'mlp.shared_expert.down_proj': { weight: 'ffn_down_shexp' },
    'mlp.shared_expert_gate': { weight: 'ffn_gate_inp_shexp' },
  };
}

/** The last blocks read the keys and values of earlier ones. Some releases of transformers give them projections anyway. */
function gemma4(setting: Setting, block: number): Block {
  const isSharing = block >= setting('block_count') - setting('attention.shared_kv_layers');
  return {
    ...PLAIN,
    ...(isSharing && { 'self_attn.k_proj': 'unused', 'self_attn.v_proj': 'unused' }),
    per_layer_input_gate: { weight: 'inp_gate' },
    per_layer_projection: { weight: 'proj' },
    'router.proj': { weight: 'ffn_gate_inp' },
  };
}

const plain = (): Block => PLAIN;

/** By llama.cpp's name for the architecture. A name alone does not show that rows keep their order, so none is guessed. */
const BLOCKS = new Map<string, (setting: Setting, block: number) => Block>([
  ['llama', llama],
  ['granite', llama],
  ['mistral3', llama],
  ['smollm3', llama],
  ['phi3', phi3],
  ['qwen2', plain],
  ['qwen3', plain],
  ['qwen3moe', plain],
  ['qwen35', qwen35],
  ['qwen35moe', qwen35],
  ['gemma2', plain],
  ['gemma3', plain],
  ['gemma4', gemma4],
]);

/** The parts for images and sound, which no text passes through. */
const OTHER_SENSES =
  /(^|\.)(visual|(vision|audio)_(tower|model)|embed_(vision|audio)|multi_modal_projector)\./;
const PREFIXES = /^((model|language_model)\.)*/;

/** Null for a module that has no part in the model's text. Throws a clause if its place is not known. */
export function targetOf(module: string, { architecture, metadata }: Base): Target | null {
  const blockOf = BLOCKS.get(architecture);
  if (!blockOf) {
    throw new Error(
      `Gesso converts no PEFT adapters for the architecture ${architecture}. Convert it with llama.cpp’s convert_lora_to_gguf.py, and choose that file.`,
    );
  }
  if (OTHER_SENSES.test(module)) return null;
  const name = module.replace(PREFIXES, '');
  const outside = OUTSIDE_BLOCKS[name];
  if (typeof outside === 'string') return { weight: `${outside}.weight` };

  const [, block = '', inBlock = ''] = /^layers\.(\d+)\.(.+)$/.exec(name) ?? [];
  const setting: Setting = (key) => Number(metadata.get(`${architecture}.${key}`) ?? 0);
  const target = blockOf(setting, Number(block))[inBlock];
  if (target === 'unused') return null;
  if (target?.weight) return { ...target, weight: `blk.${block}.${target.weight}.weight` };
  throw new Error(
    module.includes('.experts.')
      ? `it changes single experts, such as ${module}. Convert it with llama.cpp’s convert_lora_to_gguf.py, and choose that file.`
      : `it changes ${module}, for which a ${architecture} model has no place. Use the model that the adapter was trained on.`,
  );
}
