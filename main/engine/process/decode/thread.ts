// The decode thread. While there is work it never waits for another thread.
import { flushCompileCache } from 'node:module';
import { availableParallelism } from 'node:os';
import { parentPort, type MessagePort } from 'node:worker_threads';
import { messageOf } from '../../../support/errors.ts';
import { loadAddon } from '../addon/addon.ts';
import type { NativeContext } from '../addon/llama.ts';
import { chooseKernels } from '../hardware/kernels/choice.ts';
import type { FromDecodeThread } from '../jobs/messages.ts';
import type { AutoregressiveSetup, DecodeSetup } from '../jobs/setup.ts';
import { buffersOf, type CacheNote } from '../jobs/snapshot.ts';
import { Batcher } from './batching/batcher.ts';
import { openDenoiser } from './denoising/denoiser.ts';
import { CanvasScheduler } from './denoising/scheduler.ts';
import { drive, Outbox } from './drive.ts';
import { DraftModel } from './speculation/draft-model.ts';
import type { Drafter } from './speculation/drafter.ts';
import { freeDrafters } from './speculation/free-drafters.ts';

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

function openDrafters(setup: AutoregressiveSetup, target: NativeContext): Drafter[] {
  const { draft } = setup;
  if (!draft) return freeDrafters(target);
  const limits = { ...setup.context, batchSize: setup.usualStep };
  const addon = loadAddon();
  let context: NativeContext;
  try {
    const model = addon.loadModel(draft.path, { gpuLayers: draft.gpuLayers });
    context = new addon.Context(model, { ...limits, outputsPerSequence: 1 });
  } catch (error) {
    throw new Error(`its draft model failed to load: ${messageOf(error)}`, { cause: error });
  }
  return [...freeDrafters(target), new DraftModel(context, target, limits)];
}

/** Loads the model and serves it. Returns why its logits are copied, if they are. */
function open(port: MessagePort, setup: DecodeSetup): string | null {
  const outbox = outboxFor(port, setup);
  if (setup.kind === 'denoising') {
    const denoiser = openDenoiser(setup, onProgress);
    drive(port, outbox, new CanvasScheduler(denoiser, outbox.add));
    return denoiser.copyReason;
  }
  const addon = loadAddon();
  const model = addon.loadModel(setup.path, { ...setup.weights, onProgress });
  const context = new addon.Context(model, setup.context);
  const batcher = new Batcher(context, {
    limits: setup.context,
    usualStep: setup.usualStep,
    emit: outbox.add,
    send: outbox.send,
    speculation: setup.speculation ? { drafters: openDrafters(setup, context) } : undefined,
    disk: setup.cache && { ...setup.cache, tell },
  });
  drive(port, outbox, batcher);
  return context.copyReason;
}

parentPort?.once('message', (setup: DecodeSetup) => {
  try {
    if (setup.pool) loadAddon().openThreadPool(setup.pool);
    const kernels = setup.kernels && chooseKernels(setup.kernels);
    if (parentPort) post({ type: 'ready', kernels, copyReason: open(parentPort, setup) });
  } catch (error) {
    post({ type: 'load-failed', message: messageOf(error) });
  }
});
flushCompileCache();
