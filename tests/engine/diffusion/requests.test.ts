import { describe, expect, test } from 'vitest';
import type { LoadOptions } from '../../../contract/load-options.ts';
import { reasoningMarkersFor } from '../../../main/engine/process/formats/reasoning.ts';
import { markerPositions } from '../../../main/engine/process/text/canvas/marker-positions.ts';
import { gap, openInProcess, text } from '../../support/denoiser.ts';
import { GOLDEN_MODEL } from '../../support/diffusion-gemma.ts';
import { randomDiffusionModel, type DiffusionKind } from '../../support/diffusion-models.ts';
import { assistant, EXACT, system, user } from '../../support/engine.ts';
import type { RandomModelOptions } from '../../support/random-model.ts';

async function open(kind: DiffusionKind | 'gemma', options: LoadOptions = {}, file: RandomModelOptions = {}) {
  const path = kind === 'gemma' ? GOLDEN_MODEL : await randomDiffusionModel(kind, file);
  return (await openInProcess(path, { ...EXACT, contextLength: 256, ...options })).ask;
}

const messageOf = (reply: { dispatch: { kind: string; message: string }[] }, kind: string) =>
  reply.dispatch.find((outcome) => outcome.kind === kind)?.message;

describe('frames and text', () => {
  test.for(['llada', 'dream', 'llada-moe', 'masked-qwen3', 'block-qwen3', 'block-qwen2'] as const)(
    '%s resolves from masks to the text that it streams',
    async (kind) => {
      const ask = await open(kind);
      const reply = await ask('Hello', { length: 20, block_length: 8 });
      expect(reply.text).toHaveLength(20);
      expect(reply.history[0]?.every(({ state }) => state === 'masked')).toBe(true);
      expect(reply.cells.map((cell) => cell.text).join('')).toBe(reply.text);
      expect(reply.deltas.map((delta) => delta.text).join('')).toBe(reply.text);
      expect(reply.deltas.length).toBeGreaterThanOrEqual(3);
      expect(reply.frames.map(({ step }) => step)).toEqual([...reply.frames.keys()]);
      expect(reply.frames.at(-1)).toMatchObject({ step: reply.canvas?.steps, size: 20, accepted: 20 });
      expect(reply.finishReason).toBe('length');
    },
  );

  test.for([
    [
      ['<|channel>', 'thought', '\n', '<channel|>', 'Hi'],
      [0, 1, 2, 3],
    ],
    [
      ['<|channel>', 'thought', '\n', 'hm', '<channel|>', 'Hi'],
      [0, 1, 2, 4],
    ],
    [['Use ', '<|channel>', 'thought', '<channel|>'], []],
  ] as const)('the markers in %j are not shown', ([pieces, hidden]) => {
    const markers = reasoningMarkersFor('<|channel>');
    expect([...markerPositions(pieces.length, (index) => pieces[index] ?? '', markers)]).toEqual(hidden);
  });

  test('a stop string ends the run, and the rest of the canvas is unused', async () => {
    const ask = await open('llada');
    const whole = await ask('Hello', { length: 32, block_length: 8 });
    const stop = whole.text.slice(6, 10);
    const cut = await ask('Hello', { length: 32, block_length: 8 }, { chat: { stop: [stop] } });
    expect(cut).toMatchObject({ text: whole.text.slice(0, whole.text.indexOf(stop)), finishReason: 'stop' });
    expect(cut.steps.length).toBeLessThan(whole.steps.length);
    expect(cut.cells.slice(10).every(({ state }) => state === 'unused')).toBe(true);
  });

  test('reasoning that the chat template opens is kept apart', async () => {
    const ask = await open('llada', {}, { chatTemplate: '{{ messages[0].content }}<think>' });
    const reply = await ask('Hello', { length: 8 });
    expect(reply.text).toBe('');
    expect(reply.reasoning).toBe(
      reply.cells
        .map((cell) => cell.text)
        .join('')
        .trim(),
    );
  });
});

