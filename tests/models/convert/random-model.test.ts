import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { randomModel } from '../../support/random-model.ts';
import { load } from './support/llama.ts';

const FILLER = Array.from({ length: 30 }, (_, line) => `line ${line * 37} ok, `).join('');

async function greedy(path: string, prompt: string) {
  const model = await load(path);
  const context = await model.createContext({ contextSize: 1024 });
  const tokens = [];
  for await (const token of context.getSequence().evaluate(model.tokenize(prompt))) {
    if (tokens.push(token) === 64) break;
  }
  return String.fromCharCode(...tokens);
}

test.each(['llama', 'gemma3', 'lfm2', 'mamba'] as const)(
  '%s writes varied text that depends on distant context',
  async (architecture) => {
    const path = await randomModel(architecture);
    const text = await greedy(path, `Apples. ${FILLER}`);
    expect(text).toMatch(/^[ -~]{64}$/);
    expect(new Set(text).size).toBeGreaterThan(12);
    expect(await greedy(path, `Oranges ${FILLER}`)).not.toBe(text);
  },
);

test('a split model writes what the whole one does', async () => {
  const path = await randomModel('llama', { parts: 2 });
  expect(basename(path)).toBe('m-00001-of-00002.gguf');
  expect(await greedy(path, FILLER)).toBe(await greedy(await randomModel('llama'), FILLER));
});
