import { byteLevelTokenizer, sentencePieceTokenizer } from './tokenizers.ts';

export type Vision = Record<
  | 'hidden_size'
  | 'intermediate_size'
  | 'num_hidden_layers'
  | 'num_attention_heads'
  | 'image_size'
  | 'patch_size',
  number
>;

export interface Recipe {
  dtype: string;
  shards?: number;
  config: Record<string, unknown>;
  tokenizer: { added_tokens: { id: number }[]; model: { vocab: Record<string, number> } };
  /** Rows of the embeddings beyond the last token. */
  padding?: number;
  tokenizerConfig: Record<string, unknown>;
  /** Makes it a SmolVLM, whose language model `config` describes. */
  vision?: Vision;
  files?: Record<string, unknown>;
  /** llama.cpp's converter knows real tokenizers by a hash, so it has to be told the name of these. */
  pre: string;
}

const TEMPLATE = '{% for message in messages %}{{ message.role }}: {{ message.content }}\n{% endfor %}';
const llama = { architectures: ['LlamaForCausalLM'], model_type: 'llama' };
const llama3Tokens = ['<|begin_of_text|>', '<|end_of_text|>', '<|eot_id|>'];
const qwenTokens = ['<|endoftext|>', '<|im_start|>', '<|im_end|>'];
const qwenSettings = {
  bos_token: null,
  eos_token: '<|im_end|>',
  pad_token: '<|endoftext|>',
  add_bos_token: false,
};

/** Tiny checkpoints that between them take every branch of the importer. */
export const RECIPES = {
  llama3: {
    dtype: 'BF16',
    shards: 3,
    config: {
      ...llama,
      rope_theta: 5000,
      rope_scaling: {
        rope_type: 'llama3',
        factor: 8,
        low_freq_factor: 1,
        high_freq_factor: 4,
        original_max_position_embeddings: 128,
      },
    },
    tokenizer: byteLevelTokenizer({
      family: 'llama3',
      special: llama3Tokens,
      prepend: true,
      ignoreMerges: true,
    }),
    tokenizerConfig: { bos_token: '<|begin_of_text|>', eos_token: '<|eot_id|>', chat_template: TEMPLATE },
    files: { 'generation_config.json': { do_sample: true, temperature: 0.6, top_p: 0.9 } },
    pre: 'llama-bpe',
  },
  llama2: {
    dtype: 'F16',
    config: {
      ...llama,
      num_key_value_heads: 4,
      attention_bias: true,
      mlp_bias: true,
      rope_scaling: { type: 'linear', factor: 2 },
    },
    tokenizer: sentencePieceTokenizer(),
    tokenizerConfig: {
      bos_token: { __type: 'AddedToken', content: '<s>' },
      eos_token: '</s>',
      unk_token: '<unk>',
    },
    pre: 'default',
  },
  mistral: {
    dtype: 'BF16',
    config: {
      architectures: ['MistralForCausalLM'],
      model_type: 'mistral',
      head_dim: 32,
      rope_theta: 1e6,
      sliding_window: null,
    },
    tokenizer: byteLevelTokenizer({
      family: 'tekken',
      special: ['<s>', '</s>'],
      prepend: true,
      ignoreMerges: true,
    }),
    tokenizerConfig: {
      bos_token: '<s>',
      eos_token: '</s>',
      chat_template: [
        { name: 'default', template: TEMPLATE },
        { name: 'tool_use', template: `tools ${TEMPLATE}` },
      ],
    },
    pre: 'tekken',
  },
  qwen2: {
    dtype: 'F32',
    config: {
      architectures: ['Qwen2ForCausalLM'],
      model_type: 'qwen2',
      tie_word_embeddings: true,
      sliding_window: 32,
      use_sliding_window: false,
      rope_theta: 1000,
      rope_scaling: { type: 'yarn', factor: 4, original_max_position_embeddings: 256 },
    },
    tokenizer: byteLevelTokenizer({
      family: 'qwen',
      special: qwenTokens,
      plain: ['<|fim_middle|>'],
      joinMerges: true,
    }),
    padding: 11,
    tokenizerConfig: { ...qwenSettings, chat_template: TEMPLATE },
    files: { 'generation_config.json': { do_sample: true, top_k: 20, min_p: 0.05, repetition_penalty: 1.1 } },
    pre: 'qwen2',
  },
  qwen3: {
    dtype: 'BF16',
    config: {
      architectures: ['Qwen3ForCausalLM'],
      model_type: 'qwen3',
      head_dim: 32,
      rope_parameters: { rope_type: 'default', rope_theta: 2000 },
    },
    tokenizer: byteLevelTokenizer({ family: 'qwen', special: qwenTokens, plain: ['<think>', '</think>'] }),
    padding: 5,
    tokenizerConfig: qwenSettings,
    files: { 'chat_template.jinja': TEMPLATE },
    pre: 'qwen2',
  },
  gpt2Tokenizer: {
    dtype: 'F32',
    config: { ...llama, num_hidden_layers: 1 },
    tokenizer: byteLevelTokenizer({ family: 'gpt2', special: ['<|endoftext|>'] }),
    tokenizerConfig: { eos_token: '<|endoftext|>' },
    pre: 'gpt-2',
  },
  llama3WithMerges: {
    dtype: 'F16',
    config: { ...llama, num_hidden_layers: 1 },
    tokenizer: byteLevelTokenizer({ family: 'llama3', special: llama3Tokens }),
    tokenizerConfig: { bos_token: '<|begin_of_text|>', eos_token: '<|end_of_text|>' },
    pre: 'smaug-bpe',
  },
  smolvlm: {
    dtype: 'BF16',
    config: { ...llama, architectures: ['VLlama3ForCausalLM'], num_hidden_layers: 1 },
    vision: {
      hidden_size: 24,
      intermediate_size: 40,
      num_hidden_layers: 2,
      num_attention_heads: 2,
      image_size: 16,
      patch_size: 4,
    },
    tokenizer: byteLevelTokenizer({ family: 'gpt2', special: ['<image>', '<end_of_utterance>'] }),
    tokenizerConfig: { eos_token: '<end_of_utterance>' },
    files: {
      'chat_template.json': { chat_template: TEMPLATE },
      'processor_config.json': {
        image_processor: {
          image_mean: [0.4, 0.5, 0.6],
          image_std: [0.2, 0.3, 0.4],
          size: { longest_edge: 64 },
        },
      },
    },
    pre: 'gpt-2',
  },
} satisfies Record<string, Recipe>;

export type RecipeName = keyof typeof RECIPES;