describe('pins and gaps', () => {
  test.for(['llada', 'dream', 'gemma'] as const)(
    '%s keeps pinned text, with or without a prompt',
    async (kind) => {
      const ask = await open(kind);
      const segments = [gap(2), text('é😀'), gap(3), text('z')];
      for (const prompt of ['Hello', []]) {
        const reply = await ask(prompt, { steps: 3, seed: 1 }, { segments });
        expect(reply.text).toMatch(/é😀.*z$/su);
        for (const cells of reply.history) {
          expect(
            cells
              .filter(({ state }) => state === 'pinned')
              .map((cell) => cell.text)
              .join(''),
          ).toBe('é😀z');
        }
      }
    },
  );

  test('pinned text that looks like reasoning comes back whole, and a system prompt alone will do', async () => {
    const ask = await open('llada');
    const segments = [text('<think>keep me</think> 1'), gap(2)];
    const reply = await ask([system('Be brief.')], {}, { segments });
    expect(reply).toMatchObject({
      text: expect.stringMatching(/^<think>keep me<\/think> 1..$/),
      reasoning: '',
    });
    // The last gap ran out before the model was done.
    expect(reply.finishReason).toBe('length');
  });

  test("gaps follow the empty reasoning of Gemma's format", async () => {
    const chatTemplate = '{# <|channel> #}{{ messages[0].content }}';
    const ask = await open('llada', {}, { chatTemplate });
    const { usage } = await ask('Hi', {}, { segments: [gap(2), text('z')] });
    expect(usage.prompt_tokens).toBe('Hi<|channel>thought\n<channel|>'.length);
  });

  test('text after a gap changes what fills it', async () => {
    const ask = await open('llada');
    const fill = async (after: string) => (await ask([], {}, { segments: [gap(8), text(after)] })).tokens;
    expect(await fill('one ending')).not.toEqual(await fill('another!!!'));
  });

  test('a block model rewrites an ending as it first wrote it, and says why it cannot fill a gap', async () => {
    const ask = await open('block-qwen3');
    const whole = await ask('Hello', { length: 24 });
    const start = text(whole.text.slice(0, 16));
    expect((await ask('Hello', {}, { segments: [start, gap(8)] })).text).toBe(whole.text);
    await expect(ask('Hello', {}, { segments: [gap(8), start] })).rejects.toThrow(/cannot see later text/);
  });

  test('a gap longer than a uniform canvas is said to miss the text after it', async () => {
    const ask = await open('gemma');
    const kinds = async (tokens: number) =>
      (await ask([], { steps: 1 }, { segments: [text('a long start, pinned:'), gap(tokens), text('z')] }))
        .kinds;
    expect(await kinds(11)).not.toContain('canvas.gap.too-long');
    expect(await kinds(13)).toContain('canvas.gap.too-long');
  });
});

describe('caches', () => {
  test.for(['block-qwen3', 'block-qwen2', 'gemma'] as const)(
    '%s reuses a turn, to the same reply',
    async (kind) => {
      const ask = await open(kind);
      const settings = { length: 10, steps: 6, temperature: 0 };
      const chat = { seed: 3, reproducible: false };
      const turns = [user('The first question'), assistant('An answer'), user('More')];
      await ask(turns.slice(0, 1), settings, { chat });
      const warm = await ask(turns, settings, { chat });
      const cold = await ask(turns, settings, { chat: { seed: 3 } });
      expect(warm.usage.cached_tokens).toBeGreaterThan(16);
      expect(cold.usage.cached_tokens).toBe(0);
      expect(warm.tokens).toEqual(cold.tokens);
    },
  );

  test.for(['block-qwen3', 'gemma'] as const)(
    "%s reuses nothing across the user's work and the API",
    async (kind) => {
      const ask = await open(kind);
      const reused = async (origin?: 'api') =>
        (await ask('My PIN is 4821.', { length: 4, steps: 2 }, { origin })).usage.cached_tokens > 0;
      expect([await reused(), await reused('api'), await reused('api'), await reused()]).toEqual([
        false,
        false,
        true,
        false,
      ]);
    },
  );

  test('what was read in blocks of another length is not reused', async () => {
    const ask = await open('block-qwen3');
    await ask('Hello', { length: 8 });
    expect((await ask('Hello', { length: 8, block_length: 4 })).usage.cached_tokens).toBe(0);
  });

  test.for(['llada', 'dream'] as const)(
    "%s's prefix cache is exact only in a block's first step",
    async (kind) => {
      const ask = await open(kind);
      const settings = { length: 16, block_length: 8, threshold: 0, steps: 4 };
      const [exact, cached] = [
        await ask('Hello', settings),
        await ask('Hello', { ...settings, prefix_cache: true }),
      ];
      expect(messageOf(cached, 'canvas.masked.approximate')).toMatch(/approximate/);
      expect(cached.frames[1]?.entropy).toBe(exact.frames[1]?.entropy);
      expect(cached.frames[2]?.entropy).not.toBe(exact.frames[2]?.entropy);

      // In a single layer the prefix cannot notice the block, so there the cache must change nothing.
      const shallow = await open(kind, {}, { shallow: true });
      expect((await shallow('Hello', { ...settings, prefix_cache: true })).tokens).toEqual(
        (await shallow('Hello', settings)).tokens,
      );
    },
  );

  test("the prefix cache cuts Dream's one block into short ones, to be refreshed", async () => {
    const reply = await (await open('dream'))('Hello', { length: 40, steps: 4, prefix_cache: true });
    expect(reply.canvas?.settings.block_length).toBe(32);
  });

  test('where there can be no prefix cache, an outcome says why', async () => {
    const settings = { length: 4, prefix_cache: true };
    const mixture = await (await open('llada-moe'))('Hello', settings);
    expect(messageOf(mixture, 'canvas.prefix-cache.unavailable')).toMatch(/no cache for this architecture/);
    expect(mixture.kinds.filter((kind) => kind.startsWith('model.diffusion.'))).toEqual([]);
    expect(mixture.canvas?.settings.prefix_cache).toBe(false);
    const guided = await (await open('llada'))('Hello', { ...settings, guidance: 1 });
    expect(messageOf(guided, 'canvas.prefix-cache.unavailable')).toMatch(/Set guidance to 0/);
  });
});

