import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { LoadPlan, Residency } from '../../../contract/engine.ts';
import type { LoadOptions } from '../../../contract/load-options.ts';
import type { Activity } from '../../activity/activity.ts';
import { familyOf, poolingOf } from '../../gguf/family.ts';
import { readHeaderSync } from '../../gguf/header.ts';
import { partEnding, partsOf } from '../../gguf/split.ts';
import type { LocalModel } from '../../inference/generation.ts';
import { messageOf } from '../../support/errors.ts';
import type { Live } from '../../support/live.ts';
import type { ModelToLoad } from '../protocol/calls.ts';
import { SpareProcess, type EngineProcess } from './engine-process.ts';
import { checkModel, type Surroundings } from './model-check.ts';

/** Long enough to think between two changes of a setting. */
const IDLE_MS = 60_000;

interface PlannerOptions extends Surroundings {
  activity: Activity;
  /** The loaded models, which would make way. */
  residency?: Live<Residency>;
}

/** A model that is not on this disk. */
export interface HeadersToPlan {
  name: string;
  /** For each part, in order, a start of its file that holds the whole header. */
  headers: Uint8Array[];
  options: LoadOptions;
}

/**
 * Says what a load would choose and take, by the very code that a load runs. That needs llama.cpp and the GPU's
 * driver, so it has an engine process of its own, which loads no weights and leaves when it is not asked.
 */
export class Planner {
  readonly #options: PlannerOptions;
  readonly #process: SpareProcess;
  #usesGpu: boolean | undefined;
  #headersFolder: string | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #idleTimer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(options: PlannerOptions) {
    this.#options = options;
    this.#process = new SpareProcess(options.activity);
  }

  plan(model: LocalModel): Promise<LoadPlan> {
    return this.#ask(async () => (await checkModel(model, this.#options)).model);
  }

  planHeaders({ name, headers, options }: HeadersToPlan): Promise<LoadPlan> {
    return this.#ask(async () => {
      const path = await this.#write(headers);
      try {
        const { metadata } = readHeaderSync(path);
        const architecture = String(metadata.get('general.architecture'));
        const kind = { family: familyOf(architecture, metadata), pooling: poolingOf(architecture, metadata) };
        const files = { weights: partsOf(path) };
        return { name, files, options, ...kind, findingsPath: this.#options.findingsPath };
      } catch (error) {
        throw new Error(`${name} ${messageOf(error)}`, { cause: error });
      }
    });
  }

  /** Ends the planner's process, once it has answered. That frees what the GPU's driver holds for it. */
  release(): Promise<void> {
    return this.#inTurn(async () => {
      clearTimeout(this.#idleTimer);
      await this.#stop();
      if (this.#headersFolder) await rm(this.#headersFolder, { recursive: true, force: true });
      this.#headersFolder = undefined;
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#stop();
    await this.release();
  }

  #ask(prepare: () => Promise<ModelToLoad>): Promise<LoadPlan> {
    return this.#inTurn(async () => {
      clearTimeout(this.#idleTimer);
      try {
        const model = await prepare();
        const process = await this.#processFor(model.options.gpuLayers !== 0);
        const loaded = this.#options.residency?.value.models ?? [];
        const neighbours = { staying: 0, leaving: loaded.reduce((sum, { memory }) => sum + memory.vram, 0) };
        return await process.ask('plan', { ...model, neighbours });
      } finally {
        this.#idleTimer = setTimeout(() => void this.release().catch(() => undefined), IDLE_MS).unref();
      }
    });
  }

  /** A process opens one build of llama.cpp, and a model that is kept off the GPU gets another. */
  async #processFor(useGpu: boolean): Promise<EngineProcess> {
    if (this.#usesGpu !== useGpu) await this.#stop();
    if (this.#closed) throw new Error('Gesso is shutting down.');
    this.#usesGpu = useGpu;
    return this.#process.running();
  }

  #stop(): Promise<void> {
    return this.#process.stop('The estimate was cancelled.');
  }

  /** The files are named for their content, so that the process can cache a header. Returns the first part's path. */
  async #write(headers: Uint8Array[]): Promise<string> {
    this.#headersFolder ??= await mkdtemp(join(tmpdir(), 'gesso-headers-'));
    const stem = headers.reduce((hash, header) => hash.update(header), createHash('sha256')).digest('hex');
    const ending = headers.length > 1 ? partEnding(1, headers.length) : '.gguf';
    const first = join(this.#headersFolder, stem + ending);
    for (const [index, path] of partsOf(first).entries()) {
      if (!existsSync(path)) await writeFile(path, headers[index] ?? '');
    }
    return first;
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => undefined);
    return result;
  }
}
