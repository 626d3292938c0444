// What seeing adds to a load: room for a projector that loads at the first image, and a batch that holds an image.
import type { Memory } from '../../../../contract/engine.ts';
import { loadValue } from '../../../../contract/load-options.ts';
import { writesTokens } from '../../../gguf/family.ts';
import { messageOf } from '../../../support/errors.ts';
import { warning } from '../../../support/outcomes.ts';
import type { ProjectorMemory } from '../addon/projector-addon.ts';
import { measureProjector } from '../addon/projector.ts';
import { imageBudget } from '../jobs/image-budget.ts';
import { batchMemory, type Step, type Subject } from './context-memory.ts';
import { sum } from './memory.ts';
import { chooseLayout, shortfallOf, type Layout } from './memory-plan.ts';
import type { Sizing } from './sizing.ts';

/** Adds a model's projector to its sizing. A projector never stops a load: the model then reads text alone. */
export async function withProjector(bare: Sizing, model: Subject): Promise<Sizing> {
  const { name, files, options } = model;
  if (files.projector === undefined || !writesTokens(model) || !loadValue(options, 'vision')) return bare;
  const without = (why: string): Sizing => ({
    ...bare,
    outcomes: [
      ...bare.outcomes,
      warning('model.projector.left-out', `${name} cannot see images, since ${why}`),
    ],
  });
  const isRefused = async ({ constraints }: Sizing): Promise<boolean> =>
    (await shortfallOf(await chooseLayout(options, constraints), constraints)) !== null;

  const seeing = sizingWith(files.projector, bare, model);
  try {
    if (!(await isRefused(seeing)) || (await isRefused(bare))) return seeing;
  } catch (error) {
    if (!(error instanceof UnusableProjector)) throw error;
    return without(`its projector ${files.projector} cannot be used: ${error.message}`);
  }
  return without('there is too little memory for its projector. A shorter context would leave more.');
}

class UnusableProjector extends Error {}

function sizingWith(path: string, bare: Sizing, model: Subject): Sizing {
  // Choosing a layout tries dozens, which come to a few different dry runs of the encoder.
  const measured = new Map<string, ProjectorMemory>();
  const measure = (layout: Layout): ProjectorMemory => {
    const place = { gpu: layout.gpuLayers > 0, budget: imageBudget(model.options, layout) };
    const key = JSON.stringify(place);
    try {
      const memory = measured.get(key) ?? measureProjector(path, place);
      measured.set(key, memory);
      return memory;
    } catch (error) {
      throw new UnusableProjector(messageOf(error), { cause: error });
    }
  };
  const projector = (layout: Layout): Memory => {
    const { cpuBytes, gpuBytes } = measure(layout);
    return { ram: cpuBytes, vram: gpuBytes };
  };
  /** Cells that see each other are read in one step. A batch size that the user chose stands. */
  const step = (layout: Layout): Step => {
    const usual = bare.step(layout);
    if (model.options.batchSize !== undefined || !measure(layout).bidirectional) return usual;
    const image = Math.min(imageBudget(model.options, layout), layout.contextLength);
    return { ...usual, batchSize: Math.max(usual.batchSize, image) };
  };
  const estimate = async (layout: Layout): Promise<Memory> =>
    sum(
      await bare.constraints.estimate(layout),
      projector(layout),
      batchMemory(model, layout, step(layout).batchSize - bare.step(layout).batchSize),
    );
  return { ...bare, projector, step, constraints: { ...bare.constraints, estimate } };
}
