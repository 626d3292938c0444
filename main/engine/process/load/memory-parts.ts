import type { Memory, MemoryParts } from '../../../../contract/engine.ts';
import { expertBytesOf } from './layers.ts';
import { excess, sum } from './memory.ts';
import type { Layout } from './memory-plan.ts';
import type { Sizing } from './sizing.ts';

/** Says where each part of an estimate lies. What is neither weights, the `projector` nor the `engine` counts as context. */
export function partsOf(
  memory: Memory,
  { engine, adapters, projector }: Record<'engine' | 'adapters' | 'projector', Memory>,
  sizing: Sizing,
  layout: Layout,
): MemoryParts {
  const { layers } = sizing.constraints;
  const onGpu = layers.onGpu(layout);
  const placed = (bytes: number, vram: number): Memory => ({ ram: Math.max(0, bytes - vram), vram });
  const experts = placed(layers.expertBytes, expertBytesOf(onGpu));
  const drafterOnGpu = sizing.speculation?.(layout).drafter?.gpuLayers
    ? sizing.weights - sizing.ownWeights
    : 0;
  const denseOnGpu = onGpu.reduce((bytes, { dense }) => bytes + dense, drafterOnGpu);
  const weights = sum(placed(sizing.weights - layers.expertBytes, denseOnGpu), adapters);
  const expertCache = { ram: 0, vram: layers.cacheBytes(layout) };
  return {
    weights,
    experts,
    expertCache,
    projector,
    context: excess(memory, sum(weights, experts, expertCache, projector, engine)),
    engine,
  };
}
