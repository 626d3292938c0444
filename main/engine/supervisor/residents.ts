import { isDeepStrictEqual } from 'node:util';
import type { EngineStatus, Residency, Swap } from '../../../contract/engine.ts';
import { formatCount } from '../../../contract/format.ts';
import type { Activity } from '../../activity/activity.ts';
import { Live } from '../../support/live.ts';
import { EngineProcess } from './engine-process.ts';
import type { ModelChoice } from '../../inference/generation.ts';
import { Resident } from './resident.ts';

const REMEMBERED_SWAPS = 20;

/** The models that are loaded or on their way, and the story of their coming and going. */
export class Residents {
  readonly live = new Live<Residency>({ models: [], swaps: [] });
  /** Of the model that was last asked for. */
  readonly status = new Live<EngineStatus>({ state: 'idle' });
  /** Resolves when the processes of unloaded models have gone, and their memory with them. */
  vacated: Promise<unknown> = Promise.resolve();
  readonly #activity: Activity;
  #all: Resident[] = [];
  #swaps: Swap[] = [];
  #latest: Resident | undefined;
  #failure: Extract<EngineStatus, { state: 'failed' }> | undefined;
  /** The model that the activity's `model.` outcomes are about. */
  #described: Resident | undefined;

  constructor(activity: Activity) {
    this.#activity = activity;
  }

  /** In the order in which they were first asked for. */
  get all(): readonly Resident[] {
    return this.#all;
  }

  get latest(): Resident | undefined {
    return this.#latest;
  }

  add(model: ModelChoice): Resident {
    const resident: Resident = new Resident(model, new EngineProcess(this.#activity), {
      changed: this.publish,
      idleFor: (minutes) => {
        this.remove(
          resident,
          'idle',
          `${model.name} was unloaded after ${formatCount(minutes, 'idle minute')}.`,
        );
      },
    });
    // Whoever waits for the load hears how it failed, but there may be nobody.
    resident.loaded.promise.catch(() => undefined);
    void resident.process.ended.then((reason) => {
      this.remove(resident, 'failed', reason);
    });
    this.#all = [...this.#all, resident];
    return resident;
  }

  askFor(resident: Resident): void {
    this.#latest = resident;
    this.#failure = undefined;
    this.publish();
  }

  /** The outcomes of a load replace those of the load before it. */
  describe(resident: Resident | undefined): void {
    this.#described = resident;
    this.#activity.forget('model.');
  }

  /** Whatever it is doing fails with `reason`. */
  remove(resident: Resident, kind: Swap['kind'], message: string, reason = message): void {
    if (!this.#all.includes(resident)) return;
    this.#all = this.#all.filter((other) => other !== resident);
    this.vacated = Promise.all([this.vacated, resident.end(reason)]).then(() => undefined);
    if (this.#described === resident) this.describe(undefined);
    if (this.#latest === resident) {
      this.#latest = this.#all.toSorted((a, b) => a.lastUsed - b.lastUsed).at(-1);
      if (kind === 'failed') this.#failure = { state: 'failed', model: resident.model.name, error: message };
    }
    this.note(resident, kind, message);
  }

  /** Of one model, or of any. */
  forgetFailure(name?: string): void {
    if (name === undefined || this.#failure?.model === name) this.#failure = undefined;
    this.publish();
  }

  note({ model }: Resident, kind: Swap['kind'], message: string): void {
    const id = (this.#swaps.at(-1)?.id ?? 0) + 1;
    const swap = { id, time: Date.now(), model: model.name, kind, message };
    this.#swaps = [...this.#swaps, swap].slice(-REMEMBERED_SWAPS);
    if (kind === 'failed') this.#activity.log.error(message);
    // A load has its own outcomes, and the user knows what they asked for.
    else if (kind !== 'loaded' && kind !== 'unloaded') this.#activity.log.info(message);
    this.publish();
  }

  readonly publish = (): void => {
    const status = this.#failure ?? statusOf(this.#latest);
    if (!isDeepStrictEqual(status, this.status.value)) this.status.set(status);
    this.live.set({ models: this.#all.map((resident) => resident.describe()), swaps: this.#swaps });
  };
}

function statusOf(resident: Resident | undefined): EngineStatus {
  if (!resident) return { state: 'idle' };
  const { model, placement, progress } = resident;
  if (placement) return { state: 'ready', model: model.name, placement };
  return { state: 'loading', model: model.name, progress };
}
