import { GGMLQuantizationType, gguf } from '@huggingface/gguf';
import { buildNative } from '../../scripts/native/build.ts';
import { run } from '../../scripts/support/command.ts';
import { storedBytes, type StoredType } from '../../tests/native/diffusion-gemma/support/raw-gguf.ts';

/** Bytes read from memory, and 8-bit operations, of which a multiplication with its addition is two. */
interface Work {
  bytes: number;
  operations: number;
}

/** The most that the threads do in a millisecond. */
export interface Limits extends Work {
  instructions: string;
}

export interface Pass {
  rows: number;
  /** How many of the rows get logits. */
  outputs: number;
  /** The tokens that are in the cache before it. */
  context?: number;
}

export interface Costs {
  hasGroupedQueries: boolean;
  /** The least that a pass must do: each weight and cached value read once, and the products of the weights. */
  of: (pass: Pass) => Work;
}

/** A key and a value, of 16 bits each. */
const CACHED_BYTES = 4;

export async function measureLimits(threads: number): Promise<Limits> {
  const sources = ['bench/serve/limits/*.cpp', 'native/platform/{cpu_features,workers}.cpp'];
  const program = await buildNative({ name: 'limits', sources });
  return JSON.parse(await run({ program, args: [String(threads)] })) as Limits;
}

export async function costsOf(path: string): Promise<Costs> {
  const { metadata, tensorInfos } = await gguf(path, { allowLocalFile: true });
  const key = (name: string): unknown =>
    (metadata as Record<string, unknown>)[`${metadata['general.architecture']}.${name}`];
  const slides = (key('attention.sliding_window_pattern') ?? []) as boolean[];
  const head = tensorInfos.some(({ name }) => name === 'output.weight') ? 'output' : 'token_embd';
  // The last layer's feed-forward part, like the head, runs only for the rows that get logits.
  const forOutputs = new RegExp(`^(${head}\\.|blk\\.${Number(key('block_count')) - 1}\\.ffn_)`);
  // Of the other embeddings, a pass reads only its tokens' rows.
  const used = tensorInfos.filter(({ name }) => !name.includes('token_embd') || forOutputs.test(name));

  const of = ({ rows, outputs, context = 0 }: Pass): Work => {
    const work = { bytes: 0, operations: 0 };
    for (const { name, dtype, shape: lengths } of used) {
      const shape = lengths.map(Number);
      const count = forOutputs.test(name) ? outputs : rows;
      const chance = name.includes('_exps')
        ? Number(key('expert_used_count')) / Number(key('expert_count'))
        : 1;
      const bytes = storedBytes({ type: GGMLQuantizationType[dtype] as StoredType, shape });
      work.bytes += bytes * (1 - (1 - chance) ** count);
      work.operations += 2 * count * chance * shape.reduce((product, length) => product * length);
      const layer = /^blk\.(\d+)\.attn_k\.weight/.exec(name)?.[1];
      if (layer === undefined) continue;
      const window = slides[Number(layer)] ? Number(key('attention.sliding_window')) : Infinity;
      work.bytes += CACHED_BYTES * (shape[1] ?? 0) * Math.min(context, window);
    }
    return work;
  };
  return { hasGroupedQueries: key('attention.head_count_kv') !== key('attention.head_count'), of };
}

/** How near work that took `milliseconds` came to whichever limit binds it. */
export function shareOfLimit(work: Work, milliseconds: number, limits: Limits): string {
  const [reading, multiplying] = [work.bytes / limits.bytes, work.operations / limits.operations];
  const share = Math.round((100 * Math.max(reading, multiplying)) / milliseconds);
  return reading > multiplying
    ? `${share}% of ${(limits.bytes / 1e6).toFixed(1)} GB/s`
    : `${share}% of ${Math.round(limits.operations / 1e6)} GOP/s (${limits.instructions})`;
}
