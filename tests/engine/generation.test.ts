import type { Token } from 'node-llama-cpp';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { textOf } from '../../contract/parts.ts';
import { openLibrary } from '../../main/engine/process/load/library.ts';
import { EXACT, startEngine, system, user } from '../support/engine.ts';
import { randomModel } from '../support/random-model.ts';
import { realModel } from '../support/real-model.ts';

afterEach(() => vi.unstubAllEnvs());

describe('the real model', () => {
  test('answers, streams, and says which path ran', async () => {
    const { ask, activity } = startEngine((await realModel()).path, { gpuLayers: 0 });
    const reply = await ask('What is the capital of France?', { max_tokens: 100 });
    expect(reply).toMatchObject({ text: expect.stringContaining('Paris'), finishReason: 'stop' });
    expect(reply.deltas.length).toBeGreaterThan(1);
    expect(reply.deltas.map((delta) => delta.text).join('')).toBe(reply.text);
    expect(reply.usage.completion_tokens).toBe(reply.tokens.length);
    expect(reply.kinds).toContain('model.placement.cpu');

    const sampling = reply.dispatch.find(({ kind }) =>
      /^sampler\.(avx2|avx512|neon)\..*in-place$/.test(kind),
    );
    // The end token was drawn too.
    expect(sampling?.count).toBe(reply.tokens.length + 1);
    await expect.poll(() => activity.outcomes.value).toContainEqual(sampling);
  });

  test.each([true, false])(
    "64 greedy tokens equal node-llama-cpp's, with flash attention %s",
    async (flashAttention) => {
      const { path } = await realModel();
      const messages = [
        system('You are a storyteller.'),
        user('Tell me a long story about a lighthouse keeper.'),
      ];
      // The peer takes one token a pass, and logits move slightly with the size of a pass and with the kernels.
      const { ask } = startEngine(path, {
        gpuLayers: 0,
        threads: 1,
        contextLength: 512,
        flashAttention,
        speculation: false,
        cpuKernels: false,
      });
      const ours = await ask(messages, { max_tokens: 64 });

      const llama = (await openLibrary({ useGpu: false })).llama;
      const model = await llama.loadModel({ modelPath: path, gpuLayers: 0 });
      const context = await model.createContext({
        contextSize: 512,
        batchSize: 128,
        threads: 1,
        flashAttention,
      });
      const turns = messages.map(({ role, parts }) => `<|im_start|>${role}\n${textOf(parts)}<|im_end|>\n`);
      const prompt = model.tokenize(`${turns.join('')}<|im_start|>assistant\n`, true);
      const theirs: Token[] = [];
      for await (const token of context.getSequence().evaluate(prompt, { temperature: 0 })) {
        if (theirs.push(token) === 64) break;
      }
      await llama.dispose();

      expect(ours.usage.prompt_tokens).toBe(prompt.length);
      expect(ours.tokens).toHaveLength(64);
      expect(ours.tokens).toEqual(theirs);
    },
  );

  test('a seed repeats whatever came between, and says what that costs', async () => {
    const { ask } = startEngine((await realModel()).path, { gpuLayers: 0 });
    const seeded = (prompt: string, seed = 7) =>
      ask(prompt, { seed, temperature: 1.2, max_tokens: 24, top_logprobs: 1 });
    const first = await seeded('Invent a name for a cat.');
    await seeded('Invent a name for a ship.');
    const again = await seeded('Invent a name for a cat.');
    expect(again.tokens).toEqual(first.tokens);
    expect(again.logprobs).toEqual(first.logprobs);
    expect(again.kinds).toContain('prompt.reproducible');
    expect((await seeded('Invent a name for a cat.', 8)).tokens).not.toEqual(first.tokens);
  });

  test('a stop string ends the reply, and is not in it', async () => {
    const { ask } = startEngine((await realModel()).path, { gpuLayers: 0 });
    const reply = await ask('What is the capital of France?', { stop: ['ance is'], max_tokens: 100 });
    expect(reply).toMatchObject({ text: 'The capital of Fr', finishReason: 'stop' });
  });
});

test('copied logits give the same tokens, and the copy is reported', async () => {
  const path = await randomModel('llama');
  const settings = { temperature: 1, seed: 3 };
  const inPlace = await startEngine(path).ask('Hello', settings);
  vi.stubEnv('GESSO_LOGITS', 'copied');
  const copied = await startEngine(path).ask('Hello', settings);
  expect(copied.tokens).toEqual(inPlace.tokens);
  expect(copied.kinds).toEqual(
    expect.arrayContaining(['model.logits.copied', expect.stringMatching(/^sampler\..*copied$/)]),
  );
  expect(inPlace.kinds).not.toContain('model.logits.copied');
});

test('the sampler that the user chose is the one that runs', async () => {
  const { ask } = startEngine(await randomModel('llama'), { ...EXACT, sampler: 'reference' });
  expect((await ask('Hello')).kinds).toContainEqual(expect.stringMatching(/^sampler\.reference\./));
});

test('a split model gives the same output as the whole one', async () => {
  const whole = await startEngine(await randomModel('llama')).ask('Hello');
  const split = await startEngine(await randomModel('llama', { parts: 2 })).ask('Hello');
  expect(split.tokens).toEqual(whole.tokens);
});

test('max_tokens is exact, from 0', async () => {
  const { ask } = startEngine(await randomModel('llama'));
  for (const limit of [0, 1, 5]) {
    expect(await ask('Hello', { max_tokens: limit })).toMatchObject({
      finishReason: 'length',
      usage: { completion_tokens: limit },
    });
  }
});

test('reasoning that the template opened is split from the content', async () => {
  const chatTemplate =
    '{% for m in messages %}{{ m.content }}{% endfor %}{% if add_generation_prompt %}<think>\n{% endif %}';
  const reply = await startEngine(await randomModel('llama', { chatTemplate })).ask('Hello');
  expect(reply).toMatchObject({ text: '', reasoning: Buffer.from(reply.tokens).toString().trim() });
  expect(reply.notices).toEqual([expect.stringMatching(/still thinking/)]);
});

test('requests made at once each keep their own settings', async () => {
  const { ask } = startEngine(await randomModel('llama'));
  const only = (letter: string) =>
    ask('Hello', { logit_bias: { [letter.charCodeAt(0)]: 1000 }, max_tokens: 8 });
  const replies = await Promise.all([only('a'), ask('Hello', { max_tokens: 8 }), only('b')]);
  expect(replies.map(({ text }) => text)).toEqual([
    'aaaaaaaa',
    (await ask('Hello', { max_tokens: 8 })).text,
    'bbbbbbbb',
  ]);
});

test('a token that the model suppresses is never drawn', async () => {
  const metadata = { 'tokenizer.ggml.suppress_tokens': [97] };
  const { ask } = startEngine(await randomModel('llama', { metadata }));
  expect((await ask('Hello', { logit_bias: { 97: 1000, 98: 500 }, max_tokens: 4 })).text).toBe('bbbb');
});
