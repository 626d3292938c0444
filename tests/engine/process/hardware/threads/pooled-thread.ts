// A thread can open only one pool, so each is tried on a worker of its own.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';
import { loadAddon } from '../../../../../main/engine/process/addon/addon.ts';
import type { PoolOptions } from '../../../../../main/engine/process/addon/llama.ts';

export interface Observed {
  tokens: number[];
  entropy: number[];
  /** How often the pool's other thread went back to sleep, which Linux alone tells. */
  wakes: { forward: number; reduce: number };
}

const ROWS = 16;
const ROUNDS = 10;
const { path, maskToken, pool } = workerData as { path: string; maskToken: number; pool?: PoolOptions };
const addon = loadAddon();

const threadIds = () => (process.platform === 'linux' ? readdirSync('/proc/self/task') : []);
const earlier = threadIds();
if (pool) addon.openThreadPool(pool);
const poolThread = threadIds().find((id) => !earlier.includes(id));

async function wakesDuring(work: () => void) {
  const status = () => (poolThread ? readFileSync(`/proc/self/task/${poolThread}/status`, 'utf8') : '');
  const sleeps = () => Number(/^voluntary_ctxt_switches:\s*(\d+)/m.exec(status())?.[1] ?? 0);
  const before = sleeps();
  for (let round = 0; round < ROUNDS; round++) {
    work();
    while (/^State:\s*R/m.test(status())) await setTimeout(2);
  }
  return sleeps() - before;
}

const options = { length: 64, batchSize: 64, sequences: 1, outputsPerSequence: ROWS, threads: 2 };
const context = new addon.MaskedContext(addon.loadModel(path, { gpuLayers: 0 }), options, maskToken);
const rows = Int32Array.from({ length: ROWS }, (_, index) => index);
const uniforms = Float64Array.from(rows, (index) => index / ROWS);
const forward = () =>
  context.forward(
    0,
    rows.map((index) => 65 + index),
    rows,
  );
const reduce = () => context.reduce({ temperature: 1, uniforms, backend: 'cpu' });

forward();
const { drawn, entropy } = reduce();
const counts = pool && !pool.spin;
const wakes = {
  forward: counts ? await wakesDuring(forward) : 0,
  reduce: counts ? await wakesDuring(reduce) : 0,
};
parentPort?.postMessage({ tokens: [...drawn], entropy: [...entropy], wakes } satisfies Observed);
