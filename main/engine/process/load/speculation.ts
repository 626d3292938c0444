import type { Memory } from '../../../../contract/engine.ts';
import { loadValue } from '../../../../contract/load-options.ts';
import type { ModelToLoad } from '../../protocol/calls.ts';
import type { AutoregressiveSetup } from '../jobs/setup.ts';
import { insightsInto } from './header.ts';
import type { Library } from './library.ts';
import { sum } from './memory.ts';
import type { Layout } from './memory-plan.ts';
import { sizingOf, type Sizing } from './sizing.ts';

/** A draft model has a context as long as the model's own, and goes to the GPU only if all of that does. */
export async function withSpeculation(sizing: Sizing, model: ModelToLoad, library: Library): Promise<Sizing> {
  const path = model.files.drafter?.[0];
  if (path === undefined) return sizing;
  const insights = await insightsInto(path, library, model.headerFolder);
  const draft = sizingOf({ ...model, path, insights }, library);
  const draftLayers = ({ gpuLayers }: Layout): number =>
    gpuLayers < sizing.totalLayers ? 0 : draft.totalLayers;
  const estimate = async (layout: Layout): Promise<Memory> => {
    const own = await sizing.constraints.estimate(layout);
    const more = await draft.constraints.estimate({
      contextLength: layout.contextLength,
      gpuLayers: draftLayers(layout),
    });
    return sum(own, more);
  };
  const weights = sizing.weights + draft.weights;
  return {
    ...sizing,
    weights,
    draftLayers,
    draftFile: insights.ggufFileInfo,
    constraints: { ...sizing.constraints, estimate },
  };
}

export function speculationSetup(
  { files, options }: ModelToLoad,
  sizing: Sizing,
  layout: Layout,
): Pick<AutoregressiveSetup, 'speculation' | 'draft'> {
  return {
    speculation: loadValue(options, 'speculation'),
    draft: files.drafter && { path: files.drafter[0], gpuLayers: sizing.draftLayers?.(layout) ?? 0 },
  };
}
