import { expect, test } from 'vitest';
import { loadAddon } from '../../../../../main/engine/process/addon/addon.ts';
import { cpuLibrary } from '../../../../support/denoiser.ts';
import { randomModel } from '../../../../support/random-model.ts';

await cpuLibrary();
const addon = loadAddon();

/** The hidden states of passes in which sequences begin, branch, sit out, change cells and take tokens back. */
function hiddenStates(path: string, work: string[], rollback: number) {
  addon.useKernels({ work, threads: 1 });
  const context = new addon.Context(addon.loadModel(path, { gpuLayers: 0 }), {
    ...{ length: 256, batchSize: 64, sequences: 4, outputsPerSequence: 8, threads: 1 },
    ...{ rollback, flashAttention: false, preciseCache: true, states: { layers: [] } },
  });
  const lengths = new Map<number, number>();
  const states: number[] = [];
  const pass = (sequences: number[], count: number) => {
    const runs = sequences.map((sequence) => {
      const position = lengths.get(sequence) ?? 0;
      const tokens = Int32Array.from({ length: count }, (_, at) => 40 * sequence + position + at);
      lengths.set(sequence, position + count);
      return { sequence, position, tokens, outputs: count };
    });
    context.decode(runs);
    states.push(...context.states());
  };
  const takeBack = (sequence: number, count: number) => {
    const length = (lengths.get(sequence) ?? 0) - Math.min(count, rollback);
    expect(context.truncate(sequence, length)).toBe(true);
    lengths.set(sequence, length);
  };

  pass([0, 1], 7);
  context.share(0, 2);
  lengths.set(2, 7);
  pass([0, 2, 3], 4);
  takeBack(0, 3);
  takeBack(3, 1);
  pass([0, 1, 2, 3], 3);
  takeBack(1, 2);
  pass([0, 3], 1);
  pass([1, 2], 2);
  pass([0, 1, 2, 3], 1);
  return states;
}

test.for([0, 3])(
  "a hybrid with %i tokens of rollback computes what it does on ggml's delta net",
  async (rollback) => {
    const path = await randomModel('qwen35');
    const theirs = hiddenStates(path, [], rollback);
    const ours = hiddenStates(path, ['delta net'], rollback);
    expect(addon.kernelCounts()['delta net']).toMatchObject({ ggml: 0 });
    const gap = ours.reduce(
      (largest, value, at) => Math.max(largest, Math.abs(value - (theirs[at] ?? NaN))),
      0,
    );
    expect(ours).toHaveLength(theirs.length);
    expect(gap).toBeGreaterThan(0);
    expect(gap).toBeLessThan(1e-4);
  },
);
