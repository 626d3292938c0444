import type { EngineStatus, Placement, Residency } from '../../../contract/engine.ts';
import type { Activity } from '../../activity/activity.ts';
import { checkGguf } from '../../gguf/check.ts';
import { notAnEmbedder, type EmbeddingInput, type Embeddings } from '../../inference/embedding.ts';
import {
  cancelledResult,
  imagesIn,
  type GenerationEvent,
  type GenerationRequest,
  type LocalModel,
} from '../../inference/generation.ts';
import type { LocalBackend } from '../../inference/inference.ts';
import { now } from '../../support/clock.ts';
import type { Live } from '../../support/live.ts';
import { info } from '../../support/outcomes.ts';
import { unlessAborted } from '../../support/unless-aborted.ts';
import type { Calls, Occupancy } from '../protocol/calls.ts';
import type { Diagnosis } from '../protocol/diagnosis.ts';
import { CpuScheduler } from './cpu-scheduler.ts';
import { EngineProcess } from './engine-process.ts';
import { checkSight } from './model-check.ts';
import { ModelPool, overwrittenMessage, type PoolOptions } from './model-pool.ts';

/** How often a reply under way looks whether its model's file has been written over. */
const FILE_CHECK_MS = 250;

const TAKING_TURNS = info(
  'threads.taking-turns',
  'A request waited for another model, since there are too few cores for both. With fewer threads each, they would run side by side',
);

const STANDING_BY = info(
  'threads.standing-by',
  "Pausing a model's requests from the API, so that the app's own gets the processor",
);

function cancelled(signal: AbortSignal | undefined): Error {
  return new Error('The request was cancelled.', { cause: signal?.reason });
}

/**
 * The supervisor. Each model gets a process of its own, so unloading gives all memory back, a load can be
 * cancelled at any point, and after a crash the next request simply starts afresh. Models load on demand.
 */
export class Engine implements LocalBackend {
  /** Of the model that was last asked for. */
  readonly status: Live<EngineStatus>;
  readonly residency: Live<Residency>;
  readonly #activity: Activity;
  readonly #pool: ModelPool;
  readonly #cpu = new CpuScheduler();

  constructor(options: PoolOptions) {
    this.#activity = options.activity;
    this.#pool = new ModelPool(options);
    this.status = this.#pool.status;
    this.residency = this.#pool.residency;
  }

  /** The process of the model that was last asked for. */
  get pid(): number | undefined {
    return this.#pool.latest?.process.pid;
  }

  /** Other models are evicted if need be, once their replies are done. */
  async load(model: LocalModel): Promise<Placement> {
    const instance = this.#pool.acquire(model);
    instance.wanted = true;
    return (await instance.loaded.promise).placement;
  }

