import { existsSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../main/support/installation.ts';
import { seededBytes } from '../../tests/support/random-blocks.ts';
import type { Script } from './scripts.ts';

const CACHE = join(ROOT, '.cache', 'bench', 'qwen35-passages.json');
/** The random models have their control tokens here. */
const CONTROL_TOKENS = [256, 257, 258];

async function tokensOfGuide(): Promise<number[]> {
  if (!existsSync(CACHE)) {
    const { Vocabulary } = await import('../../main/engine/process/formats/vocabulary.ts');
    const { llamaFixtures } = await import('../../tests/support/llama-source.ts');
    const vocabulary = new Vocabulary(join(llamaFixtures(), 'ggml-vocab-qwen35.gguf'));
    const pages = globSync(join(ROOT, 'docs', 'guide', '*.md')).sort();
    const text = pages.map((page) => readFileSync(page, 'utf8').replaceAll(/[ -]{2,}/g, ' ')).join('\n');
    writeFileSync(CACHE, JSON.stringify([...vocabulary.tokenize(text)]));
  }
  return (JSON.parse(readFileSync(CACHE, 'utf8')) as number[]).filter(
    (token) => !CONTROL_TOKENS.includes(token),
  );
}

/**
 * Passages of the guide in Qwen3.5's real tokens, so that a head misses as many as it would by scoring only the
 * commonest. Each is shuffled, which leaves nothing to draft by looking back.
 */
export async function englishPassages(
  count: number,
  promptTokens: number,
  replyTokens: number,
): Promise<Script[]> {
  const tokens = await tokensOfGuide();
  const length = promptTokens + replyTokens;
  if (count * length > tokens.length) throw new Error('The guide is too short for so many rounds.');
  return Array.from({ length: count }, (_, index) => {
    const keys = new Uint32Array(Uint8Array.from(seededBytes(String(index), 4 * length)).buffer);
    const shuffled = tokens
      .slice(index * length, (index + 1) * length)
      .map((token, place) => ({ token, key: keys[place] ?? 0 }))
      .sort((first, second) => first.key - second.key)
      .map(({ token }) => token);
    return { prompt: shuffled.slice(0, promptTokens), reply: shuffled.slice(promptTokens) };
  });
}
