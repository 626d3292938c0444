import { isDeepStrictEqual } from 'node:util';
import { formatBytes } from '../../../contract/format.ts';
import { COMFORTABLE_SHARE, thisMachine } from '../../support/machine.ts';
import { messageOf } from '../../support/errors.ts';
import type { ModelChoice } from '../../inference/generation.ts';
import { inspectModel, type Surroundings } from './inspect.ts';
import type { ModelToLoad } from '../protocol/calls.ts';
import type { Resident } from './resident.ts';
import type { Residents } from './residents.ts';
import { mustLeave, type Footprint } from '../protocol/room.ts';

export interface LoaderOptions extends Surroundings {
  /** Frees whatever would distort the GPU's figures. */
  beforeLoad?: () => Promise<void>;
  /** The main memory that several models may take together. One alone may take more. */
  sharedBytes?: number;
}

type Settled = Resident & { footprint: Footprint };

/** Finds room for each new model and loads it. They are given room one at a time, in order. */
export class Loader {
  readonly #residents: Residents;
  readonly #options: LoaderOptions;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(residents: Residents, options: LoaderOptions) {
    this.#residents = residents;
    this.#options = options;
  }

  start(model: ModelChoice): Resident {
    const resident = this.#residents.add(model);
    const earlier = this.#queue;
    const placed = Promise.withResolvers<undefined>();
    const onPlaced = (): void => {
      placed.resolve(undefined);
    };
    this.#queue = earlier.then(() => placed.promise);
    this.#load(resident, earlier, onPlaced)
      .catch((error: unknown) => {
        this.#residents.remove(resident, 'failed', messageOf(error));
      })
      .finally(onPlaced);
    return resident;
  }

  async #load(resident: Resident, earlier: Promise<unknown>, onPlaced: () => void): Promise<void> {
    const [model] = await Promise.all([
      inspectModel(resident.model, this.#options),
      earlier,
      this.#options.beforeLoad?.(),
    ]);
    if (model.files.drafter) resident.watch(model.files.drafter);
    await this.#makeRoom(resident, model);
    await this.#residents.vacated;
    const neighbours = { staying: vramOf(this.#settled()), leaving: 0 };
    for await (const event of resident.process.call('load', { ...model, neighbours })) {
      if (event.type === 'progress') resident.progress = event.fraction;
      else if (event.type === 'planned') {
        resident.footprint = event.footprint;
        this.#residents.describe(resident);
        onPlaced();
      } else if (resident.footprint) {
        const { ram, vram } = resident.footprint.memory;
        resident.placement = event.placement;
        resident.touch();
        this.#residents.note(resident, 'loaded', `${model.name} was loaded (${formatBytes(ram + vram)}).`);
        resident.loaded.resolve({ placement: event.placement, footprint: resident.footprint });
        return;
      }
      this.#residents.publish();
    }
    throw new Error(`The engine did not load ${model.name}.`);
  }

  /** A model is sized as if it were alone, so what it gets never depends on which others happen to be loaded. */
  async #makeRoom(newcomer: Resident, model: ModelToLoad): Promise<void> {
    const isNamesake = (other: Resident): boolean => other.model.name === model.name;
    if (this.#settled().length === 0) return;
    await this.#residents.vacated;
    const neighbours = { staying: 0, leaving: vramOf(this.#settled()) };
    const footprint = await newcomer.process.ask('measure', { ...model, neighbours });
    const ramRoom = this.#options.sharedBytes ?? thisMachine().memoryBytes * COMFORTABLE_SHARE;

    const changes = this.#residents.live.watch();
    try {
      while (!(await changes.next()).done && this.#residents.all.includes(newcomer)) {
        const others = this.#settled().filter((other) => !isNamesake(other));
        const leaving = [...this.#settled().filter(isNamesake), ...mustLeave(footprint, others, ramRoom)];
        if (!newcomer.wanted && newcomer.requests === 0 && leaving.length > 0) {
          this.#residents.remove(newcomer, 'unloaded', `Nothing waits for ${model.name} any more.`);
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

  /** Those that it waits for take no new request meanwhile, or a steady stream would keep it out for good. */
  #wait(newcomer: Resident, leaving: Resident[]): void {
    const names = (residents: Resident[]): string[] => residents.map(({ model }) => model.name).sort();
    if (isDeepStrictEqual(names(newcomer.waitingFor), names(leaving))) return;
    newcomer.waitingFor = leaving;
    const busy = names(leaving.filter(({ requests }) => requests > 0)).join(' and ');
    this.#residents.note(newcomer, 'waiting', `${newcomer.model.name} will load when ${busy} has finished.`);
  }

  #evict(resident: Resident, newcomer: string): void {
    const { name } = resident.model;
    const reason = `Loading stopped, to load ${newcomer}.`;
    const cause = resident.outdated ? ', since its file has changed' : ' with other settings';
    if (name === newcomer)
      this.#residents.remove(resident, 'replaced', `${name} is reloaded${cause}.`, reason);
    else
      this.#residents.remove(
        resident,
        'evicted',
        `${name} was unloaded to make room for ${newcomer}.`,
        reason,
      );
  }

  #settled(): Settled[] {
    return this.#residents.all.filter((resident): resident is Settled => resident.footprint !== undefined);
  }
}

function vramOf(residents: Settled[]): number {
  return residents.reduce((sum, { footprint }) => sum + footprint.memory.vram, 0);
}
