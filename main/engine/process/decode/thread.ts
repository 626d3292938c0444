// The decode thread. While there is work it never waits for another thread.
import { flushCompileCache } from 'node:module';
import { availableParallelism } from 'node:os';
import { parentPort, type MessagePort } from 'node:worker_threads';
import { messageOf } from '../../../support/errors.ts';
import { loadAddon } from '../addon/addon.ts';
import { chooseKernels } from '../hardware/kernels/choice.ts';
import type { FromDecodeThread, Readiness } from '../jobs/messages.ts';
import type { AutoregressiveSetup, DecodeSetup, DenoiserSetup } from '../jobs/setup.ts';
import { buffersOf, type CacheNote } from '../jobs/snapshot.ts';
import { openAutoregressive } from './autoregressive-model.ts';
import { Batcher } from './batching/batcher.ts';
import { openDenoiser } from './denoising/denoiser.ts';
import { CanvasScheduler } from './denoising/scheduler.ts';
import { drive, Outbox } from './drive.ts';

const CROWDED_WAIT_MS = 100;

function post(message: FromDecodeThread<unknown>, transferred?: ArrayBuffer[]): void {
  parentPort?.postMessage(message, transferred);
}

function tell(note: CacheNote): void {
  post({ type: 'note', note }, buffersOf(note.type === 'evicted' ? note.snapshot : null));
}

let reported = 0;

function onProgress(fraction: number): void {
  if (fraction - reported < 0.01) return;
  reported = fraction;
  post({ type: 'progress', fraction });
}

/** With every core spinning, each message takes its time from the model, so tokens that can wait go in fewer. */
function outboxFor(port: MessagePort, { pool }: DecodeSetup): Outbox<unknown> {
  const isCrowded = pool?.spin && pool.threads >= availableParallelism();
  return new Outbox(port, isCrowded ? { longestWaitMs: CROWDED_WAIT_MS } : {});
}

function serveReplies(port: MessagePort, setup: AutoregressiveSetup): Omit<Readiness, 'kernels'> {
  const outbox = outboxFor(port, setup);
  const { context, options, outcomes } = openAutoregressive(setup, onProgress);
  const disk = setup.cache && { ...setup.cache, tell };
  drive(port, outbox, new Batcher(context, { ...options, emit: outbox.add, send: outbox.send, disk }));
  return { copyReason: context.copyReason, outcomes };
}

function serveCanvases(port: MessagePort, setup: DenoiserSetup): Omit<Readiness, 'kernels'> {
  const outbox = outboxFor(port, setup);
  const denoiser = openDenoiser(setup, onProgress);
  drive(port, outbox, new CanvasScheduler(denoiser, outbox.add));
  return { copyReason: denoiser.copyReason, outcomes: denoiser.outcomes };
}

parentPort?.once('message', (setup: DecodeSetup) => {
  try {
    if (setup.pool) loadAddon().openThreadPool(setup.pool);
    const kernels = setup.kernels && chooseKernels(setup.kernels);
    if (!parentPort) return;
    const loaded =
      setup.kind === 'denoising' ? serveCanvases(parentPort, setup) : serveReplies(parentPort, setup);
    post({ type: 'ready', kernels, ...loaded });
  } catch (error) {
    post({ type: 'load-failed', message: messageOf(error) });
  }
});
flushCompileCache();
