import { Worker } from 'node:worker_threads';
import { entryPoint } from '../../../support/installation.ts';

let thread: Worker | undefined;

/** The process's one decode thread. It can start before the model is known, since its first message is its setup. */
export function decodeThread(): Worker {
  return (thread ??= new Worker(entryPoint('engine/process/decode/thread'), { name: 'decode' }));
}
