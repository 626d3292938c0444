import { gguf } from '@huggingface/gguf';
import { expect, test } from 'vitest';
import { PAIRS } from '../drafters/fixtures/task.ts';
import { asking, countsOf, openPair } from '../drafters/support.ts';
import { seeing, tileOf } from './support.ts';

test.each(Object.entries(PAIRS))('%s drafts after a picture, and changes no token', async (_, files) => {
  const pair = await openPair(files);
  const { metadata } = await gguf(files.target, { allowLocalFile: true });
  const architecture = metadata['general.architecture'];
  const width = metadata[`${architecture}.embedding_length`];
  const tile = tileOf('cat', 3, 2, {
    width,
    mrope: architecture === 'qwen35',
    bidirectional: architecture === 'gemma4',
  });
  const ask = (loop) => {
    const { ask: askOne } = seeing(loop, [tile]);
    return [0, 1, 2, 3].map((seed) => {
      const { request } = asking(pair.vocabulary, seed);
      return askOne({ ...request, prompt: [request.prompt.slice(0, 6), tile, request.prompt.slice(6)] });
    });
  };

  const plain = ask(pair.start());
  const replies = ask(pair.drafting(3));
  expect(replies.map(({ tokens }) => tokens)).toEqual(plain.map(({ tokens }) => tokens));
  expect(replies.flatMap(({ counts }) => Object.keys(counts)).join()).not.toMatch(/failed|crowded-out/);
  const { drafted, accepted } = countsOf(replies, pair.name);
  expect(accepted).toBeGreaterThan(drafted / 5);
});
