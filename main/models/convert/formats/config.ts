import { z } from 'zod';
import { type Diffusion, parseDiffusion } from './diffusion.ts';
import { FILES, validate } from './files.ts';
import { LAYOUTS, type Layout, type Sizes } from './layouts.ts';
import { parseRope, type Rope } from './rope.ts';

const length = z.uint32().positive();

/** One id, several or none. Some checkpoints write -1 for none. */
export const tokenIds = z
  .union([z.int(), z.array(z.int())])
  .nullish()
  .transform((ids) => [ids ?? []].flat().filter((id) => id >= 0));

const identity = z.object({
  architectures: z.tuple([z.string()], z.string()),
  quantization_config: z.unknown().optional(),
});

const BERT = 'BertForMaskedLM';
const SMOLVLM = ['Idefics3ForConditionalGeneration', 'SmolVLMForConditionalGeneration'];

/** What every transformer's config.json states. */
export const dimensions = z.object({
  vocab_size: length.max(2 ** 24),
  hidden_size: length,
  intermediate_size: length,
  // llama.cpp aborts on a model with more blocks.
  num_hidden_layers: length.max(512),
  num_attention_heads: length,
});

const fields = dimensions.extend({
  num_key_value_heads: length.nullish(),
  head_dim: length.nullish(),
  max_position_embeddings: length.default(2048),
  rms_norm_eps: z.number().positive().default(1e-6),
  hidden_act: z.enum(['silu', 'swish']).optional(),
  sliding_window: length.nullish(),
  use_sliding_window: z.boolean().nullish(),
  tie_word_embeddings: z.boolean().default(false),
  attention_bias: z.boolean().default(false),
  mlp_bias: z.boolean().default(false),
  bos_token_id: tokenIds,
  eos_token_id: tokenIds,
  pad_token_id: tokenIds,
  mask_token_id: tokenIds,
});

export interface ModelConfig extends z.output<typeof fields> {
  layout: Layout;
  sizes: Sizes;
  contextLength: number;
  rope: Rope;
  diffusion: Diffusion | null;
}

export function designOf(json: unknown): 'bert' | 'smolvlm' | 'decoder' {
  const className = classOf(json);
  if (className === BERT) return 'bert';
  return SMOLVLM.includes(className) ? 'smolvlm' : 'decoder';
}

/** Reads config.json, and refuses a model that llama.cpp would compute differently from transformers. */
export function parseConfig(json: unknown, name: string): ModelConfig {
  const className = classOf(json);
  const layout = chooseLayout(className);
  const config = validate(FILES.config, fields, json);
  const sizes = sizesOf(config, layout);
  const windowed = config.use_sliding_window ?? layout.defaults.use_sliding_window;
  // llama.cpp gives these layouts no sliding window, so it is faithful only while the window holds everything.
  const window = (windowed ? config.sliding_window : null) ?? Infinity;
  return {
    ...config,
    layout,
    sizes,
    contextLength: Math.min(config.max_position_embeddings, window),
    rope: parseRope(json, layout, config.max_position_embeddings),
    diffusion: parseDiffusion(className, json, name),
  };
}

function classOf(json: unknown): string {
  const { architectures, quantization_config } = validate(FILES.config, identity, json);
  if (quantization_config) {
    throw new Error(
      `${FILES.config} says that the weights are already quantised. Use the original model, or a GGUF version.`,
    );
  }
  return architectures[0];
}

function chooseLayout(className: string): Layout {
  const layout = LAYOUTS.get(className);
  if (layout) return layout;
  throw new Error(
    `${FILES.config} names the architecture ${className}, and only these can be imported: ` +
      `${[...LAYOUTS.keys(), ...SMOLVLM, BERT].join(', ')}. Look for a GGUF version of the model.`,
  );
}

function sizesOf(config: z.output<typeof fields>, layout: Layout): Sizes {
  const heads = config.num_attention_heads;
  const keyHeads = config.num_key_value_heads ?? heads;
  const head = config.head_dim ?? layout.defaults.head_dim ?? config.hidden_size / heads;
  if (head % 2 !== 0) {
    throw new Error(
      `${FILES.config} gives each attention head ${String(head)} values, which is not an even number.`,
    );
  }
  if (heads % keyHeads !== 0) {
    throw new Error(`"num_attention_heads" in ${FILES.config} is not a multiple of "num_key_value_heads".`);
  }
  return {
    vocabulary: config.vocab_size,
    embedding: config.hidden_size,
    feedForward: config.intermediate_size,
    head,
    queries: head * heads,
    keys: head * keyHeads,
  };
}
