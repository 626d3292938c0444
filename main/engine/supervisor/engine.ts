import type { EngineStatus, Placement, Residency } from '../../../contract/engine.ts';
import { loadValue } from '../../../contract/load-options.ts';
import type { Activity } from '../../activity/activity.ts';
import { checkGguf } from '../../gguf/check.ts';
import { notAnEmbedder, type EmbeddingInput, type Embeddings } from '../../inference/embedding.ts';
import {
  cancelledResult,
  type GenerationEvent,
  type GenerationRequest,
  type ModelChoice,
} from '../../inference/generation.ts';
import type { RemoteRunner } from '../../inference/remotes/remote-runner.ts';
import { now } from '../../support/clock.ts';
import type { Live } from '../../support/live.ts';
import { info } from '../../support/outcomes.ts';
import { unlessAborted } from '../../support/unless-aborted.ts';
import type { Calls, Occupancy } from '../protocol/calls.ts';
import type { Diagnosis } from '../protocol/diagnosis.ts';
import type { FileChange } from '../protocol/model-file.ts';
import { CpuTurns } from './cpu-turns.ts';
import { EngineProcess } from './engine-process.ts';
import { Loader, type LoaderOptions } from './loader.ts';
import type { Resident } from './resident.ts';
import { Residents } from './residents.ts';

export interface EngineOptions extends LoaderOptions {
  activity: Activity;
  /** Answers for the models that are on other machines. */
  remote?: RemoteRunner;
}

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

function overwritten({ name }: ModelChoice): string {
  return `${name} stopped: the model file was changed, cut or unplugged while in use. Ask again to load it afresh.`;
}

/**
 * The supervisor. Each model gets a process of its own, so unloading gives all memory back, a load can be
 * cancelled at any point, and after a crash the next request simply starts afresh. Models load on demand.
 */
export class Engine {
  /** Of the model that was last asked for. */
  readonly status: Live<EngineStatus>;
  readonly residency: Live<Residency>;
  readonly #activity: Activity;
  readonly #residents: Residents;
  readonly #loader: Loader;
  readonly #runner: RemoteRunner | undefined;
  readonly #turns = new CpuTurns();
  #closed = false;

  constructor({ activity, remote, ...options }: EngineOptions) {
    this.#runner = remote;
    this.#activity = activity;
    this.#residents = new Residents(activity);
    this.#loader = new Loader(this.#residents, options);
    this.status = this.#residents.status;
    this.residency = this.#residents.live;
  }

  /** The process of the model that was last asked for. */
  get pid(): number | undefined {
    return this.#residents.latest?.process.pid;
  }

  /** Other models make room for it, once their replies are done. A remote model has no placement. */
  async load(model: ModelChoice): Promise<Placement | null> {
    if (model.remote) return null;
    const resident = this.#residentFor(model);
    resident.wanted = true;
    return (await resident.loaded.promise).placement;
  }

  /** Ends with `done`, also when aborted, or throws an error fit to show. */
  async *generate(
    model: ModelChoice,
    request: GenerationRequest,
    signal?: AbortSignal,
  ): AsyncGenerator<GenerationEvent, void> {
    if (model.remote) {
      yield* this.#remote.generate(model.remote, request, signal, Object.keys(model.options));
      return;
    }
    let isDone = false;
    for await (const event of this.#call(model, 'generate', request, signal, request.origin !== 'api')) {
      isDone = event.type === 'done';
      yield event;
    }
    if (!isDone) yield { type: 'done', result: cancelledResult() };
  }

  /** Where a model runs, if it is loaded with these very options. */
  placementOf(model: ModelChoice): Placement | null {
    return this.#find(model)?.placement ?? null;
  }

  /** The tokens in the request's whole prompt. */
  async countTokens(model: ModelChoice, request: GenerationRequest, signal?: AbortSignal): Promise<number> {
    if (model.remote) return this.#remote.countTokens(model.remote, request, signal);
    for await (const count of this.#call(model, 'count', request, signal)) return count;
    throw cancelled(signal);
  }

  async embed(model: ModelChoice, inputs: EmbeddingInput[], signal?: AbortSignal): Promise<Embeddings> {
    if (model.remote) return this.#remote.embed(model.remote, inputs, signal);
    // No model is put out to load one that can only refuse.
    if (!this.#find(model) && !(await checkGguf(model.files.weights[0])).pooling)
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
    const ready = this.#residents.all.filter(({ placement }) => placement);
    const counts = ready.map(async ({ model, process }) => {
      const answers = await Array.fromAsync(process.call('slots', null)).catch(() => []);
      return answers.map((occupancy) => ({ model: model.name, ...occupancy }));
    });
    return (await Promise.all(counts)).flat();
  }

  /** Empties the loaded models of chats that were erased. Once it resolves, none of their text will reach the disk. */
  async forget(isGone: (chatId: string) => boolean): Promise<void> {
    const forgetting = this.#residents.all.map(async ({ chats, process }) => {
      const gone = [...chats].filter(isGone);
      for (const chatId of gone) chats.delete(chatId);
      // A process that ends meanwhile has forgotten them too.
      if (gone.length > 0) await Array.fromAsync(process.call('forget', gone)).catch(() => []);
    });
    await Promise.all(forgetting);
    await this.#residents.vacated;
  }

