import { isDeepStrictEqual } from 'node:util';
import type { EngineStatus, Residency, Swap } from '../../../contract/engine.ts';
import { formatBytes, formatCount } from '../../../contract/format.ts';
import { loadValue } from '../../../contract/load-options.ts';
import type { Activity } from '../../activity/activity.ts';
import type { LocalModel } from '../../inference/generation.ts';
import { messageOf } from '../../support/errors.ts';
import { Live } from '../../support/live.ts';
import { COMFORTABLE_SHARE, thisMachine } from '../../support/machine.ts';
import type { Footprint, ModelToLoad } from '../protocol/calls.ts';
import { EngineProcess } from './engine-process.ts';
import { checkModel, type Surroundings } from './model-check.ts';
import { ModelInstance, type FileChange } from './model-instance.ts';

const REMEMBERED_SWAPS = 20;

export interface PoolOptions extends Surroundings {
  activity: Activity;
  /** Frees whatever would distort the GPU's figures. */
  beforeLoad?: () => Promise<void>;
  /** The main memory that several models may take together. One alone may take more. */
  sharedBytes?: number;
}

/** An instance that has been given its memory. */
type Settled = ModelInstance & { footprint: Footprint };

/** The models that are loaded or loading. It loads them on demand, and evicts others to make room. */
export class ModelPool {
  readonly residency = new Live<Residency>({ models: [], swaps: [] });
  /** Of the model that was last asked for. */
  readonly status = new Live<EngineStatus>({ state: 'idle' });
  /** Resolves when the processes of unloaded models have gone, and their memory with them. */
  vacated: Promise<unknown> = Promise.resolve();
  readonly #options: PoolOptions;
  #queue: Promise<unknown> = Promise.resolve();
  #closed = false;
  #all: ModelInstance[] = [];
  #swaps: Swap[] = [];
  #latest: ModelInstance | undefined;
  #failure: Extract<EngineStatus, { state: 'failed' }> | undefined;
  /** The model that the activity's `model.` outcomes are about. */
  #described: ModelInstance | undefined;

  constructor(options: PoolOptions) {
    this.#options = options;
  }

  /** In the order in which they were first asked for. */
  get all(): readonly ModelInstance[] {
    return this.#all;
  }

  get latest(): ModelInstance | undefined {
    return this.#latest;
  }

  find(model: LocalModel): ModelInstance | undefined {
    return this.#all.find((instance) => instance.holds(model));
  }

