import { expect, test } from 'vitest';
import { POSITIONS, randomBert } from '../../engine/embeddings/random-bert.ts';
import { TELLER_MODEL } from '../../support/diffusion-models.ts';
import { randomModel } from '../../support/random-model.ts';
import { failureOf, HI, serveApi } from './support.ts';

const metadata = {
  'tokenizer.ggml.fim_pre_token_id': 1,
  'tokenizer.ggml.fim_suf_token_id': 2,
  'tokenizer.ggml.fim_mid_token_id': 3,
};
const { names, openai, anthropic, ollama, watchEngine } = await serveApi(
  [TELLER_MODEL, await randomBert(1), await randomModel('llama', { metadata })],
  {},
);
const [teller, embedder, coder] = names;

test('a diffusion model answers on every route, streamed or not', async () => {
  const [model, input] = [teller, 'sort 5 3 9'];
  const body = { model, messages: [{ role: 'user', content: input }], max_tokens: 16 };
  const lines = await Array.fromAsync(await ollama.generate({ model, prompt: input, stream: true }));
  const answers = [
    (await openai.chat.completions.create(body)).choices[0].message.content,
    await openai.chat.completions.stream(body).finalContent(),
    (await openai.responses.create({ model, input })).output_text,
    await anthropic.messages.stream(body).finalText(),
    (await ollama.chat({ model, messages: body.messages })).message.content,
    lines.map(({ response }) => response).join(''),
  ];
  expect(answers.map((text) => text.trim())).toEqual(Array(6).fill('3 5 9'));
});

test('a diffusion model takes its own settings by name, and names those that it cannot use', async () => {
  const asked = watchEngine();
  const messages = [{ role: 'user', content: 'sort 2 1' }];
  const { warnings } = await openai.chat.completions.create({
    model: teller,
    messages,
    steps: 8,
    reveal: 'margin',
    top_k: 3,
  });
  expect(asked().canvas.settings).toEqual({ steps: 8, reveal: 'margin' });
  expect(warnings).toEqual([expect.stringMatching(/^Left unused.*top_k/)]);
});

test('a diffusion model fills in the middle', async () => {
  const body = { model: teller, prompt: 'Once there was a', suffix: ' who lived by the', max_tokens: 2 };
  const [{ text }] = (await openai.completions.create(body)).choices;
  expect(text).toMatch(/^ \w+ \w+$/);
});

test('a code model fills in the middle, as it does when given its own tokens around the gap', async () => {
  const complete = async (fields) => {
    const body = { model: coder, max_tokens: 16, seed: 1, ignore_eos: true, ...fields };
    const { choices, usage } = await openai.completions.create(body);
    return [choices[0].text, usage.prompt_tokens];
  };
  const filled = await complete({ prompt: 'f(', suffix: ')' });
  expect(filled).toEqual(await complete({ prompt: [1, ...Buffer.from('f('), 2, ...Buffer.from(')'), 3] }));
  expect(filled[0]).not.toBe((await complete({ prompt: 'f(' }))[0]);
});

test('embeddings are the same as floats, in base64 and from Ollama’s routes', async () => {
  const body = { model: embedder, input: ['a b', 'c'] };
  const { data, usage } = await openai.embeddings.create({ ...body, encoding_format: 'float' });
  const vectors = data.map(({ embedding }) => embedding);
  const near = (vector) => vector.map((value) => expect.closeTo(value, 4));
  expect(vectors[0]).not.toEqual(near(vectors[1]));
  expect((await openai.embeddings.create(body)).data).toMatchObject(
    vectors.map((vector, index) => ({ index, embedding: near(vector) })),
  );
  expect(await ollama.embed(body)).toMatchObject({
    embeddings: vectors.map(near),
    prompt_eval_count: usage.prompt_tokens,
  });
  expect((await ollama.embeddings({ model: embedder, prompt: 'c' })).embedding).toEqual(near(vectors[1]));

  const [{ embedding: cut }] = (await openai.embeddings.create({ ...body, dimensions: 4 })).data;
  const first = vectors[0].slice(0, 4);
  expect(cut).toEqual(near(first.map((value) => value / Math.hypot(...first))));
  expect((await ollama.show({ model: embedder })).capabilities).toEqual(['embedding']);
});

test('a model is not asked for what it cannot do', async () => {
  const failures = [
    await failureOf(openai.embeddings.create({ model: embedder, input: 'a '.repeat(POSITIONS) })),
    await failureOf(openai.embeddings.create({ model: embedder, input: 'a', dimensions: 9999 })),
    await failureOf(openai.chat.completions.create({ model: embedder, messages: HI })),
    await failureOf(openai.embeddings.create({ model: teller, input: 'a' })),
  ];
  expect(failures.map(({ code }) => code)).toEqual([
    'context_length_exceeded',
    ...Array(3).fill('invalid_request'),
  ]);
});
