import type { ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Duplex } from 'node:stream';
import type { Activity } from '../../activity/activity.ts';
import { Inbox } from '../../support/inbox.ts';
import type { CallEvent, Calls, FromEngine } from '../protocol/calls.ts';
import { RequestError } from '../../inference/request-error.ts';
import { VISUAL_CPP_CURE } from '../protocol/diagnosis.ts';
import { encodeFrame, frameReader, WIRE_FD } from '../protocol/wire.ts';
import { spawnEngine } from './spawn-engine.ts';
import { isFromTextThread, Watchdog } from './watchdog.ts';

const REMEMBERED_LINES = 40;
/** A prompt that takes longer to save is read again, which is better than a quit that hangs. */
const RETIRE_MS = 5000;

interface PendingCall {
  method: keyof Calls;
  events: Inbox<CallEvent>;
  signal?: AbortSignal;
  onEnd?: () => void;
}

/** One engine process, from its start to its end, and the calls under way in it. */
export class EngineProcess {
  /** Resolves when the process has gone, with why, in words fit to show. */
  readonly ended: Promise<string>;
  readonly #child: ChildProcess;
  readonly #wire: Duplex | undefined;
  readonly #activity: Activity;
  readonly #calls = new Map<number, PendingCall>();
  readonly #lastOutput: string[] = [];
  readonly #watchdog = new Watchdog({
    pending: () => Array.from(this.#calls.values(), ({ method }) => method),
    askPulse: () => this.#send({ type: 'pulse' }),
    onHang: (reason) => void this.kill(reason),
  });
  #nextId = 0;
  #endReason: string | undefined;

  constructor(activity: Activity) {
    this.#activity = activity;
    this.#child = spawnEngine();
    // A process that could not be started may have no pipes.
    this.#wire = (this.#child as Partial<ChildProcess>).stdio?.[WIRE_FD] as Duplex | undefined;
    this.#wire?.on(
      'data',
      frameReader((message) => this.#receive(message as FromEngine)),
    );
    // The pipe fails only when the process has gone, which the close event reports with its cause.
    this.#wire?.on('error', () => undefined);
    for (const input of [this.#child.stdout, this.#child.stderr]) {
      if (input) createInterface({ input }).on('line', this.#remember);
    }
    this.ended = new Promise((resolve) => {
      this.#child.on('error', (error) => {
        resolve(this.#end(`The engine could not be started: ${error.message}`));
      });
      this.#child.on('close', (code, signal) => {
        resolve(this.#end(describeExit(code, signal, this.#lastOutput)));
      });
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  /** Yields a call's events. Aborting, or leaving the loop, cancels it. `onEnd` does not wait for the reader. */
  async *call<Method extends keyof Calls>(
    method: Method,
    input: Calls[Method]['input'],
    signal?: AbortSignal,
    onEnd?: () => void,
  ): AsyncGenerator<Calls[Method]['event'], void> {
    if (this.#endReason !== undefined) throw new Error(this.#endReason);
    const id = this.#nextId++;
    const events = new Inbox<Calls[Method]['event']>();
    const cancel = (): void => {
      if (this.#calls.has(id)) this.#send({ type: 'cancel', id });
    };
    this.#send({ type: 'call', id, method, input });
    this.#calls.set(id, { method, events, signal, onEnd });
    this.#watchdog.watch();
    if (signal?.aborted) cancel();
    signal?.addEventListener('abort', cancel);
    try {
      yield* events;
    } finally {
      signal?.removeEventListener('abort', cancel);
      cancel();
      this.#calls.delete(id);
    }
  }

  /** For a call that has one answer. */
  async ask<Method extends keyof Calls>(
    method: Method,
    input: Calls[Method]['input'],
  ): Promise<Calls[Method]['event']> {
    for await (const answer of this.call(method, input)) return answer;
    throw new Error(`The engine did not answer "${method}".`);
  }

  /** Ends the process, after giving it a moment to save its prompt cache. Calls under way fail with `reason`. */
  async retire(reason: string): Promise<void> {
    this.#end(reason);
    this.#send({ type: 'retire' });
    const deadline = setTimeout(() => this.#child.kill('SIGKILL'), RETIRE_MS);
    await this.ended;
    clearTimeout(deadline);
  }

  /** Ends the process at once. Calls under way fail with `reason`. */
  async kill(reason: string): Promise<void> {
    this.#end(reason);
    this.#child.kill('SIGKILL');
    await this.ended;
  }

  #send(message: object): void {
    this.#wire?.write(encodeFrame(message));
  }

  #receive(message: FromEngine): void {
    if (message.type === 'outcomes') {
      for (const outcome of message.outcomes) this.#activity.record(outcome);
      return;
    }
    if (message.type === 'pulse') {
      this.#watchdog.onPulse(message.effort);
      return;
    }
    const { id } = message;
    const call = this.#calls.get(id);
    if (!call) return;
    // It is the text thread that confirms a cancellation.
    if (call.signal?.aborted || isFromTextThread(call.method, message)) this.#watchdog.onTextThreadAnswer();
    else this.#watchdog.onAnswer();
    if (message.type === 'event') call.events.put(message.event);
    else if (message.type === 'end') this.#settle(id);
    else if (message.code) this.#settle(id, new RequestError(message.code, message.message));
    else this.#settle(id, new Error(message.message));
  }

  #settle(id: number, error?: Error): void {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    call?.events.close(error);
    call?.onEnd?.();
  }

  readonly #remember = (line: string): void => {
    if (line.trim() === '') return;
    this.#activity.log.warn(`Engine: ${line}`);
    if (this.#lastOutput.push(line) > REMEMBERED_LINES) this.#lastOutput.shift();
  };

  #end(reason: string): string {
    this.#endReason ??= reason;
    for (const id of this.#calls.keys()) this.#settle(id, new Error(this.#endReason));
    return this.#endReason;
  }
}

/** An engine process that holds no model. It starts when it is needed, and again after it has died or been stopped. */
export class SpareProcess {
  readonly #activity: Activity;
  #process: EngineProcess | undefined;

  constructor(activity: Activity) {
    this.#activity = activity;
  }

  running(): EngineProcess {
    if (this.#process) return this.#process;
    const process = (this.#process = new EngineProcess(this.#activity));
    void process.ended.then(() => {
      if (this.#process === process) this.#process = undefined;
    });
    return process;
  }

  /** Calls under way fail with `reason`. */
  async stop(reason: string): Promise<void> {
    const process = this.#process;
    this.#process = undefined;
    await process?.kill(reason);
  }
}

const SIGNAL_CAUSES: Partial<Record<NodeJS.Signals, string>> = {
  SIGKILL:
    'it was killed, which the system does when memory runs out. Close other apps, or choose a smaller model or context',
  SIGBUS: 'the model file was changed, cut or unplugged while in use',
  SIGILL: 'it used an instruction that this processor lacks',
  SIGSEGV: 'it crashed on an invalid memory access',
};

/** Windows has no such signals, and gives the fault as the exit code. */
const WINDOWS_FAULTS: Record<number, NodeJS.Signals> = {
  0xc0000005: 'SIGSEGV',
  0xc0000006: 'SIGBUS',
  0xc000001d: 'SIGILL',
};

/** An older runtime ends in an access violation, and a missing one in a DLL that is not found or does not start. */
const RUNTIME_FAULTS = [0xc0000005, 0xc0000135, 0xc0000139, 0xc0000142];

/** ggml prints "path/file.cpp:123: what failed" before it aborts; Node prints "SomeError: what failed". */
const FATAL_MESSAGE = /^\S+\.(?:c|cpp|cu|h|m):\d+: (?<native>.+)|^\w*Error\b[^:]*: (?<script>.+)/;

/** Why the engine process ended, from how it exited and the last lines that it printed. */
export function describeExit(code: number | null, signal: NodeJS.Signals | null, output: string[]): string {
  const fault = signal ?? WINDOWS_FAULTS[code ?? 0];
  const known = fault && SIGNAL_CAUSES[fault];
  const words = output.map((line) => FATAL_MESSAGE.exec(line)?.groups).findLast(Boolean);
  const cause = known ?? words?.native ?? words?.script ?? 'it gave no reason';
  const cure = RUNTIME_FAULTS.includes(code ?? 0)
    ? ` If that happens with every model, ${VISUAL_CPP_CURE}.`
    : '';
  return `The engine stopped (${signal ?? `exit code ${code ?? 'unknown'}`}): ${cause.replace(/\.$/, '')}.${cure}`;
}
