// A thread of the Preparer. Its first answer says that it is ready.
import { enableCompileCache, flushCompileCache } from 'node:module';
import { parentPort, workerData } from 'node:worker_threads';
import type { Order, PreparerSetup } from './tasks.ts';

enableCompileCache();
const { answerOf, performerFor } = await import('./tasks.ts');
const perform = performerFor(workerData as PreparerSetup);
flushCompileCache();

parentPort?.postMessage(answerOf(() => null));
parentPort?.on('message', (order: Order) => parentPort?.postMessage(answerOf(() => perform(order))));
