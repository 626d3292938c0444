import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BannedPhrases } from '../../main/engine/process/decode/rules/banned-phrases.ts';
import { ThinkingBudget } from '../../main/engine/process/decode/rules/thinking-budget.ts';
import { startEngine } from '../support/engine.ts';
import { randomModel } from '../support/random-model.ts';
import { realModel } from '../support/real-model.ts';
import { bytes, onlyLetters, openModel, startBatcher } from './support/batcher.ts';

describe('the search for banned phrases', () => {
  const search = (phrases: string[], pieces: (string | number[])[]) => {
    const banned = new BannedPhrases(phrases);
    return pieces.map((piece) => [banned.push(Buffer.from(piece)), banned.clear]);
  };

  test('holds back from the token where one may begin, and lets go when it does not', () => {
    expect(search(['a shiver'], ['It sent', ' A', ' shi', 'p'])).toEqual([
      [undefined, 1],
      [undefined, 1],
      [undefined, 1],
      [undefined, 4],
    ]);
  });

  test('folds case beyond ASCII', () => {
    expect(search(['οδος'], ['ΟΔ', 'ΟΣ'])[1]?.[0]).toBe(0);
    expect(search(['STRASSE'], ['die', ' Straße'])[1]?.[0]).toBe(1);
  });

  test('finds the first phrase and its first token, wherever the bytes are cut', async () => {
    const text = (maxLength: number) =>
      fc.string({ unit: fc.constantFrom('a', 'A', 'é', 'É', '😀'), minLength: 1, maxLength });
    await fc.assert(
      fc.property(
        text(3),
        text(10),
        fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 1 }),
        (phrase, reply, sizes) => {
          const banned = new BannedPhrases([phrase]);
          const at = reply.toLowerCase().indexOf(phrase.toLowerCase());
          const first = at < 0 ? -1 : Buffer.byteLength(reply.slice(0, at));
          const all = Buffer.from(reply);
          let [found, expected]: (number | undefined)[] = [];
          for (let start = 0, index = 0; start < all.length && found === undefined; index++) {
            const end = start + sizes[index % sizes.length];
            if (first >= start && first < end) expected = index;
            found = banned.push(all.subarray(start, end));
            if (found === undefined) expect(banned.clear).toBeLessThanOrEqual(expected ?? Infinity);
            start = end;
          }
          expect(found).toBe(expected);
        },
      ),
      { seed: 3, numRuns: 500 },
    );
  });
});

describe.each(['llama', 'gemma3', 'lfm2'] as const)('banned phrases on %s', async (architecture) => {
  const model = await openModel(architecture);
  const prompt = 'Say something. '.repeat(10);
  const banning = (...phrases: string[]) => ({ phrases, markers: [] });

  test('change nothing before the phrase, and the reply goes on as though it had begun otherwise', () => {
    const { ask } = startBatcher(model);
    const settings = { temperature: 0, max_tokens: 90 };
    const free = ask({ prompt, settings }).text;
    const phrase = free.slice(60, 66);
    const at = free.toLowerCase().indexOf(phrase.toLowerCase());
    const { text, counts } = ask({ prompt, settings, bans: banning(phrase) });
    expect(text.slice(0, at)).toBe(free.slice(0, at));
    expect(text.toLowerCase()).not.toContain(phrase.toLowerCase());
    expect(counts['reply.backtracked']).toBeGreaterThan(0);
    const after = startBatcher(model).ask({
      prompt: prompt + text.slice(0, at + 1),
      settings: { ...settings, max_tokens: 4 },
    });
    expect(text.slice(at + 1, at + 5)).toBe(after.text);
  });

  test('never have the prompt read again', () => {
    const { ask, passes } = startBatcher(model);
    const { text } = ask({
      prompt,
      settings: { ...onlyLetters('abc'), max_tokens: 80 },
      bans: banning('ab', 'ca', 'bbb'),
    });
    expect(text).toHaveLength(80);
    expect(text).not.toMatch(/ab|ca|bbb/);
    expect(passes.flat().filter(({ position }) => position === 0)).toHaveLength(1);
  });

  test('are avoided at their last token, where avoiding their first leaves no way on', () => {
    const settings = { ...onlyLetters('ab'), max_tokens: 30 };
    const { text } = startBatcher(model).ask({ prompt, settings, bans: banning('aa', 'bb') });
    expect(['ab'.repeat(15), 'ba'.repeat(15)]).toContain(text);
  });

  test('that leave no token are a clear error', () => {
    const { end, text } = startBatcher(model).ask({
      prompt,
      settings: onlyLetters('ab'),
      bans: banning('a', 'b'),
    });
    expect(text).toBe('');
    expect(end).toEqual({
      type: 'error',
      message: expect.stringMatching(/cannot go on without a banned phrase/),
    });
  });
});

