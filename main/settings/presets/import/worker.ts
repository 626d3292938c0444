import { parentPort, workerData } from 'node:worker_threads';
import { readPreset } from './read-preset.ts';

const { fileName, bytes, folder } = workerData as { fileName: string; bytes: Uint8Array; folder?: string };
parentPort?.postMessage(readPreset(fileName, bytes, folder));