  /** The model's instance, which begins to load if there is none. */
  acquire(model: LocalModel): ModelInstance {
    if (this.#closed) throw new Error('Gesso is shutting down.');
    const loaded = this.find(model);
    if (loaded) this.checkFile(loaded);
    const instance = this.find(model) ?? this.#start(model);
    this.#latest = instance;
    this.#failure = undefined;
    instance.keepFor(loadValue(model.options, 'idleMinutes'));
    return instance;
  }

  /** Whether another model waits to evict this one. */
  awaitsEviction(model: LocalModel): boolean {
    const instance = this.find(model);
    return !!instance && this.#all.some(({ waitingFor }) => waitingFor.includes(instance));
  }

  /** A model whose file has changed takes no new request. If it is idle or its weights are spoilt, it is unloaded. */
  checkFile(instance: ModelInstance): FileChange | null {
    const { fileChange, model, requests } = instance;
    if (!fileChange) return null;
    instance.outdated = true;
    if (fileChange === 'overwritten' || requests === 0) {
      const message = `${model.name} was unloaded, since its file has changed.`;
      this.#remove(instance, 'replaced', message, overwrittenMessage(model));
    }
    return fileChange;
  }

  /** Unloads one model, or all, and forgets its failure. It cancels a load, and fails any reply under way. */
  async unload(name?: string): Promise<void> {
    for (const instance of this.#all) {
      const { model } = instance;
      if (name !== undefined && name !== model.name && name !== model.options.draftModel) continue;
      this.#remove(instance, 'unloaded', `${model.name} was unloaded.`, 'The model was unloaded.');
    }
    if (name === undefined || this.#failure?.model === name) this.#failure = undefined;
    this.#publish();
    await this.vacated;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.unload();
  }

  /** `message` is for the list of swaps. The instance's load and requests fail with `reason`. */
  #remove(instance: ModelInstance, kind: Swap['kind'], message: string, reason = message): void {
    if (!this.#all.includes(instance)) return;
    this.#all = this.#all.filter((other) => other !== instance);
    this.vacated = Promise.all([this.vacated, instance.end(reason)]).then(() => undefined);
    if (this.#described === instance) this.#reportOn(undefined);
    if (this.#latest === instance) {
      this.#latest = this.#all.toSorted((a, b) => a.lastUsed - b.lastUsed).at(-1);
      if (kind === 'failed') this.#failure = { state: 'failed', model: instance.model.name, error: message };
    }
    this.#note(instance, kind, message);
  }

  /** Models are given their memory one at a time, in the order in which they were asked for. */
  #start(model: LocalModel): ModelInstance {
    const instance: ModelInstance = new ModelInstance(model, new EngineProcess(this.#options.activity), {
      changed: this.#publish,
      idleFor: (minutes) => {
        this.#remove(
          instance,
          'idle',
          `${model.name} was unloaded after ${formatCount(minutes, 'idle minute')}.`,
        );
      },
    });
    // Whoever waits for the load hears how it failed, but there may be nobody.
    instance.loaded.promise.catch(() => undefined);
    void instance.process.ended.then((reason) => {
      this.#remove(instance, 'failed', reason);
    });
    this.#all = [...this.#all, instance];

    const earlier = this.#queue;
    const placed = Promise.withResolvers<undefined>();
    const onPlaced = (): void => {
      placed.resolve(undefined);
    };
    this.#queue = earlier.then(() => placed.promise);
    this.#load(instance, earlier, onPlaced)
      .catch((error: unknown) => {
        this.#remove(instance, 'failed', messageOf(error));
      })
      .finally(onPlaced);
    return instance;
  }

  async #load(instance: ModelInstance, earlier: Promise<unknown>, onPlaced: () => void): Promise<void> {
    const [{ model, outcomes }] = await Promise.all([
      checkModel(instance.model, this.#options),
      earlier,
      this.#options.beforeLoad?.(),
    ]);
    instance.checked = model;
    if (model.files.drafter) instance.watch(model.files.drafter);
    await this.#makeRoom(instance, model);
    await this.vacated;
    const neighbours = { staying: vramOf(this.#settled()), leaving: 0 };
    for await (const event of instance.process.call('load', { ...model, neighbours })) {
      if (event.type === 'progress') instance.progress = event.fraction;
      else if (event.type === 'planned') {
        instance.footprint = event.footprint;
        this.#reportOn(instance);
        for (const outcome of outcomes) this.#options.activity.record(outcome);
        onPlaced();
      } else if (instance.footprint) {
        const { ram, vram } = instance.footprint.memory;
        instance.placement = event.placement;
        instance.touch();
        this.#note(instance, 'loaded', `${model.name} was loaded (${formatBytes(ram + vram)}).`);
        instance.loaded.resolve({ placement: event.placement, footprint: instance.footprint });
        return;
      }
      this.#publish();
    }
    throw new Error(`The engine did not load ${model.name}.`);
  }

  /** A model is sized as if it were alone, so what it gets never depends on which others happen to be loaded. */
  async #makeRoom(newcomer: ModelInstance, model: ModelToLoad): Promise<void> {
    const isNamesake = (other: ModelInstance): boolean => other.model.name === model.name;
    if (this.#settled().length === 0) return;
    await this.vacated;
    const neighbours = { staying: 0, leaving: vramOf(this.#settled()) };
    const footprint = await newcomer.process.ask('measure', { ...model, neighbours });
    const ramRoom = this.#options.sharedBytes ?? thisMachine().memoryBytes * COMFORTABLE_SHARE;

    const changes = this.residency.watch();
    try {
      while (!(await changes.next()).done && this.#all.includes(newcomer)) {
        const others = this.#settled().filter((other) => !isNamesake(other));
        const leaving = [
          ...this.#settled().filter(isNamesake),
          ...chooseEvictions(footprint, others, ramRoom),
        ];
        if (!newcomer.wanted && newcomer.requests === 0 && leaving.length > 0) {
          this.#remove(newcomer, 'unloaded', `Nothing waits for ${model.name} any more.`);
        } else if (leaving.some(({ requests }) => requests > 0)) this.#wait(newcomer, leaving);
        else {
          newcomer.waitingFor = [];
          for (const other of leaving) this.#evict(other, model.name);
          return;
        }
      }
    } finally {
      await changes.return();
    }
  }

  /** The models to be evicted take no new request meanwhile, or a steady stream would keep the newcomer out. */
  #wait(newcomer: ModelInstance, leaving: ModelInstance[]): void {
    const names = (instances: ModelInstance[]): string[] => instances.map(({ model }) => model.name).sort();
    if (isDeepStrictEqual(names(newcomer.waitingFor), names(leaving))) return;
    newcomer.waitingFor = leaving;
    const busy = names(leaving.filter(({ requests }) => requests > 0)).join(' and ');
    this.#note(newcomer, 'waiting', `${newcomer.model.name} will load when ${busy} has finished.`);
  }

  #evict(instance: ModelInstance, newcomer: string): void {
    const { name } = instance.model;
    const reason = `Loading stopped, to load ${newcomer}.`;
    const cause = instance.outdated ? ', since its file has changed' : ' with other settings';
    if (name === newcomer) this.#remove(instance, 'replaced', `${name} is reloaded${cause}.`, reason);
    else this.#remove(instance, 'evicted', `${name} was unloaded to make room for ${newcomer}.`, reason);
  }

  #settled(): Settled[] {
    return this.#all.filter((instance): instance is Settled => instance.footprint !== undefined);
  }

  /** The outcomes of a load replace those of the load before it. */
  #reportOn(instance: ModelInstance | undefined): void {
    this.#described = instance;
    this.#options.activity.forget('model.');
  }

  #note({ model }: ModelInstance, kind: Swap['kind'], message: string): void {
    const id = (this.#swaps.at(-1)?.id ?? 0) + 1;
    const swap = { id, time: Date.now(), model: model.name, kind, message };
    this.#swaps = [...this.#swaps, swap].slice(-REMEMBERED_SWAPS);
    if (kind === 'failed') this.#options.activity.log.error(message);
    // A load has its own outcomes, and the user knows what they asked for.
    else if (kind !== 'loaded' && kind !== 'unloaded') this.#options.activity.log.info(message);
    this.#publish();
  }

  readonly #publish = (): void => {
    const status = this.#failure ?? statusOf(this.#latest);
    if (!isDeepStrictEqual(status, this.status.value)) this.status.set(status);
    this.residency.set({ models: this.#all.map((instance) => instance.describe()), swaps: this.#swaps });
  };
}

function statusOf(instance: ModelInstance | undefined): EngineStatus {
  if (!instance) return { state: 'idle' };
  const { model, placement, progress } = instance;
  if (placement) return { state: 'ready', model: model.name, placement };
  return { state: 'loading', model: model.name, progress };
}

function vramOf(instances: Settled[]): number {
  return instances.reduce((sum, { footprint }) => sum + footprint.memory.vram, 0);
}

export function overwrittenMessage({ name }: LocalModel): string {
  return `${name} stopped: the model file was changed, cut or unplugged while in use. Ask again to load it afresh.`;
}

interface Occupant {
  footprint: Footprint;
  requests: number;
  lastUsed: number;
}

/** For what comes and goes in a model's process, such as a prompt on its way to the disk. */
const HEADROOM_BYTES = 300e6;

function ramOf({ memory, unified }: Footprint): number {
  return HEADROOM_BYTES + memory.ram + (unified ? memory.vram : 0);
}

/**
 * The loaded models to evict, so that the newcomer fits in `ramRoom` and on the GPU. Idle models go before busy ones,
 * and then the least recently used. A model stays if evicting it would not help. A newcomer too large to share evicts all.
 */
export function chooseEvictions<T extends Occupant>(
  newcomer: Footprint,
  occupants: T[],
  ramRoom: number,
): T[] {
  const ramLeft = Math.max(0, ramRoom - ramOf(newcomer));
  const vramLeft = newcomer.memory.vram > 0 ? Math.max(0, newcomer.gpuRoom - newcomer.memory.vram) : Infinity;
  const dearestFirst = occupants.toSorted(
    (a, b) => Math.sign(b.requests) - Math.sign(a.requests) || b.lastUsed - a.lastUsed,
  );

  const kept = { ram: 0, vram: 0 };
  const leaving: T[] = [];
  for (const occupant of dearestFirst) {
    const ram = kept.ram + ramOf(occupant.footprint);
    const vram = kept.vram + occupant.footprint.memory.vram;
    if (ram <= ramLeft && vram <= vramLeft) Object.assign(kept, { ram, vram });
    else leaving.push(occupant);
  }
  return leaving;
}
