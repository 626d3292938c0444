import type { Outcome } from '../../../../contract/activity.ts';
import { formatBytes, formatCount } from '../../../../contract/format.ts';
import { info, warning } from '../../../support/outcomes.ts';
import type { ModelToLoad } from '../../protocol/calls.ts';
import type { Portion } from './gpu-split.ts';
import type { Layout } from './memory-plan.ts';
import type { Sizing } from './sizing.ts';

interface Subject {
  model: Pick<ModelToLoad, 'name' | 'options'>;
  sizing: Pick<Sizing, 'constraints' | 'isMapped'>;
  layout: Layout;
  split: Portion[];
}

/** Where a model's experts and layers lie, and each choice about that which had no effect. */
export function offloadOutcomes(subject: Subject): Outcome[] {
  const cards = subject.split.map(({ name, layers }) => `${formatCount(layers, 'layer')} on ${name}`);
  return [
    ...expertOutcomes(subject),
    ...(cards.length > 0 ? [info('model.gpu-split', `The model is split: ${cards.join(', ')}`)] : []),
    ...idleOptions(subject),
  ];
}

function expertOutcomes({ model, sizing, layout }: Subject): Outcome[] {
  const { layers, experts } = sizing.constraints;
  const [moved, cache] = [layers.movedBytes(layout), layers.cacheBytes(layout)];
  if (moved === 0) return [];
  const why = model.options.cpuExperts === undefined ? 'so that the rest fits the GPU' : 'as chosen';
  const which = `${layout.cpuExperts} of ${formatCount(layers.mixtures, 'layer')}`;
  const outcomes = [info('model.experts.cpu', `The experts of ${which} lie in main memory, ${why}`)];
  if (cache > 0) {
    const message = `The GPU keeps copies of the most used: ${formatBytes(cache)} of their ${formatBytes(moved)}`;
    outcomes.push(info('model.experts.cache', message));
  }
  if (experts?.uploads && sizing.isMapped?.(layout) !== false) {
    const message = `There is too little free memory to lock ${formatBytes(moved)} of experts in place, so they stay in their file, and reach the GPU more slowly. Close other programs, or choose a smaller model.`;
    outcomes.push(warning('model.experts.mapped', message));
  }
  return outcomes;
}

function idleOptions({ model: { name, options }, sizing, layout }: Subject): Outcome[] {
  const { layers, experts, cards } = sizing.constraints;
  const noGpu = layout.gpuLayers === 0 && `${name} runs on the CPU alone`;
  const noExperts = noGpu || (layers.mixtures === 0 && `${name} is not a mixture of experts`);
  const causes = {
    cpuExperts: noExperts,
    expertCacheMb:
      noExperts ||
      (!experts?.uploads && 'The GPU shares main memory') ||
      (layers.movedBytes(layout) === 0 && 'No layer on the GPU has its experts in main memory'),
    tensorSplit: noGpu || (!cards && 'This computer has one GPU'),
    batchSize:
      (options.batchSize ?? 0) > layout.contextLength &&
      `A step holds no more than the context's ${formatCount(layout.contextLength, 'token')}`,
  };
  return Object.entries(causes).flatMap(([option, cause]) => {
    const value = options[option as keyof typeof causes];
    // A count of 0 asks for what happens anyway.
    if (!cause || !value) return [];
    return [warning('model.options.unused', `${cause}, so there is no use for ${option} ${String(value)}.`)];
  });
}
