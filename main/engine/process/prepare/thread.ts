// A thread of the Preparer. Its first answer says that it is ready.
import { flushCompileCache } from 'node:module';
import { getPriority, setPriority } from 'node:os';
import { parentPort, workerData } from 'node:worker_threads';
import { answerOf, performerFor, type Order, type PreparerSetup } from './tasks.ts';

const NICENESS = 4;
const LOWEST_PRIORITY = 19;

const perform = performerFor(workerData as PreparerSetup);
flushCompileCache();

// At equal priority the system may give this thread a core, and leave two of llama.cpp's spinning threads to share
// another, which slows every reply many times over. Only on Linux does a thread have a priority of its own.
if (process.platform === 'linux') setPriority(Math.min(getPriority() + NICENESS, LOWEST_PRIORITY));

parentPort?.postMessage(answerOf(() => null));
parentPort?.on('message', (order: Order) => parentPort?.postMessage(answerOf(() => perform(order))));
