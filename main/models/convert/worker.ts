import { parentPort, workerData } from 'node:worker_threads';
import { type Conversion, convert } from './convert.ts';

convert(workerData as Conversion, (completedBytes, totalBytes) => {
  parentPort?.postMessage([completedBytes, totalBytes]);
});
