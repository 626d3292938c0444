import { formatCount } from '../contract/format.ts';
import type { LoadOptions } from '../contract/load-options.ts';
import { Activity } from '../main/activity/activity.ts';
import { Engine } from '../main/engine/supervisor/engine.ts';
import { filesAt } from '../main/gguf/model-files.ts';
import { realModel } from '../tests/support/real-model.ts';
import { estimateRow, fill } from './memory/compare.ts';
import { gpuRows } from './memory/gpu.ts';
import { sizeableModel, type WeightType } from './memory/models.ts';
import { residentBytes } from './memory/resident.ts';
import type { Row, Suite } from './support/suite.ts';

/** A longer context would take minutes to fill. Its cache is resident all the same, since llama.cpp clears it. */
const MOST_FILLED = 2048;
const LONG_CONTEXT_FILLED = 160;

const Q8 = { cacheTypeK: 'q8_0', cacheTypeV: 'q8_0' } as const;
const Q4 = { cacheTypeK: 'q4_0', cacheTypeV: 'q4_0' } as const;

interface Case {
  model: 'SmolLM2-135M' | Parameters<typeof sizeableModel>[0];
  options: LoadOptions & { contextLength: number };
  /** By default Q8_0. */
  type?: WeightType;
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
  { model: 'qwen3moe', options: { contextLength: 512 }, type: 'Q4_K' },
  { model: 'qwen3moe', options: { contextLength: 1024, cpuKernels: false }, type: 'Q4_K' },
  { model: 'gemma3', options: { contextLength: 1024 } },
  { model: 'mamba', options: { contextLength: 512 } },
];
const QUICK_CASES = 3;

async function measure({ model: name, options, type }: Case): Promise<Row> {
  const path = name === 'SmolLM2-135M' ? (await realModel()).path : await sizeableModel(name, type);
  const model = { name, files: filesAt(path), options: { ...options, gpuLayers: 0 } };
  const engine = new Engine({ activity: new Activity() });
  try {
    await engine.load(model);
    const { pid } = engine;
    const estimate = engine.residency.value.models[0]?.memory.ram;
    if (pid === undefined || estimate === undefined) throw new Error(`${name} did not stay loaded.`);

    const { contextLength, cacheTypeK = 'f16' } = options;
    const length = contextLength > MOST_FILLED ? LONG_CONTEXT_FILLED : contextLength;
    const held = await fill(engine, model, length);

    return estimateRow(estimate, residentBytes(pid), {
      name: `${name}${type ? ` ${type}` : ''}, context ${contextLength}, ${cacheTypeK} cache`,
      peer_name: 'resident memory',
      dispatch: `cpu${options.flashAttention === false ? ', no flash attention' : ''}${options.cpuKernels === false ? ", llama.cpp's kernels" : ''}`,
      note: `${formatCount(held, 'token')} in the context`,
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
  const rows: Row[] = [];
  for (const item of quick ? CASES.slice(0, QUICK_CASES) : CASES) rows.push(await measure(item));
  return rows.sort((one, other) => one.name.localeCompare(other.name, 'en', { numeric: true })).concat(onGpu);
};
