import { freemem } from 'node:os';
import { GgmlType, type GgufFileInfo } from 'node-llama-cpp';
import type { Outcome } from '../../../../contract/activity.ts';
import { formatBytes } from '../../../../contract/format.ts';
import { thisMachine } from '../../../support/machine.ts';
import { warning } from '../../../support/outcomes.ts';
import type { Footprint, ModelToLoad } from '../../protocol/calls.ts';
import { loadAddon } from '../addon/addon.ts';
import type { Work } from '../addon/cpu-kernels.ts';
import type { Cause, KernelPlan } from '../hardware/kernels/choice.ts';
import type { Library } from './library.ts';
import type { Layout } from './memory-plan.ts';
import type { Sizing } from './sizing.ts';
import { twinOf } from './traits.ts';

/** Of all memory, what one model may hold in a form that the system cannot drop. */
const MOST_PRIVATE_SHARE = 0.8;

/** A model that leaves some layers to the CPU. */
interface Subject {
  model: ModelToLoad;
  library: Library;
  file: GgufFileInfo;
  sizing: Sizing;
  layout: Layout;
  footprint: Footprint;
}

/** Which work may go to our CPU kernels at all. The trials choose among that, on the thread that loads the model. */
export function planKernels(subject: Subject): { plan: KernelPlan; outcomes: Outcome[] } {
  const { model, library, file, sizing, layout, footprint } = subject;
  const { cpuKernels: wanted, flashAttention } = model.options;
  const drafted = weightsByType(sizing.draftFile?.fullTensorInfo);
  const weights = weightsByType([
    ...(file.fullTensorInfo ?? []),
    ...(sizing.draftFile?.fullTensorInfo ?? []),
  ]);
  if (flashAttention !== false) weights.attention = Math.max(0, ...Object.values(weights));

  const need = footprint.memory.ram + (footprint.unified ? footprint.memory.vram : 0);
  const room = roomToPack();
  const isMapped = sizing.isMapped?.(layout) !== false && !twinOf(file.metadata.general.architecture);
  const mayPack = !isMapped || need <= room;

  const causeAgainst = (work: Work): Cause | undefined => {
    if (wanted === false) return 'off';
    if (work === 'attention') return undefined;
    if (!mayPack) return 'mapped';
    // llama.cpp never packs layers beside CUDA or Vulkan unless it is told to, so a draft model alone is affected.
    if (layout.gpuLayers === 0 || (library.backend !== 'metal' && work in drafted)) return undefined;
    return isSentToGpu(work, subject) ? 'beside-gpu' : undefined;
  };
  const barred = Object.keys(loadAddon().offeredKernels()).flatMap((work): [Work, Cause][] => {
    const cause = causeAgainst(work);
    return cause ? [[work, cause]] : [];
  });
  const plan = {
    wanted,
    weights,
    barred: Object.fromEntries(barred),
    mayPack,
    writesTokens: model.family === 'autoregressive' && model.pooling === undefined,
    threads: footprint.busyThreads,
    llamaRelease: library.llama.llamaCppRelease.release,
    findingsPath: model.findingsPath,
    isBesideGpu: layout.gpuLayers > 0 && wanted !== true,
  };
  const message = `${model.name} needs ${formatBytes(need)} of memory, and ${formatBytes(room)} is available. Its weights stay in their file and run on llama.cpp's kernels, which is slower. Close other programs, or choose a smaller model.`;
  return { plan, outcomes: mayPack ? [] : [warning('kernels.mapped', message)] };
}

/** Whether the GPU would take large batches of these weights from the CPU's layers, which packing them prevents. */
function isSentToGpu(work: Work, { model, library }: Subject): boolean {
  if (model.family === 'uniform') return true;
  if (model.options.cpuKernels) return false;
  // Beside Metal, ggml packs what it can for itself.
  return library.backend !== 'metal' || loadAddon().ggmlPacking(work) === null;
}

/** macOS counts its cache of files as used, so there the free memory says nothing. */
function roomToPack(): number {
  const available = process.platform === 'darwin' ? Infinity : freemem() + process.memoryUsage.rss();
  return Math.min(available, thisMachine().memoryBytes * MOST_PRIVATE_SHARE);
}

function weightsByType(tensors: GgufFileInfo['fullTensorInfo'] = []): Record<Work, number> {
  const weights: Record<Work, number> = {};
  for (const { ggmlType, dimensions } of tensors) {
    const type = GgmlType[ggmlType];
    weights[type] =
      (weights[type] ?? 0) + dimensions.reduce<number>((count, length) => count * Number(length), 1);
  }
  return weights;
}
