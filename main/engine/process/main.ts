// The engine process. This thread handles replies' text and IPC. Preparing and decoding have threads of their own.
import { enableCompileCache } from 'node:module';
import { Socket } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { Outcome } from '../../../contract/activity.ts';
import { RequestError } from '../../inference/request-error.ts';
import { messageOf } from '../../support/errors.ts';
import { entryPoint } from '../../support/installation.ts';
import type { Call, CallEvent, FromEngine, ToEngine } from '../protocol/calls.ts';
import { encodeFrame, frameReader, WIRE_FD } from '../protocol/wire.ts';
import { effortSoFar } from './effort.ts';
import { decodeThread } from './text/decode-thread.ts';

// Compiling modules is much of the time that a small model takes to load. Threads and child processes find the cache
// through the variable. This process ends by a signal, so each thread flushes the cache once its modules are loaded.
const { directory } = enableCompileCache();
if (directory !== undefined) process.env.NODE_COMPILE_CACHE ??= directory;
const calls = import('./calls.ts');

decodeThread();
new Worker(entryPoint('engine/process/lifeline'), { name: 'lifeline' });

const cancellers = new Map<number, AbortController>();

// The pipe fails only when main has gone, and then this process is about to follow.
const wire = new Socket({ fd: WIRE_FD }).on('error', () => undefined);
const unsent: Buffer[] = [];

function flush(): void {
  if (unsent.length > 0) wire.write(Buffer.concat(unsent.splice(0)));
}

/** Text and outcomes that are ready together go together, so that main is woken once. */
function send(message: FromEngine): void {
  const isText = message.type === 'event' && typeof message.event === 'object' && 'drawnAt' in message.event;
  unsent.push(encodeFrame(message));
  if (!isText && message.type !== 'outcomes') flush();
  else if (unsent.length === 1) process.nextTick(flush);
}

function report(outcomes: Outcome[]): void {
  send({ type: 'outcomes', outcomes });
}

async function answer(call: Call): Promise<void> {
  const canceller = new AbortController();
  const emit = (event: CallEvent): void => {
    send({ type: 'event', id: call.id, event });
  };
  cancellers.set(call.id, canceller);
  try {
    await (await calls).perform(call, { signal: canceller.signal, emit, report });
    send({ type: 'end', id: call.id });
  } catch (error) {
    const code = error instanceof RequestError ? error.code : undefined;
    send({ type: 'error', id: call.id, message: messageOf(error), code });
  } finally {
    cancellers.delete(call.id);
  }
}

async function pulse(): Promise<void> {
  send({ type: 'pulse', effort: effortSoFar((await calls).preparingMs()) });
}

async function retire(): Promise<void> {
  for (const canceller of cancellers.values()) canceller.abort();
  // The cancellations must reach the decode thread first, or their prompts would still count as in use.
  await setImmediate();
  await (await calls).flush();
}

function vanish(): void {
  // An orderly exit would wait for a native call on the decode thread.
  process.kill(process.pid, 'SIGKILL');
}

function receive(message: ToEngine): void {
  if (message.type === 'call') void answer(message);
  else if (message.type === 'cancel') cancellers.get(message.id)?.abort();
  else if (message.type === 'pulse') void pulse();
  else void retire().finally(vanish);
}

wire.on(
  'data',
  frameReader((message) => receive(message as ToEngine)),
);
// Ctrl-C reaches the whole process group; what it means is for main to decide.
process.on('SIGINT', () => undefined);
