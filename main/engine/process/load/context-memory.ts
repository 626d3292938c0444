import type { GgufInsightsResourceRequirements } from 'node-llama-cpp';
import type { Memory } from '../../../../contract/engine.ts';
import { writesTokens } from '../../../gguf/family.ts';
import type { ModelToLoad } from '../../protocol/calls.ts';
import { cacheTypesFor } from './cache-types.ts';
import type { Insights } from './header.ts';
import { excess, NONE, placed, sum } from './memory.ts';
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

/** llama.cpp rounds a cache up to this many tokens. */
const PADDING = 256;

export function memoryOf({ cpuRam, gpuVram }: GgufInsightsResourceRequirements): Memory {
  return { ram: cpuRam, vram: gpuVram };
}

/** A context's cache and working memory, from dry runs in which llama.cpp allocates nothing. */
export async function contextMemory(subject: Subject, layout: Layout, step: Step): Promise<Memory> {
  const { insights, options, pooling } = subject;
  const { sequences = 1 } = step;
  const { keyType, valueType } = cacheTypesFor(subject, insights.ggufFileInfo);
  const dryRun = (
    contextSize: number,
    sequences: number,
    batchSize: number,
    flashAttention?: boolean,
  ): Promise<Memory> =>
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
  // Those have the least batch, so that their working memory hardly differs.
  const shared = await dryRun(layout.contextLength, 1, step.batchSize, options.flashAttention);
  const total = excess(shared, spareLogits(subject, layout, step));
  if (sequences === 1 || !(insights.isRecurrent || insights.isHybrid || insights.swaSize)) return total;
  const share = Math.ceil(layout.contextLength / sequences / PADDING) * PADDING;
  const apart = await dryRun(share, sequences, sequences);
  const together = await dryRun(share * sequences, 1, sequences);
  return sum(total, excess(apart, together));
}

/** A dry run has a row of logits for every token of a batch, and our context only for the rows that it reads. */
export function spareLogits(subject: Subject, layout: Layout, step: Step): Memory {
  if (!writesTokens(subject)) return NONE;
  const { insights } = subject;
  const row = vocabularyOf(insights.ggufFileInfo).tokens * Float32Array.BYTES_PER_ELEMENT;
  return workingMemory(layout, Math.max(0, step.batchSize - step.rows) * row);
}

/** A feed-forward block's gate, its input and their product. In a dry run they hide in the room of the spare logits. */
export function feedForwardMemory({ insights }: Subject, layout: Layout, tokens: number): Memory {
  const shape = insights.ggufFileInfo.architectureMetadata as Partial<
    Record<'feed_forward_length' | 'expert_feed_forward_length' | 'expert_used_count', number | number[]>
  >;
  const widest = (widths: number | readonly number[] = 0): number => Math.max(...[widths].flat().map(Number));
  const expert = widest(shape.expert_feed_forward_length ?? shape.feed_forward_length);
  const width = Math.max(widest(shape.feed_forward_length), expert * widest(shape.expert_used_count));
  return workingMemory(layout, 3 * width * tokens * Float32Array.BYTES_PER_ELEMENT);
}

/** What dry runs miss of a batch of a chosen size: its feed-forward layers, its attention mask and its experts' outputs. */
export function batchMemory(subject: Subject, layout: Layout, tokens: number): Memory {
  const { embedding_length: width = 0, expert_used_count: used = 0 } =
    subject.insights.ggufFileInfo.architectureMetadata;
  const mask = layout.contextLength * Uint16Array.BYTES_PER_ELEMENT;
  const outputs = 2 * Math.max(...[used].flat()) * width * Float32Array.BYTES_PER_ELEMENT;
  return sum(feedForwardMemory(subject, layout, tokens), workingMemory(layout, (mask + outputs) * tokens));
}

function workingMemory({ gpuLayers }: Layout, bytes: number): Memory {
  return placed(bytes, gpuLayers > 0);
}
