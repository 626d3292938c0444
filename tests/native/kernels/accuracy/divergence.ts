import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadAddon } from '../../../../main/engine/process/addon/addon.ts';
import type { Sides, Work } from '../../../../main/engine/process/addon/cpu-kernels.ts';
import { quantize } from '../../../support/quantized-model.ts';
import { loadAccuracyAddon, type AccuracyAddon } from './addon.ts';

export interface Trial {
  /** How many of the text's tokens to read, at most. */
  tokens: number;
  /** The sizes of pass to read them in. */
  steps: number[];
  threads: number;
}

/** The mean over the tokens of the KL divergence from the F32 run, in nats. */
export interface Divergence extends Sides {
  step: number;
  /** The kinds of work that our kernels did in each arm. */
  work: Record<keyof Sides, Work[]>;
}

/** Compares both sets of kernels with a run in which the same weights, and all else, are 32-bit floats. */
export async function divergences(path: string, { tokens: most, steps, threads }: Trial) {
  const addon = await loadAccuracyAddon();
  const text = readFileSync(join(import.meta.dirname, 'text.txt'), 'utf8');
  const tokens = new (loadAddon().Tokenizer)(path).tokenize(text).slice(0, most);
  const load = (file: string, work: Work[]) => {
    addon.useKernels({ work, threads });
    return addon.loadModel(file, { gpuLayers: 0 });
  };

  // The system's temporary folder may be in memory, and the file is large.
  const folder = mkdtempSync(join(dirname(path), 'f32-'));
  let exact: Float32Array;
  try {
    const file = join(folder, 'model.gguf');
    await quantize(path, file, 'F32');
    exact = addon.logitsOf(load(file, []), tokens, { step: tokens.length, threads, precise: true });
  } finally {
    rmSync(folder, { recursive: true });
  }

  const arm = (work: Work[]) => {
    const model = load(path, work);
    const means = steps.map((step) =>
      meanDivergence(exact, addon.logitsOf(model, tokens, { step, threads, precise: false }), tokens.length),
    );
    return { means, work: workOfOurs(addon) };
  };
  const [ours, ggml] = [arm(Object.keys(addon.offeredKernels())), arm([])];
  return steps.map((step, index): Divergence => ({
    step,
    ours: ours.means[index] ?? NaN,
    ggml: ggml.means[index] ?? NaN,
    work: { ours: ours.work, ggml: ggml.work },
  }));
}

function workOfOurs(addon: AccuracyAddon) {
  return Object.entries(addon.kernelCounts()).flatMap(([work, { ours }]) => (ours > 0 ? [work] : []));
}

export function meanDivergence(exact: Float32Array, other: Float32Array, rows: number) {
  const size = exact.length / rows;
  let total = 0;
  for (let start = 0; start < exact.length; start += size) {
    // No model's logit comes near 709, where a double's exponential overflows.
    let [exactMass, otherMass, gap] = [0, 0, 0];
    for (let at = start; at < start + size; at++) {
      const mine = exact[at] ?? NaN;
      const theirs = other[at] ?? NaN;
      const weight = Math.exp(mine);
      exactMass += weight;
      otherMass += Math.exp(theirs);
      gap += weight * (mine - theirs);
    }
    total += gap / exactMass + Math.log(otherMass / exactMass);
  }
  return total / rows;
}
