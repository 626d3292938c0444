import { createRequire } from 'node:module';
import { buildNative } from '../../scripts/native/build.ts';

export interface Profile {
  /** In milliseconds. */
  parts: Record<string, number>;
  /** How many of a block's experts some position chose, as the mean over the blocks. */
  expertsUsed: number;
}

export interface Probes {
  /** Comes before the model is loaded. `ggml` is that library's path. */
  watchBackends(ggml: string): void;
  /** Runs the graphs of one step in pieces. Waiting for each piece adds to the whole. */
  profile(width: number, vocabularySize: number, step: () => void): Profile;
  /** Bytes a millisecond. */
  cudaBandwidth(): number;
}

const SOURCES = ['bench/gemma/probes.cpp', 'native/platform/shared_library.cpp'];

export async function loadProbes(): Promise<Probes> {
  const path = await buildNative({ name: 'probes', sources: SOURCES, product: 'addon' });
  return createRequire(import.meta.url)(path) as Probes;
}
