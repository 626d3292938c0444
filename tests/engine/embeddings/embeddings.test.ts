import { expect, onTestFinished, test } from 'vitest';
import { fitModel } from '../../../main/engine/process/load/fit.ts';
import { loadEmbedder } from '../../../main/engine/process/load/load-embedder.ts';
import { EmbeddingRunner } from '../../../main/engine/process/runners/embedding.ts';
import { Standby } from '../../../main/engine/process/runners/standby.ts';
import { checkGguf } from '../../../main/gguf/check.ts';
import { filesAt } from '../../../main/gguf/model-files.ts';
import { openServices } from '../../../main/services/services.ts';
import { cpuLibrary } from '../../support/denoiser.ts';
import { EXACT, startEngine } from '../../support/engine.ts';
import { temporaryHome } from '../../support/home.ts';
import { randomModel } from '../../support/random-model.ts';
import { POSITIONS, randomBert } from './random-bert.ts';

const [MEAN, CLS, LAST, RANK] = [1, 2, 3, 4];
const SHORT = ['the fox', 'a quite different text'];
/** More than one step of 128 tokens. */
const LONG = 'one two three '.repeat(21);

const embed = (model, ...call) => Array.fromAsync(new EmbeddingRunner(model, new Standby()).embed(...call));
const library = await cpuLibrary();
const { signal } = new AbortController();
const decoder = (pooling: number) =>
  randomModel('qwen3', { metadata: { 'qwen3.pooling_type': pooling, 'tokenizer.ggml.add_eos_token': true } });

async function open(path: string) {
  const { family, pooling } = await checkGguf(path);
  const options = { ...EXACT, contextLength: 512 };
  const fit = await fitModel({ name: 'model', files: filesAt(path), options, family, pooling }, library);
  return loadEmbedder({ ...fit, pool: undefined }, () => undefined);
}

async function peerEmbeddings(modelPath: string, texts: string[]) {
  const model = await library.llama.loadModel({ modelPath, gpuLayers: 0 });
  const contextSize = Math.min(512, model.trainContextSize);
  const context = await model.createEmbeddingContext({ contextSize, batchSize: contextSize, threads: 1 });
  const vectors = [];
  for (const text of texts) vectors.push((await context.getEmbeddingFor(text)).vector);
  await model.dispose();
  return vectors.map((vector) => vector.map((value) => value / Math.hypot(...vector)));
}

const distance = (a: number[], b: number[]) => Math.hypot(...a.map((value, index) => value - b[index]));

test.each([
  ['an encoder, by the mean', () => randomBert(MEAN), SHORT],
  ['an encoder, by its first token', () => randomBert(CLS), SHORT],
  ['a decoder, by the mean', () => decoder(MEAN), [...SHORT, LONG]],
  ['a decoder, by its last token', () => decoder(LAST), [...SHORT, LONG]],
])('%s, agrees with node-llama-cpp', async (_, make, texts) => {
  const path = await make();
  const ours = (await embed(await open(path), texts, signal)).flatMap(({ embeddings }) => embeddings);
  const theirs = await peerEmbeddings(path, texts);
  expect(ours.map(({ length }) => length)).toEqual(theirs.map(({ length }) => length));
  theirs.forEach((vector, index) => expect(distance(vector, ours[index])).toBeLessThan(0.005));
  expect(distance(ours[0], ours[1])).toBeGreaterThan(0.05);
});

test('bad input is refused by its number, and a cancelled request gives nothing', async () => {
  const model = await open(randomBert(MEAN));
  expect(model.outcomes.map(({ kind }) => kind)).toContain('model.context.capped');
  await expect(embed(model, ['a', ''], signal)).rejects.toMatchObject({
    code: 'invalid',
    message: 'Input 2 is empty.',
  });
  await expect(embed(model, [[2, 9999]], signal)).rejects.toThrow('Input 1 holds 9999, which is no token');
  await expect(embed(model, ['a'.repeat(POSITIONS - 1)], signal)).rejects.toThrow('has 65 tokens');
  expect((await embed(model, ['a'.repeat(POSITIONS - 2)], signal))[0].tokens).toBe(POSITIONS);
  expect(await embed(model, ['a'], AbortSignal.abort())).toEqual([]);
  await expect(embed(model, ['a b '.repeat(3e6)], signal)).rejects.toThrow('has more than 256 tokens');
  await expect(open(await decoder(RANK))).rejects.toThrow('reranker');
});

test('the engine embeds, and tells an embedding model from a chat model', async () => {
  const { engine, model, ask } = startEngine(randomBert(MEAN));
  const { embeddings, tokens } = await engine.embed(model, ['ab', [2, 31, 6, 3]]);
  expect(tokens).toBe(8);
  expect(embeddings[1]).toEqual(embeddings[0]);
  expect(Math.hypot(...embeddings[0])).toBeCloseTo(1, 5);

  await expect(engine.embed(model, ['a'.repeat(99)])).rejects.toMatchObject({ code: 'context-overflow' });
  await expect(ask('Hello')).rejects.toMatchObject({
    code: 'invalid',
    message: expect.stringContaining('writes no text'),
  });
  const chat = { name: 'chat', files: filesAt(await randomModel('llama')), options: EXACT };
  await expect(engine.embed(chat, ['a'])).rejects.toThrow('chat is not an embedding model');
  expect(engine.residency.value.models).toHaveLength(1);
});

test('a run that would overflow the pre-tokeniser is refused or cut, and the engine lives', async () => {
  const metadata = { 'qwen3.pooling_type': LAST, 'tokenizer.ggml.pre': 'gpt-4o' };
  const { engine, model } = startEngine(await randomModel('qwen3', { metadata }), {
    ...EXACT,
    contextLength: 128,
  });
  const letters = 'a'.repeat(100_000);
  await expect(engine.embed(model, [letters])).rejects.toMatchObject({ code: 'context-overflow' });
  expect(await engine.embed(model, ['a', { truncatable: letters }])).toMatchObject({
    tokens: 129,
    truncated: [1],
  });
});

test('the library knows an embedding model from a chat model of the same architecture', async () => {
  const { library, close } = openServices({ home: temporaryHome() });
  onTestFinished(close);
  await library.resolve(await randomModel('qwen3'));
  await library.resolve(await decoder(LAST));
  expect(library.models.value.map(({ embeds }) => embeds)).toEqual([true, false]);
});