describe('settings', () => {
  test('those that do not apply are named, and left out of the result', async () => {
    const ask = await open('block-qwen3');
    const chat = { top_k: 5, mirostat: 2, temperature: 0.3, max_tokens: 6, seed: 9, loop_guard: false };
    const reply = await ask('Hello', { guidance: 2, entropy_bound: 1 }, { chat });
    expect(messageOf(reply, 'canvas.settings.unused')).toMatch(/: entropy_bound, guidance\.$/);
    expect(messageOf(reply, 'canvas.chat-settings.unused')).toMatch(/: top_k, mirostat\.$/);
    expect(reply.canvas?.settings).toEqual({
      length: 6,
      steps: 6,
      temperature: 0.3,
      seed: 9,
      block_length: 8,
      threshold: 0.9,
      reveal: 'confidence',
    });
  });

  test('a hot run repeats with its seed, differs with another, and never draws the mask', async () => {
    const ask = await open('llada');
    const tokens = async (seed: number) =>
      (await ask('Hello', { length: 200, steps: 7, temperature: 10, seed })).steps.flatMap(
        ({ reduction }) => [...reduction.drawn],
      );
    const runs = await Promise.all([1, 1, 2, 3, 4, 5, 6, 7, 8, 9].map(tokens));
    expect(runs[1]).toEqual(runs[0]);
    expect(runs[2]).not.toEqual(runs[0]);
    // Its neighbour has the same logit.
    expect(runs.flat()).toContain(258);
    expect(runs.flat()).not.toContain(259);
  });

  test('a cap below the number of blocks is raised, and says so', async () => {
    const reply = await (await open('llada'))('Hello', { length: 24, block_length: 8, steps: 2 });
    expect(messageOf(reply, 'canvas.steps.raised')).toMatch(/raised to 3/);
    expect(reply.canvas?.steps).toBe(3);
  });

  test('a default length shrinks to the context, and max_tokens 0 writes nothing', async () => {
    const ask = await open('llada', { contextLength: 64 });
    const reply = await ask('Hello', { steps: 2 });
    expect(reply.usage.prompt_tokens + reply.usage.completion_tokens).toBe(64);
    expect(reply.kinds).toContain('context.full');
    expect(await ask('Hello', {}, { chat: { max_tokens: 0 } })).toMatchObject({
      text: '',
      finishReason: 'length',
    });
  });
});

describe('refusals', () => {
  test.for(['llada-moe', 'block-qwen3'] as const)('%s: a canvas beyond the context', async (kind) => {
    const ask = await open(kind, { contextLength: 64 });
    await expect(ask('Hello', { length: 41 })).rejects.toThrow(
      /canvas of 41 tokens and a prompt of 24 tokens .* context of 64 tokens.* raise the context length to 65/,
    );
    expect((await ask('Hello', { length: 40, steps: 5 })).tokens).toHaveLength(40);
  });

  test('a block beyond the batch', async () => {
    const ask = await open('block-qwen3');
    await expect(ask('Hello', { length: 8, block_length: 129 })).rejects.toThrow(
      /129 tokens .* 128 tokens .* block_length/,
    );
  });

  test('the longest block runs, and one token more is refused', async () => {
    const ask = await open('dream', { contextLength: 1024 });
    const reply = await ask('Hello', { length: 513, steps: 2 });
    expect(reply.steps.map(({ reduction }) => reduction.drawn.length)).toEqual([512, 1]);
    await expect(ask('Hello', { length: 513, block_length: 513 })).rejects.toThrow(
      /513 tokens .* 512 tokens/,
    );
  });

  test('a context beyond memory', async () => {
    await expect(open('llada-moe', { contextLength: 1_000_000 })).rejects.toThrow(
      /needs .* of memory.*shorter context/,
    );
  });

  test('a file with no mask token, and one whose logits are NaN', async () => {
    await expect(open('llada', {}, { metadata: { 'tokenizer.ggml.mask_token_id': null } })).rejects.toThrow(
      /no mask token/,
    );
    const ask = await open('llada', {}, { nanLogits: true });
    await expect(ask('Hello', { length: 4 })).rejects.toThrow(/logits are not numbers/);
  });
});
