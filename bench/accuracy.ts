import { defaultThreads, openLibrary } from '../main/engine/process/load/library.ts';
import { divergences } from '../tests/native/kernels/accuracy/divergence.ts';
import { modelsMatching } from './serve/models.ts';
import type { Row, Suite } from './support/suite.ts';

export const FLAGS = ['model'];

/** The K-quants need rows of a multiple of 256 weights, which the smaller model mostly lacks. */
const DEFAULT_MODELS = ['smollm2-360m-*', 'smollm2-1.7b-q4_k_m'];
const PROMPT_STEP = 128;

export const suite: Suite = async ({ quick, model = DEFAULT_MODELS }) => {
  const { llama } = await openLibrary({ useGpu: false });
  const trial = { tokens: quick ? 128 : 512, steps: [PROMPT_STEP, 1], threads: defaultThreads(llama) };
  const rows: Row[] = [];
  for (const [name, make] of modelsMatching(model)) {
    for (const { step, ours, ggml, work } of await divergences(await make(), trial)) {
      rows.push({
        name: `${name}, KL divergence from F32, passes of ${step}`,
        unit: 'millinats',
        ours: 1000 * ours,
        peer: 1000 * ggml,
        peer_name: 'ggml',
        speedup: null,
        dispatch: `Gesso's ${work.ours.join(', ') || 'none'}`,
        note: `${(ours / ggml).toFixed(2)} of ggml's`,
      });
    }
  }
  await llama.dispose();
  return rows;
};
