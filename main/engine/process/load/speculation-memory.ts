// node-llama-cpp's dry runs have neither snapshots nor a head's context, so these are sized from the header.
import type { GgufFileInfo } from 'node-llama-cpp';
import type { Memory } from '../../../../contract/engine.ts';
import { tensorBytes } from '../../../gguf/tensor-types.ts';
import { ENCODER_ROWS, HEAD_BATCH, HEAD_SPARE_CELLS, type DrafterSetup } from '../jobs/setup.ts';
import type { Step } from './context-memory.ts';
import type { Insights } from './header.ts';
import { elementsOf } from './layers.ts';
import { NONE, placed, sum } from './memory.ts';
import type { Layout } from './memory-plan.ts';
import { vocabularyOf } from './process-memory.ts';

/** The architectures whose recurrent state llama.cpp can roll back. A test holds the list to its source. */
export const ROLLBACK_ARCHITECTURES = `
  bailingmoe3 clover_moe deepseek4 deepseek41 glm5-next kimi-k3 lfm2 lfm2moe lfm3 nemotron_h nemotron_h_moe qwen35
  qwen35moe qwen4exp
`
  .trim()
  .split(/\s+/);

const FLOAT = Float32Array.BYTES_PER_ELEMENT;
const HALF = Uint16Array.BYTES_PER_ELEMENT;
const CONVOLUTION = /^blk\.(\d+)\.(ssm_conv1d|ssm_conv1d_[qkv]|shortconv\.conv)\.weight$/;
const CACHED = /\.attn_(k|v|kv_a_mqa)\.weight$/;
/** A head's graph holds its logits, and the two parts of their shortened form, and those joined. */
const LOGITS_COPIES = 3;
/** Beside a tap, llama.cpp keeps this many arrays on the host for each row. */
const HOST_ARRAYS = 4;

/** `count` more copies of a sequence's recurrent state. Each layer's lie with that layer. */
export function snapshotMemory(
  { ggufFileInfo: file, totalLayers }: Insights,
  { gpuLayers }: Layout,
  count: number,
): Memory {
  if (!ROLLBACK_ARCHITECTURES.includes(file.metadata.general.architecture)) return NONE;
  const { ssm, kda } = file.architectureMetadata as {
    ssm?: { inner_size?: number; state_size?: number };
    kda?: { head_dim?: number };
  };
  const layers = (file.fullTensorInfo ?? []).flatMap(({ name, dimensions }) => {
    const [, layer, kind] = CONVOLUTION.exec(name) ?? [];
    if (layer === undefined) return [];
    const kernel = Number(dimensions[0]);
    const channels = elementsOf(dimensions) / kernel;
    const matrices: Record<string, number> = {
      ssm_conv1d: (ssm?.inner_size ?? 0) * (ssm?.state_size ?? 0),
      ssm_conv1d_v: channels * (kda?.head_dim ?? 0),
    };
    const bytes = count * ((kernel - 1) * channels + (matrices[kind ?? ''] ?? 0)) * FLOAT;
    return [placed(bytes, Number(layer) >= totalLayers - gpuLayers)];
  });
  // A pass holds one layer's snapshots in its working memory.
  return sum(...layers, ...layers.slice(-1));
}

/** A head's weights and context, and the target's states on their way to it. `file` holds the head. */
export function headMemory(head: DrafterSetup, file: GgufFileInfo, layout: Layout, step: Step): Memory {
  const lastLayer = `blk.${(file.architectureMetadata.block_count ?? 0) - 1}.`;
  const tensors = (file.fullTensorInfo ?? []).filter(
    ({ name }) => head.path !== undefined || name.startsWith(lastLayer),
  );
  const onGpu = layout.gpuLayers > 0;
  const weights = tensors.map(({ ggmlType, dimensions }) =>
    placed(tensorBytes(ggmlType, elementsOf(dimensions)) ?? 0, onGpu),
  );
  const cell = tensors.reduce(
    (width, { name, dimensions }) => width + (CACHED.test(name) ? Number(dimensions[1]) : 0),
    0,
  );

  const { sequences = 1, batchSize } = step;
  const hostRows = Math.max(sequences, head.block?.size ?? 0, head.kind === 'eagle3' ? ENCODER_ROWS : 0);
  const graphRows = head.targetLayers.length > 0 ? HEAD_BATCH : sequences;
  const row = vocabularyOf(file).tokens * FLOAT;
  return sum(
    ...weights,
    placed(cell * HALF * (layout.contextLength + HEAD_SPARE_CELLS) + LOGITS_COPIES * graphRows * row, onGpu),
    // The states lie in llama.cpp's buffer, and in the backlog.
    placed(HOST_ARRAYS * hostRows * row + 2 * batchSize * head.stateWidth * FLOAT, false),
  );
}
