import { GGUFValueType } from '@huggingface/gguf';
import { expect, test } from 'vitest';
import { readRawGguf, writeRawGguf } from '../../native/diffusion-gemma/support/raw-gguf.ts';
import { scratchFolder } from '../../native/diffusion-gemma/support/variants.ts';
import { gap, openInProcess, text, type Extras } from '../../support/denoiser.ts';
import { GOLDEN_MODEL } from '../../support/diffusion-gemma.ts';
import { randomDiffusionModel, TELLER_MODEL } from '../../support/diffusion-models.ts';
import { EXACT } from '../../support/engine.ts';
import { realMaskedLm } from '../../support/real-model.ts';

const OPTIONS = { ...EXACT, contextLength: 256 };
const HOT = { length: 24, steps: 4, temperature: 2, seed: 1 };

async function suppressing(path: string, tokens: number[]) {
  const file = await readRawGguf(path);
  file.metadata['tokenizer.ggml.suppress_tokens'] = {
    type: GGUFValueType.ARRAY,
    subType: GGUFValueType.INT32,
    value: tokens,
  };
  const copy = `${scratchFolder()}/suppressing.gguf`;
  writeRawGguf(copy, file);
  return copy;
}

/** Every token that any step drew or showed as a guess. */
async function proposed(path: string, sampler: 'cpu' | 'reference', extras: Extras = {}, settings = {}) {
  const { ask } = await openInProcess(path, { ...OPTIONS, sampler });
  const { steps } = await ask('Hello', { ...HOT, ...settings }, extras);
  return new Set(steps.flatMap(({ reduction }) => [...reduction.argmax, ...reduction.drawn]));
}

test.for([
  ['llada', {}],
  ['llada', { guidance: 1 }],
  ['dream', { prefix_cache: true }],
  ['block-qwen2', {}],
  ['gemma', {}],
] as const)(
  '%s with %j never writes or guesses a token that its file suppresses',
  async ([kind, settings]) => {
    const path = kind === 'gemma' ? GOLDEN_MODEL : await randomDiffusionModel(kind);
    const favourites = await proposed(path, 'cpu', {}, settings);
    const changed = await suppressing(path, [...favourites].slice(0, 40));
    for (const sampler of ['cpu', 'reference'] as const) {
      const now = await proposed(changed, sampler, {}, settings);
      expect([...favourites].slice(0, 40).filter((token) => now.has(token))).toEqual([]);
    }
  },
);

test('BERT does not write a token that logit_bias bans, as a generation_config.json makes it', async () => {
  const { ask } = await openInProcess((await realMaskedLm()).path, { gpuLayers: 0, threads: 1 });
  const segments = [text('Paris is the '), gap(1), text(' of France.')];
  const { tokens } = await ask([], {}, { segments });
  for (const bias of ['-inf', -100] as const) {
    const reply = await ask([], {}, { segments, chat: { logit_bias: { [String(tokens[0])]: bias } } });
    expect(reply.text).toMatch(/^Paris is the (?!capital)\w+ of France\.$/);
    expect(reply.kinds).not.toContain('canvas.chat-settings.unused');
  }
});

test('ignore_eos fills the length, and a bias that bans nothing is named', async () => {
  const { ask } = await openInProcess(TELLER_MODEL, { gpuLayers: 0, threads: 1 });
  expect((await ask('sort 5 3', { length: 12 })).finishReason).toBe('stop');
  const reply = await ask('sort 5 3', { length: 12 }, { chat: { ignore_eos: true, logit_bias: { 5: 2 } } });
  expect(reply).toMatchObject({ finishReason: 'length', tokens: { length: 12 } });
  expect(reply.dispatch.find(({ kind }) => kind === 'canvas.chat-settings.unused')?.message).toMatch(
    /: logit_bias\.$/,
  );
  await expect(ask('Hi', {}, { chat: { logit_bias: { 999999: '-inf' } } })).rejects.toThrow(
    /names the token 999999/,
  );
});
