// The same model reaches us written in many ways, by different versions of transformers and by hand.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Token } from 'node-llama-cpp';
import { gguf } from '@huggingface/gguf';
import { expect, test } from 'vitest';
import { digestGguf, readGguf } from './support/gguf-digest.ts';
import { load } from './support/llama.ts';
import { present } from './support/present.ts';
import { type Recipe, type RecipeName, RECIPES } from './support/recipes.ts';
import { checkpoint, converted } from './support/scratch.ts';
import { PRE_TOKENIZERS } from './support/tokenizers.ts';

const digestOf = (folder: string) => digestGguf(converted(folder));
const metadataOf = async (name: RecipeName, changes: Partial<Recipe>) =>
  (await readGguf(converted(checkpoint(name, changes)))).metadata;

const metaspace = (prepend_scheme: string) => ({
  ...RECIPES.llama2.tokenizer,
  normalizer: null,
  pre_tokenizer: { type: 'Metaspace', replacement: '▁', prepend_scheme, split: false },
});
const [split, bytes] = PRE_TOKENIZERS.qwen.pretokenizers;
const inverted = {
  ...RECIPES.qwen3.tokenizer,
  pre_tokenizer: {
    type: 'Sequence',
    pretokenizers: [{ ...split, behavior: 'Removed', invert: true }, bytes],
  },
};
const { rope_scaling, rope_theta } = RECIPES.qwen2.config;

test.each<[string, RecipeName, Partial<Recipe>]>([
  ['one file in place of shards', 'llama3', { shards: 0 }],
  [
    'rope_parameters',
    'qwen2',
    {
      config: {
        rope_theta: undefined,
        rope_scaling: undefined,
        rope_parameters: { ...rope_scaling, rope_theta },
      },
    },
  ],
  [
    'rope_scaling added by hand',
    'qwen2',
    { config: { rope_theta: undefined, rope_parameters: { rope_type: 'default', rope_theta } } },
  ],
  ['dynamic rope scaling', 'mistral', { config: { rope_scaling: { type: 'dynamic', factor: 2 } } }],
  ['-1 for no padding token', 'llama2', { config: { pad_token_id: -1 } }],
  [
    "a base model's end token in config.json",
    'llama3',
    { config: { eos_token_id: RECIPES.llama3.tokenizer.added_tokens[1].id } },
  ],
  [
    'special_tokens_map.json',
    'llama2',
    {
      tokenizerConfig: { eos_token: undefined },
      files: { 'special_tokens_map.json': { eos_token: { content: '</s>' } } },
    },
  ],
  [
    'a padding token with no embedding',
    'llama2',
    { tokenizerConfig: { pad_token: '[PAD]', added_tokens_decoder: { 9999: { content: '[PAD]' } } } },
  ],
  ['an empty template', 'llama2', { tokenizerConfig: { chat_template: '' } }],
  ['Metaspace', 'llama2', { tokenizer: metaspace('first') }],
  ['an inverted split', 'qwen3', { tokenizer: inverted }],
  ['an old template beside chat_template.jinja', 'qwen3', { tokenizerConfig: { chat_template: 'old' } }],
])('%s changes nothing', async (_, name, changes) => {
  expect(await digestOf(checkpoint(name, changes))).toEqual(await digestOf(checkpoint(name)));
});

test.each([
  ['a byte-order mark', (text: string) => `\uFEFF${text}`],
  ['UTF-16', (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['CRLF', (text: string) => text.replaceAll('\n', '\r\n')],
])('text saved with %s changes nothing', async (_, resave) => {
  const folder = checkpoint('qwen3');
  const expected = await digestOf(folder);
  for (const file of ['config.json', 'tokenizer.json', 'tokenizer_config.json', 'chat_template.jinja']) {
    writeFileSync(join(folder, file), resave(readFileSync(join(folder, file), 'utf8')));
  }
  expect(await digestOf(folder)).toEqual(expected);
});

test('stored rope frequencies change nothing', async () => {
  const frequencies = { dtype: 'F32', shape: [8], bytes: new Uint8Array(32) };
  const folder = checkpoint('llama2', {}, (tensors) =>
    tensors.set('model.layers.0.self_attn.rotary_emb.inv_freq', frequencies),
  );
  expect(await digestOf(folder)).toEqual(await digestOf(checkpoint('llama2')));
});

test('a tied model that stores its output matrix keeps it', async () => {
  const folder = checkpoint('qwen2', {}, (tensors) =>
    tensors.set('lm_head.weight', present(tensors.get('model.embed_tokens.weight'))),
  );
  expect(Object.keys((await digestOf(folder)).tensors)).toContain('output.weight');
});

test.each<[RecipeName, Partial<Recipe>, object]>([
  ['mistral', { config: { sliding_window: 256 } }, { 'llama.context_length': 256 }],
  ['qwen2', { config: { use_sliding_window: true } }, { 'qwen2.context_length': 32 }],
  ['llama3', { tokenizerConfig: { add_bos_token: false } }, { 'tokenizer.ggml.add_bos_token': false }],
  [
    'llama3WithMerges',
    { tokenizerConfig: { add_bos_token: true } },
    { 'tokenizer.ggml.add_bos_token': true },
  ],
  ['llama2', { tokenizer: metaspace('never') }, { 'tokenizer.ggml.add_space_prefix': false }],
])('case %#: %s carries its setting over', async (name, changes, expected) => {
  expect(await metadataOf(name, changes)).toMatchObject(expected);
});

test('llama.cpp stops at every end token that the model lists', async () => {
  const [begin, endOfText, endOfTurn] = RECIPES.llama3.tokenizer.added_tokens.map(({ id }) => id);
  const files = { 'generation_config.json': { eos_token_id: [endOfText, 7, endOfTurn, 9] } };
  const model = await load(converted(checkpoint('llama3', { files })));
  const candidates = [7, 8, 9, begin, endOfText, endOfTurn] as Token[];
  expect(candidates.filter((token) => model.isEogToken(token))).toEqual([7, 9, endOfText, endOfTurn]);
});

test('the tokens that a model must never write go with it', async () => {
  const files = { 'generation_config.json': { suppress_tokens: [7, 9] } };
  const { metadata } = await gguf(converted(checkpoint('llama3', { files })), { allowLocalFile: true });
  expect(metadata).toMatchObject({ 'tokenizer.ggml.suppress_tokens': [7, 9] });
});