  async *generate(
    model: LocalModel,
    request: GenerationRequest,
    signal?: AbortSignal,
  ): AsyncGenerator<GenerationEvent, void> {
    if (imagesIn(request.messages).length > 0) await checkSight(model, this.#pool.find(model)?.checked);
    let isDone = false;
    for await (const event of this.#call(model, 'generate', request, signal, request.origin !== 'api')) {
      isDone = event.type === 'done';
      yield event;
    }
    if (!isDone) yield { type: 'done', result: cancelledResult() };
  }

  placementOf(model: LocalModel): Placement | null {
    return this.#pool.find(model)?.placement ?? null;
  }

  async countTokens(model: LocalModel, request: GenerationRequest, signal?: AbortSignal): Promise<number> {
    if (imagesIn(request.messages).length > 0) await checkSight(model, this.#pool.find(model)?.checked);
    for await (const count of this.#call(model, 'count', request, signal)) return count;
    throw cancelled(signal);
  }

  async embed(model: LocalModel, inputs: EmbeddingInput[], signal?: AbortSignal): Promise<Embeddings> {
    // No model is evicted for one that could only refuse.
    if (!this.#pool.find(model) && !(await checkGguf(model.files.weights[0])).pooling)
      throw notAnEmbedder(model.name);
    const parts = await Array.fromAsync(this.#call(model, 'embed', inputs, signal));
    if (parts.length < inputs.length) throw cancelled(signal);
    return {
      embeddings: parts.flatMap(({ embeddings }) => embeddings),
      tokens: parts.reduce((sum, { tokens }) => sum + tokens, 0),
      truncated: parts.flatMap(({ truncated = [] }) => truncated),
    };
  }

  /** How busy each loaded model is. One that is unloaded meanwhile is left out. */
  async slots(): Promise<(Occupancy & { model: string })[]> {
    const ready = this.#pool.all.filter(({ placement }) => placement);
    const counts = ready.map(async ({ model, process }) => {
      const answers = await Array.fromAsync(process.call('slots', null)).catch(() => []);
      return answers.map((occupancy) => ({ model: model.name, ...occupancy }));
    });
    return (await Promise.all(counts)).flat();
  }

  /** Removes erased chats from every KV cache. Once it resolves, none of their text will reach the disk. */
  async forget(isGone: (chatId: string) => boolean): Promise<void> {
    const forgetting = this.#pool.all.map(async ({ chats, process }) => {
      const gone = [...chats].filter(isGone);
      for (const chatId of gone) chats.delete(chatId);
      // A process that ends meanwhile has forgotten them too.
      if (gone.length > 0) await Array.fromAsync(process.call('forget', gone)).catch(() => []);
    });
    await Promise.all(forgetting);
    await this.#pool.vacated;
  }

  /** Unloads one model, or all. */
  unload(name?: string): Promise<void> {
    return this.#pool.unload(name);
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  /** Looks at the machine from a process of its own, leaving the loaded models alone. */
  async diagnose(): Promise<Diagnosis> {
    const process = new EngineProcess(this.#activity);
    try {
      return await process.ask('diagnose', null);
    } finally {
      await process.kill('The diagnosis is done.');
    }
  }

  /** Yields nothing if the call is aborted before the model sees it. */
  async *#call<Method extends 'generate' | 'count' | 'embed'>(
    model: LocalModel,
    method: Method,
    input: Calls[Method]['input'],
    signal?: AbortSignal,
    urgent = false,
  ): AsyncGenerator<Calls[Method]['event'], void> {
    while (!signal?.aborted && this.#pool.awaitsEviction(model))
      await this.#untilEvictionIsOver(model, signal);
    if (signal?.aborted) return;
    const instance = this.#pool.acquire(model);
    const holds = [instance.hold()];
    const release = (): void => {
      for (const end of holds) end();
    };
    try {
      const loaded = await unlessAborted(instance.loaded.promise, signal);
      if (loaded && method !== 'count') {
        const standBy = (until: AbortSignal): void => {
          this.#activity.record(STANDING_BY);
          // If the process dies, its requests say so.
          void Array.fromAsync(instance.process.call('standBy', null, until)).catch(() => []);
        };
        const turn = this.#cpu.take({ footprint: loaded.footprint, urgent, standBy });
        holds.push(turn.end);
        if (turn.waits) this.#activity.record(TAKING_TURNS);
        if (turn.waits) await unlessAborted(Promise.race([turn.begun, instance.process.ended]), signal);
      }
      if (signal?.aborted) return;
      // The model is free as soon as it has answered, however slowly the answer is read.
      const events = instance.process.call(method, input, signal, release);
      if ('owner' in input && input.owner !== undefined) instance.chats.add(input.owner);
      let checkedAt = now();
      for await (const event of events) {
        const isPartial = typeof event === 'object' && 'type' in event && event.type !== 'done';
        if (!isPartial || now() - checkedAt > FILE_CHECK_MS) {
          checkedAt = now();
          if (this.#pool.checkFile(instance) === 'overwritten') throw new Error(overwrittenMessage(model));
        }
        yield event;
      }
    } finally {
      release();
    }
  }

  /** A request for a model that awaits eviction lets the newcomer load first. */
  async #untilEvictionIsOver(model: LocalModel, signal?: AbortSignal): Promise<void> {
    const changes = this.residency.watch(signal);
    while (!(await changes.next()).done && this.#pool.awaitsEviction(model));
    await changes.return();
  }
}
