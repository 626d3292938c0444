// The thread that takes a routine backup. It answers with what went wrong, or with null.
import { parentPort, workerData } from 'node:worker_threads';
import { backUpRoutinely, type BackupFailure } from './routine-backups.ts';
import { explain, faultOf } from './sqlite/failures.ts';

let failure: BackupFailure | null = null;
try {
  backUpRoutinely(workerData as string);
} catch (error) {
  failure = { damaged: faultOf(error) === 'damaged', explanation: explain(error) };
}
parentPort?.postMessage(failure);
