import type { Outcome } from '../../../../contract/activity.ts';
import type { Placement } from '../../../../contract/engine.ts';
import { formatCount } from '../../../../contract/format.ts';
import type { LoadOptions } from '../../../../contract/load-options.ts';
import { info, warning } from '../../../support/outcomes.ts';
import type { DenoiserSetup } from '../jobs/setup.ts';

type Backend = Placement['backend'];

const NAMES: Record<Backend, string> = { cpu: 'the CPU', metal: 'Metal', cuda: 'CUDA', vulkan: 'Vulkan' };

/** Why the back end in use is not the fastest that the machine's `drivers` suggest. */
export function backendFallbacks(backend: Backend, gpus: string[], drivers: Backend[]): Outcome[] {
  if (backend === 'cpu') {
    const cause =
      drivers.length === 0
        ? 'No Metal, CUDA or Vulkan driver was found'
        : `${drivers.map((driver) => NAMES[driver]).join(' and ')} found no usable GPU`;
    const message = `${cause}, so models run on the CPU. If this computer has a GPU, install or update its driver.`;
    return [drivers.includes('cuda') ? warning('model.no-gpu', message) : info('model.no-gpu', message)];
  }
  if (backend === 'vulkan' && gpus.some((name) => /nvidia/i.test(name))) {
    const cause = drivers.includes('cuda') ? 'CUDA did not start' : "CUDA's libraries were not found";
    const message = `${cause}, so the NVIDIA GPU runs through Vulkan. A current CUDA Toolkit usually makes it faster.`;
    return [warning('model.no-cuda', message)];
  }
  return [];
}

export interface PlacementFacts {
  name: string;
  options: LoadOptions;
  placement: Placement;
  gpus: string[];
  trainedContextLength: number | undefined;
  defaultContextLength: number;
  copyReason: string | null;
}

/** Where a loaded model runs, and each way in which that falls short of what was asked or is possible. */
export function placementOutcomes(facts: PlacementFacts): Outcome[] {
  const { placement, trainedContextLength, copyReason } = facts;
  const where =
    placement.backend === 'cpu'
      ? `the CPU with ${formatCount(placement.threads, 'thread')}`
      : `${NAMES[placement.backend]} (${facts.gpus.join(', ')})`;
  const layers = `${placement.gpuLayers} of ${placement.totalLayers} layers on a GPU`;
  const context = formatCount(placement.contextLength, 'token');
  const outcomes = [
    info(
      `model.placement.${placement.backend}`,
      `${facts.name} runs on ${where}: ${layers}, context of ${context}`,
    ),
    ...layerShortfall(facts),
  ];
  if (trainedContextLength !== undefined && placement.contextLength > trainedContextLength) {
    const message = `The context is longer than the ${formatCount(trainedContextLength, 'token')} that the model was trained on, so long chats may stop making sense.`;
    outcomes.push(warning('model.context.beyond-training', message));
  }
  if (facts.options.contextLength === undefined && placement.contextLength < facts.defaultContextLength) {
    const message = `The context is ${context}, not ${facts.defaultContextLength.toLocaleString('en-US')}, to fit in memory. Set a context length, or choose a smaller model, to have more.`;
    outcomes.push(info('model.context.shortened', message));
  }
  if (copyReason !== null) {
    const message = `Logits are copied for sampling, because ${copyReason}. Replies are the same, and each token takes a little longer.`;
    outcomes.push(warning('model.logits.copied', message));
  }
  return outcomes;
}

/** How a diffusion model had to be loaded, where that is not simply as its file says. */
export function diffusionOutcomes({ twin }: DenoiserSetup): Outcome[] {
  if (twin === undefined) return [];
  const message = `The model is loaded as "${twin}", which computes the same, so that a prefix cache is possible. Its file is unchanged.`;
  return [info('model.diffusion.relabelled', message)];
}

function layerShortfall({ options, placement, gpus }: PlacementFacts): Outcome[] {
  const kind = 'model.layers-on-cpu';
  if (gpus.length === 0) {
    if (!options.gpuLayers) return [];
    return [
      warning(kind, `${formatCount(options.gpuLayers, 'GPU layer')} asked for, but there is no usable GPU.`),
    ];
  }
  const onCpu = placement.totalLayers - placement.gpuLayers;
  if (onCpu === 0 || options.gpuLayers !== undefined) return [];
  const message = `The GPU's free memory has no room for ${formatCount(onCpu, 'layer')}, left to the slower CPU. A smaller model or context, or closing other GPU programs, would help.`;
  return [warning(kind, message)];
}
