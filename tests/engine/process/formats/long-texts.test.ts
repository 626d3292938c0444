import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { resolveSettings } from '../../../../contract/settings.ts';
import { tokenizeInPieces } from '../../../../main/engine/process/formats/long-text.ts';
import { loadAddon } from '../../../../main/engine/process/addon/addon.ts';
import { ROOT } from '../../../../main/support/installation.ts';
import { cpuLibrary } from '../../../support/denoiser.ts';
import { startEngine, user } from '../../../support/engine.ts';
import { llamaFixtures } from '../../../support/llama-source.ts';
import { randomModel } from '../../../support/random-model.ts';

await cpuLibrary();

const RUNS = ['a', 'A', '1', ' ', '\n/', '=', 'a1', '語', '😀', 'e\u0301'];

test.each(['gpt-4o', 'tekken', 'deepseek-v3', 'viking'])(
  'the %s pre-tokeniser counts 40,000 of any character without a space',
  async (pre) => {
    const { engine, model } = startEngine(
      await randomModel('llama', { metadata: { 'tokenizer.ggml.pre': pre } }),
    );
    const count = (text) =>
      engine.countTokens(model, { messages: [user(text)], settings: resolveSettings({}) });
    const frame = await count('');
    for (const text of RUNS.map((run) => run.repeat(40_000 / run.length)))
      expect(await count(text)).toBe(frame + Buffer.byteLength(text));
  },
);

test.each(['llama-spm', 'llama-bpe', 'qwen35', 'gemma-4', 'bert-bge'])(
  'with the %s vocabulary, a long text has the same tokens in pieces as whole',
  (name) => {
    const tokenizer = new (loadAddon().Tokenizer)(join(llamaFixtures(), `ggml-vocab-${name}.gguf`));
    const tokenize = vi.fn((text) => tokenizer.tokenize(text));
    const licence = readFileSync(join(ROOT, 'LICENSE'), 'utf8');
    const rows = Array.from({ length: 1500 }, (_, id) => ({ id, name: `row${id}`, on: id % 3 === 0 }));
    for (const text of [
      licence.repeat(40),
      JSON.stringify(rows),
      '春眠不觉晓，处处闻啼鸟。\n'.repeat(3000),
    ]) {
      tokenize.mockClear();
      expect(tokenizeInPieces(text, tokenize)).toEqual(tokenizer.tokenize(text));
      expect(Math.max(...tokenize.mock.calls.map(([piece]) => piece.length))).toBeLessThan(text.length / 2);
    }
  },
);

test('tokenising stops soon after the limit', () => {
  const tokens = tokenizeInPieces(
    'word '.repeat(2_000_000),
    (text) => Int32Array.from(Buffer.from(text)),
    50_000,
  );
  expect(tokens.length).toBeGreaterThan(50_000);
  expect(tokens.length).toBeLessThan(70_000);
});
