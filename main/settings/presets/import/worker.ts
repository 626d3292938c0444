import { parentPort, workerData } from 'node:worker_threads';
import { readPreset } from './read-preset.ts';

const { fileName, bytes } = workerData as { fileName: string; bytes: Uint8Array };
parentPort?.postMessage(readPreset(fileName, bytes));
