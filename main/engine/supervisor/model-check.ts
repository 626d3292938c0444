import type { Outcome } from '../../../contract/activity.ts';
import { kindOf, loadValue } from '../../../contract/load-options.ts';
import { checkDrafter, checkGguf, type GgufSummary } from '../../gguf/check.ts';
import { partsOf } from '../../gguf/split.ts';
import { messageOf } from '../../support/errors.ts';
import { warning } from '../../support/outcomes.ts';
import type { LocalModel } from '../../inference/generation.ts';
import type { ModelToLoad } from '../protocol/calls.ts';

export interface Surroundings {
  /** Where prompts are kept between runs. Without it they are not. */
  cacheFolder?: string;
  /** Where the results of trials on this computer are kept. Without it they are not. */
  findingsPath?: string;
  /** Where what was learnt from models' headers is kept. Without it, each process reads them anew. */
  headerFolder?: string;
  /** The file that a draft model's name stands for. */
  locate?: (reference: string) => string;
}

export interface CheckedModel {
  model: ModelToLoad;
  /** What to report once it loads. */
  outcomes: Outcome[];
}

/** Checks a model's files, and its drafter's, before an engine process sees them. */
export async function checkModel(model: LocalModel, surroundings: Surroundings): Promise<CheckedModel> {
  const { cacheFolder, findingsPath, headerFolder } = surroundings;
  const target = await checkGguf(model.files.weights[0]);
  const { family, pooling } = target;
  const isAutoregressive = kindOf({ family, embeds: pooling !== undefined }) === 'autoregressive';
  const speculates = isAutoregressive && loadValue(model.options, 'speculation');
  const { drafter, outcomes = [] } = speculates ? await chooseDrafter(model, target, surroundings) : {};
  const files = { ...model.files, drafter: drafter && partsOf(drafter.path) };
  return { model: { ...model, files, family, pooling, cacheFolder, findingsPath, headerFolder }, outcomes };
}

/** A drafter that the user named must work. One that was only found beside the weights never stops a load. */
async function chooseDrafter(
  { name, files, options: { draftModel } }: LocalModel,
  target: GgufSummary,
  { locate = (path): string => path }: Surroundings,
): Promise<{ drafter?: GgufSummary; outcomes?: Outcome[] }> {
  const path = draftModel === undefined ? files.drafter?.[0] : locate(draftModel);
  if (path === undefined) return {};
  try {
    return { drafter: await checkDrafter(path, target) };
  } catch (error) {
    if (draftModel !== undefined)
      throw new Error(`The draft model cannot be used: ${messageOf(error)}`, { cause: error });
    const message = `${name} runs without the drafter that lies beside it, so it may be slower. ${messageOf(error)}`;
    return { outcomes: [warning('model.drafter.unusable', message)] };
  }
}
