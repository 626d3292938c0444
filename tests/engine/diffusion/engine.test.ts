import { describe, expect, test } from 'vitest';
import type { LoadOptions } from '../../../contract/load-options.ts';
import type { GenerationEvent } from '../../../main/inference/generation.ts';
import { typed } from '../../../main/models/convert/formats/gguf-writer.ts';
import { variant, withKey } from '../../native/diffusion-gemma/support/variants.ts';
import { canvasRequest, gap, replyOf, text } from '../../support/denoiser.ts';
import { SORTER_MODEL } from '../../support/diffusion-gemma.ts';
import { randomDiffusionModel, STORY, TELLER_MODEL } from '../../support/diffusion-models.ts';
import { startEngine } from '../../support/engine.ts';
import { randomModel } from '../../support/random-model.ts';
import { realMaskedLm } from '../../support/real-model.ts';

function start(path: string, options: LoadOptions = { gpuLayers: 0, threads: 1 }) {
  const { engine, model, ask: chat } = startEngine(path, options);
  async function ask(...request: Parameters<typeof canvasRequest>) {
    const events: GenerationEvent[] = [];
    for await (const event of engine.generate(model, canvasRequest(...request))) events.push(event);
    return replyOf(events);
  }
  return { ask, chat };
}

const DIGITS = ['5 3', '9 0 4', '5 3 9 1 7', '8 2 6 4 0 1', '7 1 8 3 9 0 2 6 5'];
const sorted = (digits: string) => digits.split(' ').sort().join(' ');

describe.for([
  { name: 'DiffusionGemma', path: SORTER_MODEL, cap: 48 },
  { name: 'LLaDA', path: TELLER_MODEL, cap: 64 },
])('a trained tiny $name', ({ path, cap }) => {
  test('sorts digits, stops early, and fills gaps around pinned text', async () => {
    const { ask, chat } = start(path);
    for (const digits of DIGITS) {
      const reply = await ask(`sort ${digits}`, { seed: 1 });
      expect(reply).toMatchObject({ text: sorted(digits), finishReason: 'stop' });
      expect(reply.cells.map((cell) => cell.text).join('')).toBe(reply.text);
      expect(reply.canvas?.settings.steps).toBe(cap);
      expect(reply.canvas?.steps).toBeLessThan(cap / 4);
    }
    expect((await chat('sort 4 2 8', { max_tokens: -1, seed: 1 })).text).toBe('2 4 8');

    const segments = [text('1 '), gap(2), text(' 7'), gap(4)];
    const filled = await ask('sort 5 3 9 1 7', { seed: 1 }, { segments });
    expect(filled).toMatchObject({ text: '1 3 5 7 9', finishReason: 'stop' });
    expect(filled.kinds).not.toContain('canvas.gap.empty');
    const needless = await ask('sort 5 3', { seed: 1 }, { segments: [text('3 5'), gap(3)] });
    expect(needless.kinds).toContain('canvas.gap.empty');
  });
});

test('DiffusionGemma says how it was conditioned, and that a canvas was shortened', async () => {
  const { ask } = start(await variant(withKey('diffusion.canvas_length', typed.uint32(256))));
  const kindsOf = async (length: number, temperature: number) => {
    const settings = { length, steps: 2, temperature, final_temperature: temperature, seed: 1 };
    const { kinds } = await ask('Hello', settings);
    return kinds.filter((kind) => /^canvas\.(conditioning|shortened)/.test(kind)).sort();
  };
  expect(await kindsOf(256, 10)).toEqual(['canvas.conditioning.dense']);
  expect(await kindsOf(10, 0.05)).toEqual(['canvas.conditioning.sparse', 'canvas.shortened']);
});

test('a trained LLaDA tells a story whose parts agree, in fewer steps than tokens', async () => {
  const { ask } = start(TELLER_MODEL);
  for (const prefix_cache of [false, true]) {
    const reply = await ask('Tell me a story about the owl', { prefix_cache });
    expect(reply.text).toMatch(STORY);
    expect(reply.text).toContain('owl');
    expect(reply.canvas?.steps).toBeLessThan(reply.tokens.length / 2);
  }
});

test('real BERT fills gaps, keeps the text around them as typed, and does not pretend to chat', async () => {
  const { ask } = start((await realMaskedLm()).path);
  const fill = (...segments: ReturnType<typeof text>[]) => ask([], {}, { segments });

  const capital = await fill(text('Paris is the '), gap(1), text(' of France.'));
  expect(capital.text).toBe('Paris is the capital of France.');
  expect(capital.cells.map((cell) => cell.text).join('|')).toBe('Paris| is| the |capital| of| France|.');
  expect(capital.kinds).toContain('canvas.masked-lm');

  const several = await fill(gap(1), text(' CAFÉ 😀 is open seven days a'), gap(2));
  expect(several.text).toMatch(/^\w+ CAFÉ 😀 is open seven days a week\.$/);

  const instructed = await ask(
    'Fill this in.',
    {},
    { segments: [text('Thank you very'), gap(1), text('!')] },
  );
  expect(instructed.text).toBe('Thank you very much!');
  expect(instructed.kinds).toContain('canvas.instruction.unused');

  await expect(ask('Hello')).rejects.toThrow(/never trained to write a reply/);
  await expect(fill(text('a '.repeat(510)), gap(1))).rejects.toThrow(
    /511 tokens .* 512 tokens\. Shorten the text/,
  );
});

test('a cancelled canvas keeps its finished blocks, and the engine goes on', async () => {
  const { chat } = start(await randomDiffusionModel('llada'));
  const canceller = new AbortController();
  const onEvent = (event: GenerationEvent) => {
    if (event.type === 'parts') canceller.abort();
  };
  const cut = await chat('Hello', { max_tokens: 960 }, { signal: canceller.signal, onEvent });
  expect(cut.finishReason).toBe('cancelled');
  expect(cut.text.length).toBeGreaterThan(0);
  expect(cut.text.length).toBeLessThan(960);
  expect(cut.text.length % 32).toBe(0);
  expect((await chat('Hello')).text).toHaveLength(16);
});

test('an autoregressive model names canvas settings, and refuses gaps', async () => {
  const { ask } = start(await randomModel('llama'));
  const reply = await ask('Hello', { steps: 4 }, { chat: { max_tokens: 2 } });
  expect(reply.dispatch.find(({ kind }) => kind === 'canvas.settings.unused')?.message).toMatch(/steps/);
  await expect(ask('Hello', {}, { segments: [gap(2)] })).rejects.toThrow(/has no canvas/);
});
