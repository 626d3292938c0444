import { availableParallelism, cpus, release } from 'node:os';
import type { Outcome } from '../../../contract/activity.ts';
import type { Placement } from '../../../contract/engine.ts';
import type { Model } from '../../../contract/models.ts';
import type { SamplerTiming } from '../../engine/protocol/diagnosis.ts';
import { thisMachine } from '../../support/machine.ts';
import type { SelfTestResult } from '../../sampler/types.ts';
import type { Services } from '../../services/services.ts';
import { describeKeys } from '../../store/keys/keys.ts';
import { messageOf } from '../../support/errors.ts';
import { ADDON_PATH, VERSION } from '../../support/installation.ts';

/** What `gesso doctor --json` prints. Whatever only the engine knows is null when it does not start. */
export interface Report {
  hardware: { system: string; cpu: string; cores: number; memory_bytes: number };
  versions: { gesso: string; node: string; llama_cpp: string | null; sqlite: string };
  paths: {
    data: string;
    database: string;
    /** Where the keys are, in words. */
    keys: string;
    models: string;
    log: string;
    addon: string;
    llama_cpp: string | null;
  };
  backend: { name: Placement['backend']; gpus: string[]; gpu_memory_bytes: number; threads: number } | null;
  model: {
    name: string;
    backend: Placement['backend'];
    gpu_layers: number;
    total_layers: number;
    context_length: number;
    threads: number;
    logits: Placement['logits'];
  } | null;
  dispatch: Outcome[];
  self_tests: SelfTestResult[];
  timings: SamplerTiming[];
}

/** Never throws for a broken engine or model: that is a failed self-test, beside everything else that is known. */
export async function examine(services: Services): Promise<Report> {
  const { paths, database, engine, activity } = services;
  const selfTests: SelfTestResult[] = [];
  const check = async <T>(name: string, success: string, work: () => Promise<T>): Promise<T | undefined> => {
    try {
      const result = await work();
      selfTests.push({ name, passed: true, detail: success });
      return result;
    } catch (error) {
      selfTests.push({ name, passed: false, detail: messageOf(error) });
      return undefined;
    }
  };

  const diagnosis = await check('engine', 'starts, and opens llama.cpp', () => engine.diagnose());
  selfTests.push(...(diagnosis?.selfTests ?? []));
  const model = diagnosis && modelToTry(services);
  const placed = model && (await check('model', `${model.name} loads`, () => place(services, model.name)));
  const outcomes = [...(diagnosis?.fallbacks ?? []), ...activity.outcomes.value];

  return {
    hardware: {
      system: `${process.platform} ${release()} ${process.arch}`,
      cpu: cpus()[0]?.model.trim() ?? 'unknown',
      cores: availableParallelism(),
      memory_bytes: thisMachine().memoryBytes,
    },
    versions: {
      gesso: VERSION,
      node: diagnosis?.node ?? process.version,
      llama_cpp: diagnosis?.llamaRelease ?? null,
      sqlite: String(database.prepare('SELECT sqlite_version()').pluck().get()),
    },
    paths: {
      data: paths.home,
      database: paths.database,
      keys: describeKeys(database),
      models: paths.models,
      log: paths.log,
      addon: ADDON_PATH,
      llama_cpp: diagnosis?.libraryFolder ?? null,
    },
    backend: diagnosis
      ? {
          name: diagnosis.backend,
          gpus: diagnosis.gpus,
          gpu_memory_bytes: diagnosis.gpuMemoryBytes,
          threads: diagnosis.threads,
        }
      : null,
    model: placed ?? null,
    dispatch: [...new Map(outcomes.map((outcome) => [outcome.message, outcome])).values()],
    self_tests: selfTests,
    timings: diagnosis?.timings ?? [],
  };
}

/** The preferred model, else the quickest to load of those that were added: a found one may run only in its app. */
function modelToTry({ library, preferences }: Services): Model | undefined {
  const models = library.models.value;
  const preferred = models.find(({ name }) => name === preferences.current.value.model);
  return (
    preferred ??
    models.filter(({ problem, foundIn }) => problem === null && !foundIn).sort((a, b) => a.bytes - b.bytes)[0]
  );
}

async function place({ inference, presets }: Services, name: string): Promise<Report['model']> {
  const placement = await inference.load(presets.resolve({ model: name, audience: 'app' }).model);
  if (!placement) return null;
  const { backend, gpuLayers, totalLayers, contextLength, threads, logits } = placement;
  return {
    name,
    backend,
    gpu_layers: gpuLayers,
    total_layers: totalLayers,
    context_length: contextLength,
    threads,
    logits,
  };
}
