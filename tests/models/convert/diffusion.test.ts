import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkGguf } from '../../../main/gguf/check.ts';
import { filesToImport } from '../../../main/models/convert/formats/files.ts';
import { checkImportable } from '../../../main/models/convert/import.ts';
import { TOKEN_TYPE } from '../../../main/models/convert/tokenizer/vocabulary.ts';
import { digestGguf, readGguf } from './support/gguf-digest.ts';
import { load } from './support/llama.ts';
import { checkpoint, converted } from './support/scratch.ts';
import { byteLevelTokenizer } from './support/tokenizers.ts';

const SPECIAL = ['<|endoftext|>', '<|im_start|>', '<|im_end|>'];

/** The layout that each class keeps, and its mask token. */
const CLASSES = {
  A2DQwen2LMHeadModel: ['qwen2', '<|mask|>'],
  A2DQwen3LMHeadModel: ['qwen3', '<|mask|>'],
  SDARForCausalLM: ['qwen3', '<|MASK|>'],
  Fast_dLLM_QwenForCausalLM: ['qwen2', '|<MASK>|'],
} as const;

function denoiser(className: keyof typeof CLASSES, config = {}, tokenizerConfig = {}) {
  const [layout, mask] = CLASSES[className];
  const tokenizer = byteLevelTokenizer({ family: 'qwen', special: SPECIAL, plain: [mask] });
  const changes = { tokenizer, tokenizerConfig, config: { architectures: [className], ...config } };
  return { layout, mask, tokenizer, folder: checkpoint(layout, changes) };
}

const metadataOf = async (path: string) => (await readGguf(path)).metadata as Record<string, unknown>;

test.each([
  ['Qwen3-0.6B-diffusion-bd3lm-v0.1', 'A2DQwen3LMHeadModel', {}, 'block', 32, false],
  ['Qwen3-0.6B-diffusion-mdlm-v0.1', 'A2DQwen3LMHeadModel', {}, 'masked', undefined, false],
  ['Qwen2.5-Coder-0.5B-diffusion-mdlm-v0.1', 'A2DQwen2LMHeadModel', {}, 'masked', undefined, false],
  ['SDAR-1.7B-Chat', 'SDARForCausalLM', {}, 'block', 4, false],
  ['SDAR-4B-Chat-b16', 'SDARForCausalLM', {}, 'block', 16, false],
  ['SDAR-b16-tuned', 'SDARForCausalLM', { block_size: 8 }, 'block', 8, false],
  ['Fast_dLLM_v2_1.5B', 'Fast_dLLM_QwenForCausalLM', { bd_size: 16 }, 'block', 16, true],
] as const)(
  '%s keeps its layout and says how it denoises',
  async (name, className, config, family, block, shift) => {
    const { folder, layout, mask, tokenizer } = denoiser(className, config);
    const path = converted(folder, 'F16', name);
    expect(await checkGguf(path)).toMatchObject({ architecture: layout, family });

    const metadata = await metadataOf(path);
    const id = tokenizer.added_tokens.find(({ content }) => content === mask)?.id ?? NaN;
    expect(metadata['gesso.diffusion.block_length']).toBe(block);
    expect(metadata['diffusion.shift_logits']).toBe(shift);
    expect(metadata['tokenizer.ggml.mask_token_id']).toBe(id);
    expect(metadata['tokenizer.ggml.token_type']).toHaveProperty([id], TOKEN_TYPE.control);
    expect((await load(path)).tokenize(mask)).not.toContain(id);

    const plain = converted(checkpoint(layout, { tokenizer }));
    expect((await digestGguf(path)).tensors).toEqual((await digestGguf(plain)).tensors);
    expect((await checkGguf(plain)).family).toBe('autoregressive');
  },
);

test('a dLLM model whose name does not say how it was trained is refused before its weights are read', () => {
  const config = {
    architectures: ['A2DQwen3LMHeadModel'],
    vocab_size: 151_936,
    hidden_size: 1024,
    intermediate_size: 3072,
    num_hidden_layers: 28,
    num_attention_heads: 16,
  };
  checkImportable(config, 'my-bd3lm');
  for (const name of ['checkpoint-final', 'mdlm-to-bd3lm'])
    expect(() => checkImportable(config, name)).toThrow(/Put "bd3lm".* or "mdlm"/);
});

test("a checkpoint's own word on its mask token counts first", async () => {
  const maskOf = async (config: object, settings: object) =>
    (await metadataOf(converted(denoiser('SDARForCausalLM', config, settings).folder)))[
      'tokenizer.ggml.mask_token_id'
    ];
  expect(await maskOf({}, { mask_token: 'A' })).toBe(65);
  expect(await maskOf({ mask_token_id: 7 }, { mask_token: 'A' })).toBe(7);
  await expect(maskOf({}, { mask_token: '<gap>' })).rejects.toThrow('"<gap>", is not in the vocabulary');
  await expect(maskOf({ mask_token_id: 151_669 }, {})).rejects.toThrow('151669, is not in the vocabulary');
});

test('vocab.json and merges.txt give what tokenizer.json does, for a Qwen tokenizer alone', async () => {
  const split = (tokenizer_class: string) => {
    const { folder, tokenizer } = denoiser('SDARForCausalLM', {}, { tokenizer_class });
    const whole = converted(folder);
    const merges = tokenizer.model.merges.map((pair) => `${[pair].flat().join(' ')}\r\n`);
    const added = Object.fromEntries(tokenizer.added_tokens.map(({ content, id }) => [content, id]));
    rmSync(join(folder, 'tokenizer.json'));
    writeFileSync(join(folder, 'vocab.json'), JSON.stringify(tokenizer.model.vocab));
    writeFileSync(join(folder, 'merges.txt'), `#version: 0.2\r\n${merges.join('')}`);
    writeFileSync(join(folder, 'added_tokens.json'), JSON.stringify(added));
    return { folder, whole };
  };
  const { folder, whole } = split('Qwen2Tokenizer');
  expect(await digestGguf(converted(folder))).toEqual(await digestGguf(whole));
  rmSync(join(folder, 'merges.txt'));
  expect(() => converted(folder)).toThrow('merges.txt is missing');
  expect(() => converted(split('GPT2Tokenizer').folder)).toThrow('tokenizer.json is missing');
});

test('those files are fetched only where there is no tokenizer.json', () => {
  const files = ['model.safetensors', 'vocab.json', 'merges.txt', 'added_tokens.json'];
  expect(filesToImport([...files, 'modeling_sdar.py'])).toEqual(files);
  expect(filesToImport([...files, 'tokenizer.json'])).toEqual(['model.safetensors', 'tokenizer.json']);
});