  /** Unloads one model, or all. It cancels a load, and fails any reply under way. */
  async unload(name?: string): Promise<void> {
    for (const resident of this.#residents.all) {
      const { model } = resident;
      if (name !== undefined && name !== model.name && name !== model.options.draftModel) continue;
      this.#residents.remove(resident, 'unloaded', `${model.name} was unloaded.`, 'The model was unloaded.');
    }
    this.#residents.forgetFailure(name);
    await this.#residents.vacated;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.unload();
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

  get #remote(): RemoteRunner {
    if (this.#runner) return this.#runner;
    throw new Error('This engine knows of no remote ones.');
  }

  /** Yields nothing if the call is aborted before the model sees it. */
  async *#call<Method extends 'generate' | 'count' | 'embed'>(
    model: ModelChoice,
    method: Method,
    input: Calls[Method]['input'],
    signal?: AbortSignal,
    urgent = false,
  ): AsyncGenerator<Calls[Method]['event'], void> {
    while (!signal?.aborted && this.#isLeaving(model)) await this.#untilStaying(model, signal);
    if (signal?.aborted) return;
    const resident = this.#residentFor(model);
    const holds = [resident.hold()];
    const release = (): void => {
      for (const end of holds) end();
    };
    try {
      const loaded = await unlessAborted(resident.loaded.promise, signal);
      if (loaded && method !== 'count') {
        const standBy = (until: AbortSignal): void => {
          this.#activity.record(STANDING_BY);
          // If the process dies, its requests say so.
          void Array.fromAsync(resident.process.call('standBy', null, until)).catch(() => []);
        };
        const turn = this.#turns.take({ footprint: loaded.footprint, urgent, standBy });
        holds.push(turn.end);
        if (turn.waits) this.#activity.record(TAKING_TURNS);
        if (turn.waits) await unlessAborted(Promise.race([turn.begun, resident.process.ended]), signal);
      }
      if (signal?.aborted) return;
      // The model is free as soon as it has answered, however slowly the answer is read.
      const events = resident.process.call(method, input, signal, release);
      if ('owner' in input && input.owner !== undefined) resident.chats.add(input.owner);
      let checkedAt = now();
      for await (const event of events) {
        const isPartial = typeof event === 'object' && 'type' in event && event.type !== 'done';
        if (!isPartial || now() - checkedAt > FILE_CHECK_MS) {
          checkedAt = now();
          if (this.#review(resident) === 'overwritten') throw new Error(overwritten(model));
        }
        yield event;
      }
    } finally {
      release();
    }
  }

  #find(model: ModelChoice): Resident | undefined {
    return this.#residents.all.find((resident) => resident.holds(model));
  }

  #isLeaving(model: ModelChoice): boolean {
    const resident = this.#find(model);
    return !!resident && this.#residents.all.some(({ waitingFor }) => waitingFor.includes(resident));
  }

  async #untilStaying(model: ModelChoice, signal?: AbortSignal): Promise<void> {
    const changes = this.residency.watch(signal);
    while (!(await changes.next()).done && this.#isLeaving(model));
    await changes.return();
  }

  /** Retires a model whose file has changed: at once if it is idle or its weights are spoilt, else after its replies. */
  #review(resident: Resident): FileChange | null {
    const { fileChange, model, requests } = resident;
    if (!fileChange) return null;
    resident.outdated = true;
    if (fileChange === 'overwritten' || requests === 0) {
      const message = `${model.name} was unloaded, since its file has changed.`;
      this.#residents.remove(resident, 'replaced', message, overwritten(model));
    }
    return fileChange;
  }

  #residentFor(model: ModelChoice): Resident {
    if (this.#closed) throw new Error('Gesso is shutting down.');
    const loaded = this.#find(model);
    if (loaded) this.#review(loaded);
    const resident = this.#find(model) ?? this.#loader.start(model);
    this.#residents.askFor(resident);
    resident.keepFor(loadValue(model.options, 'idleMinutes'));
    return resident;
  }
}