describe('the thinking budget', () => {
  const limit = { open: '<think>', close: '</think>', closeTokens: [1, 2], opened: false };
  const owedAfterEach = (budget: number, pieces: (string | number[])[], tokens: number[] = []) => {
    const counter = new ThinkingBudget({ ...limit, budget });
    return pieces.map((piece, index) => {
      counter.push(tokens[index] ?? 9, Buffer.from(piece));
      return counter.owed.join();
    });
  };

  test.each([
    ['counts from the marker, however it is split', 2, ['\n<th', 'ink>', 'a', 'b'], ['', '', '', '1,2']],
    ['at 0 closes the reasoning as it opens', 0, ['<think>'], ['1,2']],
    ['leaves reasoning that ends in time', 3, ['<think>', 'a</th', 'ink>', 'b', 'c'], ['', '', '', '', '']],
    ['leaves an answer that mentions the marker', 0, ['Use ', '<think>', 'a'], ['', '', '']],
    ['lets a character be finished', 1, ['<think>', [0xf0, 0x9f], [0x98], [0x80]], ['', '', '', '1,2']],
  ])('%s', (_, budget, pieces, expected) => {
    expect(owedAfterEach(budget, pieces)).toEqual(expected);
  });

  test('finishes a closing marker that the model has begun', () => {
    expect(owedAfterEach(2, ['<think>', 'a', '</'], [9, 9, 1])).toEqual(['', '', '2']);
  });

  test('has the model read the marker, and answer from there', async () => {
    const { ask } = startBatcher(await openModel('llama'));
    const thinking = { ...limit, budget: 5, closeTokens: [...bytes('</think>')], opened: true };
    const { text } = ask({ prompt: 'Hi<think>', settings: { max_tokens: 20 }, thinking });
    expect(text.slice(5, 13)).toBe('</think>');
    expect(text.slice(13)).toBe(
      ask({ prompt: `Hi<think>${text.slice(0, 13)}`, settings: { max_tokens: 7 } }).text,
    );
  });

  test('splits a reply through the engine', async () => {
    const chatTemplate = "{{ messages[-1].content }}{% if add_generation_prompt %}{{ '<think>' }}{% endif %}";
    const { ask } = startEngine(await randomModel('llama', { chatTemplate }));
    const reply = await ask('Hi', { ...onlyLetters('abc'), thinking_budget: 6, max_tokens: 20 });
    expect([reply.reasoning, reply.text]).toEqual([
      expect.stringMatching(/^[abc]{6}$/),
      expect.stringMatching(/^[abc]{6}$/),
    ]);
    expect(reply.kinds).toContain('reply.thinking-budget');
    expect(reply.kinds).not.toContain('reply.thinking-budget.unused');
  });

  test('is reported as unused by a model that does not reason', async () => {
    const { ask } = startEngine(await randomModel('llama', { chatTemplate: '{{ messages[-1].content }}' }));
    const reply = await ask('Hi', { thinking_budget: 6, max_tokens: 2 });
    expect(reply.kinds).toContain('reply.thinking-budget.unused');
  });
});

test('the real model finds other words for a banned phrase, and never streams it', async () => {
  const { ask } = startEngine((await realModel()).path, { contextLength: 512 });
  const question = 'What is the capital of France?';
  expect((await ask(question, { max_tokens: 10 })).text).toMatch(/capital of France is Paris/);
  const { text, deltas } = await ask(question, { max_tokens: 12, banned_phrases: ['Capital of france'] });
  expect(text).toMatch(/\w+ \w+/);
  expect(text).not.toMatch(/capital of france/i);
  expect(deltas.map((delta) => delta.text).join('')).toBe(text);
});
