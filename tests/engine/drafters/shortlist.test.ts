import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { resolveSettings } from '../../../contract/settings.ts';
import { createSampler, loadAddon } from '../../../main/engine/process/addon/addon.ts';
import { Shortlist } from '../../../main/engine/process/decode/speculation/models/shortlist.ts';
import { prepareSampler } from '../../../main/sampler/sampler.ts';
import { cpuLibrary } from '../../support/denoiser.ts';
import { temporaryHome } from '../../support/home.ts';
import { quantize } from '../../support/quantized-model.ts';
import { WIDTH } from '../../support/random-model-layouts.ts';
import { randomModel } from '../../support/random-model.ts';
import { openPair } from './support.ts';

describe('the share of the vocabulary that a head scores', () => {
  const SIZE = 248_320;
  /** Every tenth token lies as far in as `rare`. */
  const tokens = (count: number, rare: number) =>
    Array.from({ length: count }, (_, index) => (index % 10 ? 500 : rare));
  const textOf = (list: number[]) => ({ tokens: list, media: [], generated: 0 });

  test('follows where the tokens of the text lie', () => {
    const sizeAt = (rare: number) => new Shortlist(SIZE).sizeFor(textOf(tokens(300, rare)));
    expect([500, 20_000, 50_000].map(sizeAt)).toEqual([15_616, 31_232, 62_208]);
    expect(new Shortlist(SIZE).sizeFor(textOf(new Array(300).fill(200_000)))).toBe(SIZE);
  });

  test('grows within a reply that turns to another language, and not for one rare token', () => {
    const shortlist = new Shortlist(SIZE);
    const text = textOf(tokens(300, 20_000));
    const sizes = Array.from({ length: 100 }, () => {
      text.tokens.push(110_000);
      return shortlist.sizeFor(text);
    });
    expect([sizes[0], sizes[10], sizes.at(-1)]).toEqual([31_232, 31_232, 124_160]);
  });

  test('is all of a small vocabulary', () => {
    expect(new Shortlist(261).sizeFor(textOf([1, 2, 3]))).toBe(261);
  });
});

test.each(['F32', 'Q8_0'] as const)(
  'a head in %s scores the first tokens as it would among all',
  async (type) => {
    const KEPT = 128;
    await cpuLibrary();
    loadAddon().useKernels({ work: Object.keys(loadAddon().offeredKernels()), threads: 1 });
    const target = join(temporaryHome(), 'model.gguf');
    await quantize(await randomModel('qwen35', { mtp: true }), target, type);
    const { network, vocabulary } = await openPair({ target });
    const { context } = network;

    function likeliest(banned: number[]) {
      const logit_bias = Object.fromEntries(banned.map((token) => [token, '-inf']));
      const settings = resolveSettings({
        seed: 1,
        top_k: 0,
        top_p: 1,
        min_p: 0,
        top_logprobs: 20,
        logit_bias,
      });
      const sampler = createSampler(prepareSampler(settings, vocabulary).config, new Int32Array());
      const embeddings = Float32Array.from({ length: 2 * WIDTH }, (_, index) => Math.sin(index));
      context.truncate(0, 0);
      // A pass of another shape, so that llama.cpp builds the next one's graph anew.
      context.decode([{ sequence: 0, position: 0, tokens: Int32Array.of(1, 2), outputs: 0, embeddings }]);
      context.decode([{ sequence: 0, position: 2, tokens: Int32Array.of(5, 200), outputs: 1, embeddings }]);
      return context.draw([{ sampler, row: 0 }])[0][0].logprobs.final.top;
    }
    const whole = likeliest([]);
    const expected = likeliest(Array.from({ length: vocabulary.size - KEPT }, (_, index) => KEPT + index));
    expect(whole).not.toEqual(expected);

    context.cutVocabulary(KEPT);
    expect(likeliest([])).toEqual(expected);
    expect(context.scoredTokens).toBe(KEPT);
    context.cutVocabulary(vocabulary.size);
    expect(likeliest([])).toEqual(whole);
  },
);
