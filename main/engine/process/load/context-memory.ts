import type { GgufInsightsResourceRequirements } from 'node-llama-cpp';
import type { Memory } from '../../../../contract/engine.ts';
import type { ModelToLoad } from '../../protocol/calls.ts';
import { cacheTypesFor } from './cache-types.ts';
import type { Insights } from './header.ts';
import type { Layout } from './memory-plan.ts';
import { vocabularyOf } from './process-memory.ts';

/** A model that is being sized. */
export interface Subject extends ModelToLoad {
  /** The GGUF that is sized: the model's weights, or its drafter. */
  path: string;
  insights: Insights;
}

/** The most tokens in one pass, and the most rows of logits for each of its sequences, of which one is usual. */
export interface Step {
  batchSize: number;
  rows: number;
  sequences?: number;
}

export const NONE: Memory = { ram: 0, vram: 0 };
/** llama.cpp rounds a cache up to this many tokens. */
const PADDING = 256;

export function memoryOf({ cpuRam, gpuVram }: GgufInsightsResourceRequirements): Memory {
  return { ram: cpuRam, vram: gpuVram };
}

export function sum(...parts: Memory[]): Memory {
  return parts.reduce((total, { ram, vram }) => ({ ram: total.ram + ram, vram: total.vram + vram }), NONE);
}

/** A context's cache and working memory, from dry runs in which llama.cpp allocates nothing. */
export async function contextMemory(subject: Subject, layout: Layout, step: Step): Promise<Memory> {
  const { insights, options, pooling } = subject;
  const { batchSize, sequences = 1 } = step;
  const { keyType, valueType } = cacheTypesFor(subject, insights.ggufFileInfo);
  const dryRun = (contextSize: number, sequences: number, flashAttention?: boolean): Promise<Memory> =>
    insights
      .estimateContextResourceRequirementsV2({
        contextSize,
        modelGpuLayers: layout.gpuLayers,
        batchSize,
        sequences,
        isEmbeddingContext: pooling !== undefined,
        flashAttention: flashAttention ?? 'auto',
        kvCacheKeyType: keyType,
        kvCacheValueType: valueType,
      })
      .then(memoryOf);

  // A dry run gives each sequence a cache of its own, where ours share one. So it is run with a single sequence,
  // and what the others add, each with a window or a recurrent state, is the difference between two more runs.
  const shared = await dryRun(layout.contextLength, 1, options.flashAttention);
  const total = withoutSpareLogits(shared, subject, layout, step);
  if (sequences === 1 || !(insights.isRecurrent || insights.isHybrid || insights.swaSize)) return total;
  const share = Math.ceil(layout.contextLength / sequences / PADDING) * PADDING;
  const apart = await dryRun(share, sequences);
  const together = await dryRun(share * sequences, 1);
  return sum(total, {
    ram: Math.max(0, apart.ram - together.ram),
    vram: Math.max(0, apart.vram - together.vram),
  });
}

/** A dry run has a row of logits for every token of a batch, and our context only for the rows that it reads. */
function withoutSpareLogits(memory: Memory, subject: Subject, { gpuLayers }: Layout, step: Step): Memory {
  const { family, pooling, insights } = subject;
  if (family !== 'autoregressive' || pooling) return memory;
  const row = vocabularyOf(insights.ggufFileInfo).tokens * Float32Array.BYTES_PER_ELEMENT;
  const spare = Math.max(0, step.batchSize - step.rows) * row;
  const place = gpuLayers > 0 ? 'vram' : 'ram';
  return { ...memory, [place]: Math.max(0, memory[place] - spare) };
}
