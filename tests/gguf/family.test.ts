import { expect, test } from 'vitest';
import { checkGguf } from '../../main/gguf/check.ts';
import { SORTER_MODEL } from '../support/diffusion-gemma.ts';
import { randomDiffusionModel } from '../support/diffusion-models.ts';
import { randomModel } from '../support/random-model.ts';
import { setUp } from '../models/fixtures.ts';

test.each([
  ['llada', 'masked'],
  ['llada-moe', 'masked'],
  ['dream', 'masked'],
  ['rnd1', 'masked'],
  ['masked-qwen3', 'masked'],
  ['block-qwen3', 'block'],
  ['block-qwen2', 'block'],
] as const)('%s is of the %s family', async (kind, family) => {
  expect((await checkGguf(await randomDiffusionModel(kind))).family).toBe(family);
});

test('a mask token does not make a diffusion model, nor the architecture alone a masked language model', async () => {
  const bert = await randomModel('llama', { mask: true, metadata: { 'general.architecture': 'bert' } });
  expect((await checkGguf(await randomModel('qwen3', { mask: true }))).family).toBe('autoregressive');
  expect((await checkGguf(bert)).family).not.toBe('masked-lm');
});

test('the library remembers a family', async () => {
  const { resolve, reopen } = await setUp();
  const { name } = await resolve(SORTER_MODEL);
  expect(reopen().get(name).family).toBe('uniform');
});
