import type { GgufFileInfo } from 'node-llama-cpp';
import type { Outcome } from '../../../../contract/activity.ts';
import { formatBytes } from '../../../../contract/format.ts';
import { writesTokens } from '../../../gguf/family.ts';
import { typeName } from '../../../gguf/tensor-types.ts';
import { info, warning } from '../../../support/outcomes.ts';
import type { Footprint, ModelToLoad } from '../../protocol/calls.ts';
import { loadAddon } from '../addon/addon.ts';
import type { Work } from '../addon/cpu-kernels.ts';
import type { KernelPlan, Use } from '../jobs/kernels.ts';
import { elementsOf, isExpert } from './layers.ts';
import type { Library } from './library.ts';
import type { Layout } from './memory-plan.ts';
import { privateRoom } from './process-memory.ts';
import type { Sizing } from './sizing.ts';
import { twinOf } from './traits.ts';

/** Of all memory, what one model may hold in a form that the system cannot drop. */
const MOST_PRIVATE_SHARE = 0.8;

/** A model that leaves some layers, or their experts, to the CPU. */
interface Subject {
  model: ModelToLoad;
  library: Pick<Library, 'backend'>;
  file: GgufFileInfo;
  sizing: Pick<Sizing, 'draftFile' | 'isMapped' | 'totalLayers'>;
  layout: Layout;
  footprint: Footprint;
}

/** Decides how the weights will lie. The trials then choose the kernels, on the thread that loads the model. */
export function planKernels(subject: Subject, room = privateRoom(MOST_PRIVATE_SHARE)): KernelPlan {
  const { model, library, file, sizing, layout, footprint } = subject;
  const tensors = file.fullTensorInfo ?? [];
  const hasLayers = layout.gpuLayers < sizing.totalLayers;
  const weights = weightsByWork(
    hasLayers
      ? [...tensors, ...(sizing.draftFile?.fullTensorInfo ?? [])]
      : tensors.filter(({ name }) => isExpert(name)),
  );
  if (hasLayers && model.options.flashAttention !== false)
    weights.attention = Math.max(0, ...Object.values(weights));
  // The delta net counts as having no weights, so its kernel is tested but never timed.
  if (hasLayers && tensors.some(({ name }) => /\.ssm_(beta|ba)/.test(name))) weights['delta net'] = 0;

  const need = footprint.memory.ram + (footprint.unified ? footprint.memory.vram : 0);
  const isMapped = sizing.isMapped?.(layout) !== false && !twinOf(file.metadata.general.architecture);
  const fits = !isMapped || need <= room;
  // CUDA and Vulkan are sent the CPU's weights for each large batch, so beside them llama.cpp packs nothing but a draft model.
  const isBesideGpu = layout.gpuLayers > 0 && library.backend !== 'metal';
  const packsEmbedding = !tensors.some(({ name }) => name === 'output.weight');

  const outcomes: Outcome[] = [];
  if (isBesideGpu) {
    const message =
      'Gesso does not pack the weights in main memory, so that the GPU can read prompts with them';
    outcomes.push(info('kernels.beside-gpu', message));
  } else if (!fits && tensors.some(({ ggmlType }) => typeName(ggmlType) in loadAddon().offeredKernels())) {
    const message = `${model.name} needs ${formatBytes(need)} of memory, and ${formatBytes(room)} is available. Its weights stay in their file, which is slower. Close other programs, or choose a smaller model.`;
    outcomes.push(warning('kernels.mapped', message));
  }
  return {
    wanted: model.options.cpuKernels,
    weights,
    packing: { packs: fits, packsEmbedding },
    isPacked: fits && !isBesideGpu,
    use: useOf(model, isBesideGpu),
    threads: footprint.busyThreads,
    findingsPath: model.findingsPath,
    outcomes,
  };
}

function useOf(model: ModelToLoad, isBesideGpu: boolean): Use {
  if (!writesTokens(model)) return 'batches';
  return isBesideGpu ? 'replies' : 'chats';
}

function weightsByWork(tensors: NonNullable<GgufFileInfo['fullTensorInfo']>): Record<Work, number> {
  const weights: Record<Work, number> = {};
  for (const { name, ggmlType, dimensions } of tensors) {
    const work = typeName(ggmlType) + (name.includes('exps.') ? ' expert' : '');
    weights[work] = (weights[work] ?? 0) + elementsOf(dimensions);
  }
  return weights;
}
