import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { seededValues } from '../../../support/random-model-values.ts';
import type { Recipe, Vision } from './recipes.ts';
import { type RawTensor, safetensorsOf, toBytes } from './safetensors.ts';

const SHAPE = {
  hidden_size: 64,
  intermediate_size: 96,
  num_hidden_layers: 2,
  num_attention_heads: 4,
  num_key_value_heads: 2,
  max_position_embeddings: 1024,
  rms_norm_eps: 1e-5,
};

const SCALE = 2;

type Config = typeof SHAPE & { vocab_size: number; head_dim?: number } & Record<string, unknown>;

/** Writes a checkpoint as transformers saves one. `edit` may change its tensors first. */
export function writeCheckpoint(
  folder: string,
  recipe: Recipe,
  edit?: (tensors: Map<string, RawTensor>) => void,
) {
  const { tokenizer, padding = 0, vision } = recipe;
  const lastId = Math.max(
    ...Object.values(tokenizer.model.vocab),
    ...tokenizer.added_tokens.map(({ id }) => id),
  );
  const config = { ...SHAPE, vocab_size: lastId + 1 + padding, ...recipe.config };
  const tensors = tensorsOf(config, recipe);
  edit?.(tensors);
  const files = {
    'config.json': vision ? smolVlmConfig(config, vision) : config,
    'tokenizer.json': tokenizer,
    'tokenizer_config.json': { tokenizer_class: 'PreTrainedTokenizerFast', ...recipe.tokenizerConfig },
    ...(recipe.shards ? shardsOf(tensors, recipe.shards) : { 'model.safetensors': safetensorsOf(tensors) }),
    ...recipe.files,
  };
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    const raw = typeof content === 'string' || content instanceof Uint8Array;
    writeFileSync(join(folder, name), raw ? content : JSON.stringify(content, null, 2));
  }
  return folder;
}

function smolVlmConfig(text: Config, vision: Vision) {
  return {
    architectures: ['SmolVLMForConditionalGeneration'],
    model_type: 'smolvlm',
    scale_factor: SCALE,
    tie_word_embeddings: false,
    text_config: text,
    vision_config: { model_type: 'smolvlm_vision', ...vision },
  };
}

function shardsOf(tensors: Map<string, RawTensor>, count: number) {
  const fileOf = (index: number) => `model-0000${(index % count) + 1}-of-0000${count}.safetensors`;
  const shards = Map.groupBy(tensors, (_, index) => fileOf(index));
  const weight_map = Object.fromEntries([...tensors.keys()].map((name, index) => [name, fileOf(index)]));
  return {
    'model.safetensors.index.json': { metadata: {}, weight_map },
    ...Object.fromEntries([...shards].map(([file, entries]) => [file, safetensorsOf(new Map(entries))])),
  };
}

/** Written apart from the importer's own tables. transformers confirms it when the goldens are made. */
function tensorsOf(config: Config, { dtype, vision }: Recipe) {
  const {
    hidden_size: width,
    intermediate_size: inner,
    head_dim: head = width / config.num_attention_heads,
  } = config;
  const tensors = new Map<string, RawTensor>();
  const add = (name: string, shape: number[], value: (random: number) => number) =>
    tensors.set(name, { dtype, shape, bytes: toBytes(dtype, seededValues(name, shape).map(value)) });
  const norm = (name: string, length = width) => add(`${name}.weight`, [length], (random) => 1 + random / 4);
  const linear = (name: string, rows: number, columns: number, bias: unknown = false) => {
    add(`${name}.weight`, [rows, columns], (random) => (1.5 * random) / Math.sqrt(columns));
    if (bias) add(`${name}.bias`, [rows], (random) => random / 2);
  };

  const text = vision ? 'model.text_model' : 'model';
  linear(`${text}.embed_tokens`, config.vocab_size, width);
  for (let layer = 0; layer < config.num_hidden_layers; layer++) {
    const prefix = `${text}.layers.${layer}`;
    const inputBias = config.attention_bias ?? config.model_type === 'qwen2';
    norm(`${prefix}.input_layernorm`);
    linear(`${prefix}.self_attn.q_proj`, config.num_attention_heads * head, width, inputBias);
    linear(`${prefix}.self_attn.k_proj`, config.num_key_value_heads * head, width, inputBias);
    linear(`${prefix}.self_attn.v_proj`, config.num_key_value_heads * head, width, inputBias);
    linear(`${prefix}.self_attn.o_proj`, width, config.num_attention_heads * head, config.attention_bias);
    if (config.model_type === 'qwen3')
      for (const name of ['q_norm', 'k_norm']) norm(`${prefix}.self_attn.${name}`, head);
    norm(`${prefix}.post_attention_layernorm`);
    linear(`${prefix}.mlp.gate_proj`, inner, width, config.mlp_bias);
    linear(`${prefix}.mlp.up_proj`, inner, width, config.mlp_bias);
    linear(`${prefix}.mlp.down_proj`, width, inner, config.mlp_bias);
  }
  norm(`${text}.norm`);
  if (!config.tie_word_embeddings) linear('lm_head', config.vocab_size, width);
  if (!vision) return tensors;

  const { hidden_size: eye, intermediate_size: eyeInner, patch_size: patch } = vision;
  const layerNorm = (name: string) => {
    norm(name, eye);
    add(`${name}.bias`, [eye], (random) => random / 2);
  };
  const encoder = 'model.vision_model';
  add(`${encoder}.embeddings.patch_embedding.weight`, [eye, 3, patch, patch], (random) => random / patch);
  add(`${encoder}.embeddings.patch_embedding.bias`, [eye], (random) => random / 2);
  linear(`${encoder}.embeddings.position_embedding`, (vision.image_size / patch) ** 2, eye);
  for (let layer = 0; layer < vision.num_hidden_layers; layer++) {
    const prefix = `${encoder}.encoder.layers.${layer}`;
    for (const name of ['layer_norm1', 'layer_norm2']) layerNorm(`${prefix}.${name}`);
    for (const name of ['q', 'k', 'v', 'out']) linear(`${prefix}.self_attn.${name}_proj`, eye, eye, true);
    linear(`${prefix}.mlp.fc1`, eyeInner, eye, true);
    linear(`${prefix}.mlp.fc2`, eye, eyeInner, true);
  }
  layerNorm(`${encoder}.post_layernorm`);
  linear('model.connector.modality_projection.proj', width, eye * SCALE ** 2);
  return tensors;
}
