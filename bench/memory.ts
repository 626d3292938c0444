import { formatBytes, formatCount } from '../contract/format.ts';
import type { LoadOptions } from '../contract/load-options.ts';
import { Activity } from '../main/activity/activity.ts';
import { Engine } from '../main/engine/supervisor/engine.ts';
import { filesAt } from '../main/gguf/model-files.ts';
import { realModel } from '../tests/support/real-model.ts';
import { estimateRow, fill } from './memory/compare.ts';
import { gpuRows } from './memory/gpu.ts';
import { sizeableModel } from './memory/models.ts';
import { residentBytes, watchMapping } from './memory/resident.ts';
import type { Row, Suite } from './support/suite.ts';

/** A longer context would take minutes to fill. Its cache is resident all the same, since llama.cpp clears it. */
const MOST_FILLED = 2048;
const LONG_CONTEXT_FILLED = 160;

const Q8 = { cacheTypeK: 'q8_0', cacheTypeV: 'q8_0' } as const;
const Q4 = { cacheTypeK: 'q4_0', cacheTypeV: 'q4_0' } as const;

interface Case {
  model: 'SmolLM2-135M' | Parameters<typeof sizeableModel>[0];
  options: LoadOptions & { contextLength: number };
  /** Has weights that llama.cpp may copy into another order for the CPU, leaving the file's own pages unused. */
  repacked?: boolean;
}

const CASES: Case[] = [
  { model: 'SmolLM2-135M', options: { contextLength: 512 } },
  { model: 'qwen3', options: { contextLength: 65_536, ...Q4 } },
  { model: 'lfm2', options: { contextLength: 2048 } },
  { model: 'SmolLM2-135M', options: { contextLength: 32_768 } },
  { model: 'SmolLM2-135M', options: { contextLength: 16_384, ...Q8 } },
  {
    model: 'llama',
    options: { contextLength: 2048, cacheTypeK: 'f32', cacheTypeV: 'f32', flashAttention: false },
  },
  { model: 'qwen3moe', options: { contextLength: 512, ...Q8 } },
  { model: 'qwen3moe', options: { contextLength: 512 }, repacked: true },
  { model: 'gemma3', options: { contextLength: 1024 } },
  { model: 'mamba', options: { contextLength: 512 } },
];
const QUICK_CASES = 3;

async function measure({ model: name, options, repacked }: Case): Promise<Row> {
  const path =
    name === 'SmolLM2-135M'
      ? (await realModel()).path
      : await sizeableModel(name, repacked ? 'Q4_K' : 'Q8_0');
  const model = { name, files: filesAt(path), options: { ...options, gpuLayers: 0 } };
  const engine = new Engine({ activity: new Activity() });
  try {
    await engine.load(model);
    const { pid } = engine;
    const estimate = engine.residency.value.models[0]?.memory.ram;
    if (pid === undefined || estimate === undefined) throw new Error(`${name} did not stay loaded.`);
    const unused = repacked ? watchMapping(pid, path) : undefined;

    const { contextLength, cacheTypeK = 'f16' } = options;
    const length = contextLength > MOST_FILLED ? LONG_CONTEXT_FILLED : contextLength;
    const held = await fill(engine, model, length);

    const dropped = unused?.() ?? 0;
    return estimateRow(estimate, residentBytes(pid) - dropped, {
      name: `${name}${repacked ? ' Q4_K' : ''}, context ${contextLength}, ${cacheTypeK} cache`,
      peer_name: 'resident memory',
      dispatch: options.flashAttention === false ? 'cpu, no flash attention' : 'cpu',
      note: `${formatCount(held, 'token')} in the context${unused ? `; less ${formatBytes(dropped)} of the file that is no longer read` : ''}`,
    });
  } finally {
    await engine.close();
  }
}

/** `cuda` runs only when it is asked for. */
export const PARTS = ['cpu', 'cuda'];

/** The estimate beside what the engine's process really holds. It fails if one is out by more than a tenth. */
export const suite: Suite = async ({ quick, parts = ['cpu'] }) => {
  const onGpu = parts.includes('cuda') ? await gpuRows() : [];
  if (!parts.includes('cpu')) return onGpu;
  const cases = CASES.filter(({ repacked }) => !repacked || process.platform === 'linux');
  const rows: Row[] = [];
  for (const item of quick ? cases.slice(0, QUICK_CASES) : cases) rows.push(await measure(item));
  return rows.sort((one, other) => one.name.localeCompare(other.name, 'en', { numeric: true })).concat(onGpu);
};
