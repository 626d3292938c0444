import { Worker } from 'node:worker_threads';
import { RequestError } from '../../../inference/request-error.ts';
import { hasCode } from '../../../support/errors.ts';
import { entryPoint } from '../../../support/installation.ts';
import type { Answer, Order, PreparerSetup, Products } from '../jobs/plans.ts';
import { isFromApi } from '../jobs/queue.ts';

/** A thread costs memory and time to start, so another starts only once a request has waited this long. */
const PATIENCE_MS = 150;
/** A request of the app's may start one thread more than this. */
const MOST_THREADS = 3;
const SPARE_THREAD_MS = 10_000;
/** A thread is ended for a cancelled request only if it goes on for this long, since its caches are lost with it. */
const GRACE_MS = 500;
const DEADLINE_SECONDS = 60;
const HEAP_MB = 768;
/** For llama.cpp's regular expressions, which recurse once for each character of a word. */
const STACK_MB = 16;

interface Pending extends PromiseWithResolvers<unknown> {
  order: Order;
}

interface Thread {
  worker: Worker;
  /** Undefined while the thread starts, and null while it is idle. */
  task: Pending | null | undefined;
  timer?: NodeJS.Timeout;
  processorMs: number;
}

function tooCostly(cost: string): RequestError {
  return new RequestError(
    'invalid',
    `The request took over ${cost} to prepare. Shorten it, or simplify its schemas.`,
  );
}

/**
 * Prepares requests on threads of their own: the template, the tokens, the sampler's tables and the grammar. The text
 * thread is then free to stream every other reply, however long that takes.
 */
export class Preparer {
  /** The processor time that the threads have used, as of their last answers. */
  processorMs = 0;
  readonly #setup: PreparerSetup;
  readonly #threads = new Set<Thread>();
  #queue: Pending[] = [];
  #patience: NodeJS.Timeout | undefined;

  constructor(setup: PreparerSetup) {
    this.#setup = setup;
    this.#start();
  }

  /** Null if `signal` aborts first. */
  async run<Task extends keyof Products>(
    order: Order & { task: Task },
    signal: AbortSignal,
  ): Promise<Products[Task] | null> {
    if (signal.aborted) return null;
    const pending = { ...Promise.withResolvers<unknown>(), order };
    const cancel = (): void => {
      this.#cancel(pending);
    };
    this.#queue.push(pending);
    this.#queue.sort((first, second) => +isFromApi(first.order.request) - +isFromApi(second.order.request));
    signal.addEventListener('abort', cancel);
    this.#dispatch();
    try {
      return (await pending.promise) as Products[Task] | null;
    } finally {
      signal.removeEventListener('abort', cancel);
    }
  }

  #dispatch(): void {
    for (const thread of this.#threads) {
      const next = thread.task === null && this.#queue.shift();
      if (!next) continue;
      clearTimeout(this.#patience);
      this.#patience = undefined;
      thread.task = next;
      thread.worker.ref();
      thread.worker.postMessage(next.order);
      this.#endAfter(thread, DEADLINE_SECONDS * 1000);
    }
    if (this.#queue.length > 0) this.#patience ??= setTimeout(this.#grow, PATIENCE_MS);
  }

  readonly #grow = (): void => {
    this.#patience = undefined;
    const [waiting] = this.#queue;
    if (!waiting || this.#threads.values().some(({ task }) => task === undefined)) return;
    if (this.#threads.size < MOST_THREADS + (isFromApi(waiting.order.request) ? 0 : 1)) this.#start();
  };

  #start(): void {
    const worker = new Worker(entryPoint('engine/process/prepare/thread'), {
      name: 'prepare',
      workerData: this.#setup,
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB, stackSizeMb: STACK_MB },
    });
    const thread: Thread = { worker, task: undefined, processorMs: 0 };
    this.#threads.add(thread);
    worker.on('message', (answer: Answer) => {
      this.#receive(thread, answer);
    });
    worker.on('error', (error) => {
      // A thread that cannot start is a fault of the installation. It ends the process, as a crash would.
      if (thread.task === undefined) throw error;
      this.#end(thread, hasCode(error, 'ERR_WORKER_OUT_OF_MEMORY') ? tooCostly(`${HEAP_MB} MB`) : error);
    });
  }

  #receive(thread: Thread, { product, failure, processorMs }: Answer): void {
    if (!failure) thread.task?.resolve(product);
    else if (failure.code) thread.task?.reject(new RequestError(failure.code, failure.message));
    else thread.task?.reject(new Error(failure.message));
    this.processorMs += processorMs - thread.processorMs;
    thread.processorMs = processorMs;
    thread.task = null;
    thread.worker.unref();
    clearTimeout(thread.timer);
    if (thread !== this.#threads.values().next().value) this.#endAfter(thread, SPARE_THREAD_MS);
    this.#dispatch();
  }

  #cancel(pending: Pending): void {
    pending.resolve(null);
    this.#queue = this.#queue.filter((other) => other !== pending);
    const thread = this.#threads.values().find(({ task }) => task === pending);
    if (thread) this.#endAfter(thread, GRACE_MS);
  }

  #endAfter(thread: Thread, delayMs: number): void {
    clearTimeout(thread.timer);
    thread.timer = setTimeout(() => {
      this.#end(thread, tooCostly(`${DEADLINE_SECONDS} seconds`));
    }, delayMs).unref();
  }

  /** Ends a thread. Its task, unless that was cancelled, fails with `reason`. */
  #end(thread: Thread, reason: unknown): void {
    clearTimeout(thread.timer);
    thread.task?.reject(reason);
    this.#threads.delete(thread);
    void thread.worker.removeAllListeners('message').terminate();
    if (this.#threads.size === 0) this.#start();
    this.#dispatch();
  }
}
