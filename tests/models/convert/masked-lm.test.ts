import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { openLibrary } from '../../../main/engine/process/load/library.ts';
import { checkGguf } from '../../../main/gguf/check.ts';
import { checkImportable } from '../../../main/models/convert/import.ts';
import { loadAddon } from '../../../main/engine/process/addon/addon.ts';
import golden from '../../engine/diffusion/fixtures/bert-golden.json' with { type: 'json' };
import { randomModel } from '../../support/random-model.ts';
import { MASKED_LM_REPO, realMaskedLm, realModelSource } from '../../support/real-model.ts';

const OPTIONS = { gpuLayers: 0, threads: 1 };
const [CLS, SEP, MASK] = [101, 102, 103];

await openLibrary({ useGpu: false });
const { MaskedLm, Tokenizer } = loadAddon();
const { path } = await realMaskedLm();
const model = new MaskedLm(path, OPTIONS);
afterAll(() => model.close());

function predict(tokens: number[], rows: number[]) {
  model.forward(Int32Array.from(tokens), Int32Array.from(rows));
  return model.reduce({ temperature: 0, uniforms: new Float64Array(rows.length), backend: 'cpu' });
}

test('BERT is a masked language model', async () => {
  expect(await checkGguf(path)).toMatchObject({ family: 'masked-lm', trainedContextLength: 512 });
  expect(model).toMatchObject({ contextLength: 512, vocabularySize: 30_522 });
});

describe.each(golden.sentences)('as in transformers: $words', (sentence) => {
  test('the tokens', () => {
    const tokenizer = new Tokenizer(path);
    const { bos, eos } = tokenizer.tables();
    const pieces = sentence.text.split('[MASK]').flatMap((text) => [MASK, ...tokenizer.tokenize(text)]);
    expect([bos, ...pieces.slice(1), eos]).toEqual(sentence.tokens);
  });

  test('the predictions', () => {
    const reduction = predict(sentence.tokens, sentence.rows);
    expect([...reduction.argmax]).toEqual(sentence.argmax);
    for (const measure of ['confidence', 'margin', 'entropy'] as const) {
      const errors = sentence[measure].map((value, row) => Math.abs(reduction[measure][row] - value));
      expect(Math.max(...errors), measure).toBeLessThan(0.02);
    }
  });
});

test.each([
  [new Array<number>(513).fill(MASK), [0], 'has 513 tokens, and the model reads at most 512'],
  [[CLS, 30_522, SEP], [1], 'not in the vocabulary'],
  [[CLS, MASK, SEP], [3], 'within the text'],
  [[CLS, MASK, SEP], [-1], 'within the text'],
  [[], [], 'needs positions'],
])('bad pass %# is refused, and the model still works', (tokens, rows, cause) => {
  expect(() => predict(tokens, rows)).toThrow(cause);
  const [paris] = golden.sentences;
  expect([...predict(paris.tokens, paris.rows).argmax]).toEqual(paris.argmax);
});

test('another kind of model is refused', async () => {
  const llama = await randomModel('llama');
  expect(() => new MaskedLm(llama, OPTIONS)).toThrow('not a BERT with the head');
});

test.each([
  [{ hidden_act: 'relu' }, '"hidden_act"'],
  [{ position_embedding_type: 'relative_key' }, '"position_embedding_type"'],
  [{ tie_word_embeddings: false }, '"tie_word_embeddings"'],
  [{ num_attention_heads: 7 }, 'not a multiple'],
  [{ architectures: ['BertModel'] }, /BertModel, and only these.*BertForMaskedLM/],
])('a BERT with %j cannot be imported', async (change, cause) => {
  const config = JSON.parse(readFileSync(join(await realModelSource(MASKED_LM_REPO), 'config.json'), 'utf8'));
  checkImportable(config, 'bert');
  expect(() => checkImportable({ ...config, ...change }, 'bert')).toThrow(cause);
});
