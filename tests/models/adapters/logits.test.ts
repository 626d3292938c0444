// The fixtures are those of fixtures/make.py: PEFT's own adapters, and the logits of its merged models.
import { globSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { readPieces, readSafetensors } from '../../../main/models/convert/formats/safetensors.ts';
import { present } from '../convert/support/present.ts';
import { FIXTURES, logProbabilities } from './support.ts';

const PROMPT = [3, 41, 17, 8, 41, 60, 22, 5];
const TOKENS = 64;
/** ggml looks GELU up in a table of 16-bit floats. All else is computed in 32 bits. */
const toleranceFor = (architecture: string) => (architecture.startsWith('gemma') ? 0.02 : 0.0002);

/** The largest difference from PEFT's log-probability, over every token at every position. */
async function errorOf(architecture: string, golden: string, scales: Record<string, number>) {
  const folder = join(FIXTURES, architecture);
  const stored = present(readSafetensors(join(folder, 'logits.safetensors')).get(golden));
  const [bytes] = readPieces(stored, stored.byteLength);
  const adapters = Object.entries(scales).map(([name, scale]) => ({ path: join(folder, name), scale }));
  const rows = await logProbabilities(join(folder, 'base.gguf'), adapters, PROMPT, TOKENS);
  const errors = rows.flatMap((ours, position) => {
    const logits = [...new Float32Array(bytes.buffer, 4 * position * TOKENS, TOKENS)];
    const total = Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit), 0));
    return logits.map((logit, token) => Math.abs(logit - total - present(ours.get(token))));
  });
  expect(errors).toHaveLength(PROMPT.length * TOKENS);
  return Math.max(...errors);
}

test.each(globSync('*/base.gguf', { cwd: FIXTURES }).map(dirname))(
  'on %s, an adapter on every linear layer gives the logits of the merged model, and the base does not',
  async (architecture) => {
    expect(await errorOf(architecture, 'base', {})).toBeLessThan(toleranceFor(architecture));
    expect(await errorOf(architecture, 'plain', { plain: 1 })).toBeLessThan(toleranceFor(architecture));
    expect(await errorOf(architecture, 'plain', {})).toBeGreaterThan(0.5);
  },
);

test('so does one in BF16 with rsLoRA, patterns of rank and alpha, embeddings and an output head', async () => {
  expect(await errorOf('llama', 'patterned', { patterned: 1 })).toBeLessThan(toleranceFor('llama'));
});

test('two adapters add up, each at its own scale', async () => {
  expect(await errorOf('llama', 'both', { plain: 0.5, patterned: -0.75 })).toBeLessThan(
    toleranceFor('llama'),
  );
  expect(await errorOf('llama', 'both', { plain: 1, patterned: -0.75 })).toBeGreaterThan(0.5);
  expect(await errorOf('llama', 'plain', { plain: 1, patterned: 0 })).toBeLessThan(toleranceFor('llama'));
});
