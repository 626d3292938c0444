// Reads the PDF on stdin. The work is on a thread, so that this one can hold it to its limits, even as an orphan.
import { buffer } from 'node:stream/consumers';
import { Worker } from 'node:worker_threads';
import { entryPoint } from '../../../support/installation.ts';
import type { PdfLimits, PdfResult } from './protocol.ts';

const WATCH_MS = 50;

const limits = JSON.parse(process.argv[2] ?? '') as PdfLimits;
const workerData = { bytes: await buffer(process.stdin), limits };

const result = await new Promise<PdfResult>((resolve) => {
  // PDF.js prints its warnings, and stdout is for the result alone.
  new Worker(entryPoint('workspace/attachments/pdf/worker'), { workerData, stdout: true })
    .once('message', resolve)
    .once('error', () => resolve({ failure: 'broken' }));
  setTimeout(() => resolve({ failure: 'seconds' }), limits.seconds * 1000);
  setInterval(() => {
    if (process.memoryUsage.rss() > limits.memoryBytes) resolve({ failure: 'memoryBytes' });
  }, WATCH_MS);
});
process.stdout.write(JSON.stringify(result), () => process.exit());
