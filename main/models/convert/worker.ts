import { parentPort, workerData } from 'node:worker_threads';
import { convert } from './convert.ts';
import type { Conversion } from './plan.ts';

convert(workerData as Conversion, (completedBytes, totalBytes) => {
  parentPort?.postMessage([completedBytes, totalBytes]);
});
