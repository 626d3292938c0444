import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkImportable } from '../../../main/models/convert/import.ts';
import { present } from './support/present.ts';
import { RECIPES } from './support/recipes.ts';
import { toBytes } from './support/safetensors.ts';
import { checkpoint, converted, scratch } from './support/scratch.ts';
import { PRE_TOKENIZERS } from './support/tokenizers.ts';

const configIn = (folder: string) => JSON.parse(readFileSync(join(folder, 'config.json'), 'utf8'));

describe('config.json alone is enough to refuse', () => {
  test.each([
    [{ architectures: ['GPT2LMHeadModel'] }, /GPT2LMHeadModel.*Qwen3ForCausalLM/],
    [{ architectures: undefined }, '"architectures" in config.json'],
    [{ quantization_config: { quant_method: 'awq' } }, 'already quantised'],
    [{ hidden_size: '64' }, '"hidden_size" in config.json'],
    [{ num_hidden_layers: 1e9 }, '"num_hidden_layers" in config.json'],
    [{ hidden_act: 'gelu' }, '"hidden_act" in config.json'],
    [{ num_key_value_heads: 3 }, 'not a multiple of "num_key_value_heads"'],
    [{ head_dim: 15 }, 'not an even number'],
    [{ partial_rotary_factor: 0.5 }, '"partial_rotary_factor" in config.json'],
    [{ rope_scaling: { rope_type: 'longrope' } }, '"longrope" rope scaling'],
    [{ rope_scaling: { rope_type: 'llama3', factor: 8 } }, 'cannot be imported for qwen3'],
    [
      { rope_scaling: { rope_type: 'yarn', factor: 4, beta_fast: 8 } },
      '"rope_scaling.beta_fast" in config.json',
    ],
  ])('%j', (change, cause) => {
    const config = configIn(checkpoint('qwen3'));
    checkImportable(config, 'tiny');
    expect(() => checkImportable({ ...config, ...change }, 'tiny')).toThrow(cause);
  });
});

describe('weights that disagree with config.json', () => {
  test.each([
    [
      { intermediate_size: 128 },
      'model.layers.0.mlp.gate_proj.weight is 96 x 64, but config.json calls for 128 x 64',
    ],
    [{ num_hidden_layers: 3 }, 'lack model.layers.2.input_layernorm.weight'],
    [{ num_hidden_layers: 1 }, '12 tensors that config.json has no place for, such as model.layers.1.'],
    [{ tie_word_embeddings: false }, 'lack lm_head.weight'],
  ])('%j', (change, cause) => {
    const folder = checkpoint('qwen2');
    writeFileSync(join(folder, 'config.json'), JSON.stringify({ ...configIn(folder), ...change }));
    expect(() => converted(folder)).toThrow(cause);
  });
});

describe('weights that cannot be encoded', () => {
  const name = 'model.layers.1.mlp.up_proj.weight';
  const holding = (value: number) =>
    checkpoint('qwen3', {}, (tensors) =>
      present(tensors.get(name)).bytes.set(toBytes('BF16', Float32Array.of(value)), 100),
    );

  test('NaN', () => {
    expect(() => converted(holding(NaN), 'Q8_0')).toThrow(`${name} holds NaN or infinity`);
  });

  test('a value beyond F16, for which Q8_0 is the cure', () => {
    expect(() => converted(holding(1e5))).toThrow(
      `${name} holds a value too large for F16. Import it as Q8_0.`,
    );
    expect(() => converted(holding(1e5), 'Q8_0')).not.toThrow();
  });

  test('rows that Q8_0 cannot divide, for which F16 is the cure', () => {
    const folder = checkpoint('qwen3', { config: { intermediate_size: 80 } });
    expect(() => converted(folder, 'Q8_0')).toThrow(
      /down_proj.weight has rows of 80 values.*Import it as F16/,
    );
    expect(() => converted(folder)).not.toThrow();
  });
});

