import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { openLibrary } from '../../../main/engine/process/load/library.ts';
import type { SamplerVocabulary } from '../../../main/sampler/types.ts';
import { buildNative } from '../../../scripts/native/build.ts';

const SOURCES = [
  'native/{platform,sampler}/**/*.cpp',
  'native/llama/*.cpp',
  'native/binding/sampler_*.cpp',
  'tests/native/peer/llama_chain.cpp',
];

/** Builds and loads an addon that holds our sampler beside the installed llama.cpp's. */
export async function loadPeerAddon(
  name: string,
  sources: string | string[],
  { useGpu = false } = {},
): Promise<unknown> {
  const path = await buildNative({ name, sources: [SOURCES, sources].flat(), product: 'addon' });
  const { folder } = await openLibrary({ useGpu });
  const libraries = readdirSync(folder).filter((file) =>
    /^(lib)?(llama|ggml|ggml-base)\.(.*\.)?(so|dylib|dll)$/.test(file),
  );
  const addon = createRequire(import.meta.url)(path) as { openPeer(paths: string[]): void };
  addon.openPeer(libraries.map((file) => join(folder, file)));
  return addon;
}

/** Tokens with no text. */
export function blankVocabulary(size: number, endTokens: number[] = []): SamplerVocabulary {
  return { size, endTokens, piece: () => new Uint8Array(), tokenize: () => new Int32Array() };
}

/** Seeded numbers in (0, 1), from a 32-bit linear congruence whose output is scrambled. */
export function seededRandom(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    return (((mixed ^ (mixed >>> 13)) >>> 0) + 0.5) / 2 ** 32;
  };
}

export function normal(random: () => number): number {
  return Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
}
