import { gguf } from '@huggingface/gguf';
import { expect, test } from 'vitest';
import { PAIRS } from '../drafters/fixtures/task.ts';
import { asking, countsOf, openPair } from '../drafters/support.ts';
import { isMedia, seeing, tileOf } from './support.ts';

async function openWithTile(files: (typeof PAIRS)[keyof typeof PAIRS]) {
  const { metadata } = await gguf(files.target, { allowLocalFile: true });
  const architecture = metadata['general.architecture'];
  const width = metadata[`${architecture}.embedding_length`];
  const sight = { width, mrope: architecture === 'qwen35', bidirectional: architecture === 'gemma4' };
  return { pair: await openPair(files), tile: tileOf('cat', 3, 2, sight) };
}

test.each(Object.entries(PAIRS))('%s drafts after a picture, and changes no token', async (_, files) => {
  const { pair, tile } = await openWithTile(files);
  const ask = (loop) => {
    const { ask: askOne } = seeing(loop, [tile]);
    return [0, 1, 2].map((seed) => {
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

test('a head drafts for a prompt from the disk that was cancelled just after its picture', async () => {
  const { pair, tile } = await openWithTile(PAIRS.eagle3);
  const request = { prompt: ['1'.repeat(260), tile, '23'] };
  const start = (snapshot) => {
    const tell = (note) => note.type === 'wanted' && loop.batcher.restore(note.id, snapshot);
    const loop = seeing(pair.drafting(3, { disk: { capBytes: 1 << 24, tell } }), [tile]);
    return loop;
  };
  const before = start(null);
  const id = before.submit(request);
  while (!before.passes.flat().some(isMedia)) {
    before.supply();
    before.step();
  }
  before.batcher.cancel(id);

  const reply = start(before.batcher.nextSnapshot(true)).ask(request);
  expect(reply.reused).toBe(260 + tile.cells);
  expect(countsOf([reply], pair.name).drafted).toBeGreaterThan(0);
});
