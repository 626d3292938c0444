// One way of running the threads. A thread can open only one pool, so each arm is a worker.
import { parentPort, workerData } from 'node:worker_threads';
import { loadAddon } from '../../main/engine/process/addon/addon.ts';
import type { PoolOptions } from '../../main/engine/process/addon/llama.ts';
import { bareForward } from '../decode/arms.ts';

export interface ArmSetup {
  path: string;
  threads: number;
  pool: PoolOptions | undefined;
}

const PROMPT = Int32Array.from({ length: 16 }, (_, index) => 100 + index);

const { path, threads, pool } = workerData as ArmSetup;
const addon = loadAddon();
if (pool) addon.openThreadPool(pool);
const options = { length: 2048, batchSize: 128, sequences: 1, outputsPerSequence: 1, threads };
const arm = bareForward(new addon.Context(addon.loadModel(path, { gpuLayers: 0 }), options), [PROMPT]);

parentPort?.on('message', (steps: number) => {
  const started = performance.now();
  for (let step = 0; step < steps; step++) arm.step();
  parentPort?.postMessage((performance.now() - started) / steps);
});
parentPort?.postMessage('ready');
