import { loadValue } from '../../../contract/load-options.ts';
import { checkGguf } from '../../gguf/check.ts';
import { partsOf } from '../../gguf/split.ts';
import { messageOf } from '../../support/errors.ts';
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

/** Checks a model's files, and its draft model's, before an engine process sees them. */
export async function checkModel(model: LocalModel, surroundings: Surroundings): Promise<ModelToLoad> {
  const { cacheFolder, findingsPath, headerFolder, locate = (path: string): string => path } = surroundings;
  const { family, pooling } = await checkGguf(model.files.weights[0]);
  const { draftModel } = model.options;
  const speculation = loadValue(model.options, 'speculation');
  const drafts = draftModel !== undefined && speculation && family === 'autoregressive' && !pooling;
  const draft = drafts ? await checkGguf(locate(draftModel)).catch(blameDraft) : undefined;
  if (draft && (draft.family !== 'autoregressive' || draft.pooling)) {
    throw new Error(`${draftModel} cannot be a draft model: it does not write text token by token.`);
  }
  const files = draft ? { ...model.files, drafter: partsOf(draft.path) } : model.files;
  return { ...model, files, family, pooling, cacheFolder, findingsPath, headerFolder };
}

function blameDraft(error: unknown): never {
  throw new Error(`The draft model cannot be used: ${messageOf(error)}`, { cause: error });
}
