import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { LlamaModel } from 'node-llama-cpp';
import { beforeAll, describe, expect, test } from 'vitest';
import { realModelSource, VISION_REPO } from '../../support/real-model.ts';
import { digestGguf } from './support/gguf-digest.ts';
import { load } from './support/llama.ts';
import { present } from './support/present.ts';
import { type RecipeName, RECIPES } from './support/recipes.ts';
import { checkpoint, converted } from './support/scratch.ts';
import { PROMPT, TEXTS } from './support/texts.ts';

/** Keys that the converter writes and we leave out or give another value, with the reason. */
const DEPARTURES = {
  'tokenizer.ggml.add_sep_token': 'only rerankers read it',
  'tokenizer.ggml.clean_spaces':
    "only llama.cpp's detokeniser reads it, and Gesso joins the tokens' own bytes",
  'tokenizer.ggml.scores':
    'without tokenizer.model the converter scores all tokens alike, and they then merge wrongly',
};

const real: Record<string, string> = {};
beforeAll(async () => {
  real.smollm2 = await realModelSource();
  real.smolvlm256m = await realModelSource(VISION_REPO);
}, 600_000);

describe.each([...Object.keys(RECIPES), 'smollm2', 'smolvlm256m'])('%s', (name) => {
  const { converter, transformers } = JSON.parse(
    readFileSync(join(import.meta.dirname, 'golden', `${name}.json`), 'utf8'),
  );
  const source = () => real[name] ?? checkpoint(name as RecipeName);

  test("in Q8_0 has the converter's tensors, byte for byte", async () => {
    expect((await digestGguf(converted(source(), 'Q8_0'))).tensors).toEqual(converter.Q8_0);
  });

  test("in F16 has the converter's tensors and metadata", async () => {
    const ours = await digestGguf(converted(source()));
    expect(ours.tensors).toEqual(converter.F16);
    expect(ours.ropeDivisors).toEqual(converter.ropeDivisors);
    const expected = Object.entries(converter.metadata).filter(([key]) => !(key in DEPARTURES));
    expect(ours.metadata).toMatchObject(Object.fromEntries(expected));
  });

  test('tokenises and predicts as transformers does', async () => {
    const model = await load(converted(source()));
    expect(TEXTS.map((text) => tokenize(model, text).join(' '))).toEqual(transformers.tokens);

    const probabilities = await predict(model, PROMPT);
    const errors = Object.entries<number>(transformers.logProbabilities).map(([id, expected]) =>
      Math.abs(Math.log(probabilities.get(Number(id)) ?? 0) - expected),
    );
    expect(errors).toHaveLength(10);
    // llama.cpp rounds weights, activations and its cache to F16.
    expect(Math.max(...errors)).toBeLessThan(0.03);
  });
});

function tokenize(model: LlamaModel, text: string) {
  const { bos, shouldPrependBosToken } = model.tokens;
  return [...(shouldPrependBosToken && bos !== null ? [bos] : []), ...model.tokenize(text, true)];
}

async function predict(model: LlamaModel, text: string): Promise<ReadonlyMap<number, number>> {
  const context = await model.createContext({ contextSize: 512, flashAttention: false });
  const tokens = tokenize(model, text);
  const generateNext = { probabilities: true, options: { temperature: 1, topK: 0, topP: 1, minP: 0 } };
  const outputs = await context
    .getSequence()
    .controlledEvaluate([...tokens.slice(0, -1), [present(tokens.at(-1)), { generateNext }]]);
  return present(outputs.at(-1)?.next.probabilities);
}
