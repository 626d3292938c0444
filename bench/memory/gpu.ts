import { formatCount } from '../../contract/format.ts';
import type { LoadOptions } from '../../contract/load-options.ts';
import { Activity } from '../../main/activity/activity.ts';
import { Engine } from '../../main/engine/supervisor/engine.ts';
import { filesAt } from '../../main/gguf/model-files.ts';
import { usedOnCards } from '../support/card.ts';
import type { Row } from '../support/suite.ts';
import { estimateRow, fill } from './compare.ts';
import { sizeableModel, type WeightType } from './models.ts';
import { residentBytes } from './resident.ts';

const FILLED = 1900;

type Case = [Parameters<typeof sizeableModel>[0], Omit<LoadOptions, 'adapters'>, WeightType?];

const CASES: Case[] = [
  ['qwen3', { contextLength: 2048 }],
  ['qwen3', { contextLength: 131_072 }],
  ['qwen3', { contextLength: 65_536, cacheTypeK: 'q8_0', cacheTypeV: 'q8_0' }],
  ['qwen3moe', { contextLength: 32_768 }],
  ['lfm2', { contextLength: 32_768 }],
  ['llama', { contextLength: 32_768, gpuLayers: 3 }],
  ['llama', { contextLength: 16_384, flashAttention: false }],
  ['qwen3', { contextLength: 2048, flashAttention: false }],
  ['llama', { contextLength: 16_384 }, 'F16'],
];

async function measure([name, options, type = 'Q8_0']: Case): Promise<Row> {
  const model = { name, files: filesAt(await sizeableModel(name, type)), options };
  const engine = new Engine({ activity: new Activity() });
  try {
    const before = usedOnCards();
    const held = await fill(engine, model, FILLED);
    const [loaded] = engine.residency.value.models;
    if (!loaded || engine.pid === undefined) throw new Error(`${name} did not stay loaded.`);
    if (loaded.placement?.backend !== 'cuda')
      throw new Error(`${name} is not on CUDA. \`gesso doctor\` says why.`);
    const ram = [loaded.memory.ram, residentBytes(engine.pid)].map((bytes) => Math.round(bytes / 1e6));
    return estimateRow(loaded.memory.vram, usedOnCards() - before, {
      name: `${name} in ${type}, ${Object.entries(options).flat().join(' ')}`,
      peer_name: 'nvidia-smi',
      dispatch: 'cuda',
      note: `${formatCount(held, 'token')} in the context; main memory ${ram.join(' MB estimated, ')} MB resident`,
    });
  } finally {
    await engine.close();
  }
}

/** The estimate of a GPU's memory beside what the driver says is in use. */
export async function gpuRows(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const item of CASES) rows.push(await measure(item));
  return rows;
}
