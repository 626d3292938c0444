// Times passes of a few rows on our kernels and on ggml's, in turn. Only a process's end frees its weights.
//
//   node bench/serve/pass-main.ts MODEL THREADS ROWS ROUNDS
import { loadAddon } from '../../main/engine/process/addon/addon.ts';
import type { Work } from '../../main/engine/process/addon/cpu-kernels.ts';
import { KernelReport } from '../../main/engine/process/hardware/kernels/report.ts';
import { openLibrary } from '../../main/engine/process/load/library.ts';
import { interleave } from '../support/interleave.ts';
import { freshTokens } from './texts.ts';

export interface PassTimes {
  ours: number[];
  ggml: number[];
  /** What the engine would say of our arm. */
  messages: string[];
}

const [path = '', ...numbers] = process.argv.slice(2);
const [threads = 1, rows = 1, rounds = 1] = numbers.map(Number);
const { llama } = await openLibrary({ useGpu: false });
const addon = loadAddon();
addon.openThreadPool({ threads, cpus: [], spin: true });

async function warmArm(work: Work[]): Promise<() => Promise<number>> {
  addon.useKernels({ work, threads });
  const limits = {
    length: rows * (rounds + 1),
    batchSize: 32,
    sequences: 1,
    outputsPerSequence: rows,
    threads,
  };
  const context = new addon.Context(addon.loadModel(path, { gpuLayers: 0 }), limits);
  let position = 0;
  const pass = (): Promise<number> => {
    const run = { sequence: 0, position, tokens: Int32Array.from(freshTokens(rows)), outputs: rows };
    position += rows;
    const started = performance.now();
    context.decode([run]);
    return Promise.resolve(performance.now() - started);
  };
  await pass();
  return pass;
}

const ours = await warmArm(Object.keys(addon.offeredKernels()));
const messages = new KernelReport({ causes: {}, outcomes: [] }).outcomes().map(({ message }) => message);
const times = await interleave(Object.entries({ ours, ggml: await warmArm([]) }), rounds);
console.log(JSON.stringify({ ...Object.fromEntries(times), messages }));
await llama.dispose();