describe('files', () => {
  test('no folder', () => {
    expect(() => converted(join(scratch(), 'absent'))).toThrow(/absent does not exist/);
  });

  test.each([
    ['config.json', 'config.json is missing'],
    ['tokenizer.json', 'tokenizer.json is missing'],
    ['model-00002-of-00003.safetensors', 'model-00002-of-00003.safetensors is missing'],
    ['model.safetensors.index.json', '00003.safetensors, but no model.safetensors.index.json'],
    ['tokenizer_config.json', 'no file names the token that ends a reply'],
  ])('no %s', (file, cause) => {
    const folder = checkpoint('llama3');
    rmSync(join(folder, file));
    expect(() => converted(folder)).toThrow(cause);
  });

  test.each([
    ['config.json', '', 'config.json is not valid JSON'],
    [
      'tokenizer_config.json',
      '{\n"eos_token": "x",\n}',
      /^tokenizer_config.json is not valid JSON .*line 3.*$/,
    ],
    ['generation_config.json', '{"temperature": "warm"}', '"temperature" in generation_config.json'],
    [
      'tokenizer.json',
      'version https://git-lfs.github.com/spec/v1\n',
      'tokenizer.json is only a Git LFS pointer',
    ],
    ['chat_template.jinja', Buffer.from('caf\xe9 au lait', 'latin1'), 'chat_template.jinja is not UTF-8'],
    ['model.safetensors.index.json', '{"weight_map": {"a": "../b.safetensors"}}', 'in the same folder'],
  ])('a damaged %s', (file, content, cause) => {
    expect(() => converted(checkpoint('llama3', { files: { [file]: content } }))).toThrow(cause);
  });

  test('one shard saved under two names', () => {
    const folder = checkpoint('llama3');
    copyFileSync(
      join(folder, 'model-00001-of-00003.safetensors'),
      join(folder, 'model-00002-of-00003.safetensors'),
    );
    expect(() => converted(folder)).toThrow('is in model-00002-of-00003.safetensors and in another shard');
  });
});

describe('tokenizers', () => {
  const [split, bytes] = PRE_TOKENIZERS.qwen.pretokenizers;
  const sequence = (...pretokenizers: object[]) => ({ pre_tokenizer: { type: 'Sequence', pretokenizers } });

  test.each([
    [
      'qwen3',
      sequence({ ...split, pattern: { Regex: '\\w+' } }, bytes),
      'unknown pre-tokenizer (Split, ByteLevel)',
    ],
    ['qwen3', sequence({ ...split, behavior: 'MergedWithNext' }, bytes), 'unknown pre-tokenizer'],
    ['qwen3', sequence(split, { ...bytes, add_prefix_space: true }), 'unknown pre-tokenizer'],
    ['qwen3', { normalizer: { type: 'Lowercase' } }, 'Lowercase normaliser'],
    [
      'qwen3',
      { model: { ...RECIPES.qwen3.tokenizer.model, type: 'Unigram' } },
      '"model.type" in tokenizer.json',
    ],
    ['llama2', { pre_tokenizer: { type: 'Digits' } }, 'Digits step'],
  ] as const)('case %#, which %s would misread', (name, change, cause) => {
    expect(() =>
      converted(checkpoint(name, { tokenizer: { ...RECIPES[name].tokenizer, ...change } })),
    ).toThrow(cause);
  });

  test('more tokens than embeddings', () => {
    expect(() => converted(checkpoint('qwen3', { padding: -1 }))).toThrow(
      /"<\/think>" the id \d+, but "vocab_size"/,
    );
  });

  test('a token with two ids', () => {
    const tokenizerConfig = { added_tokens_decoder: { 5: { content: '<think>' } } };
    expect(() => converted(checkpoint('qwen3', { tokenizerConfig }))).toThrow('"<think>" two ids');
  });

  test('an end token that is not in the vocabulary', () => {
    const tokenizerConfig = { eos_token: '<|im_end|> ' };
    expect(() => converted(checkpoint('qwen3', { tokenizerConfig }))).toThrow(
      '"<|im_end|> " is not in the vocabulary',
    );
  });

  test('more end tokens than GGUF can name', () => {
    const files = { 'generation_config.json': { eos_token_id: [1, 2, 3] } };
    expect(() => converted(checkpoint('qwen3', { files }))).toThrow('more end tokens');
  });
});
