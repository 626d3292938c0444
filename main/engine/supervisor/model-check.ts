import type { Outcome } from '../../../contract/activity.ts';
import { describeAdapters } from '../../../contract/adapters.ts';
import { loadValue } from '../../../contract/load-options.ts';
import { checkFit, readAdapter, readBase } from '../../gguf/adapter.ts';
import { checkDrafter, checkGguf, type GgufSummary } from '../../gguf/check.ts';
import { writesTokens } from '../../gguf/family.ts';
import { partsOf } from '../../gguf/split.ts';
import { messageOf } from '../../support/errors.ts';
import { info, warning } from '../../support/outcomes.ts';
import { cannotSee, imageRefusal, type LocalModel } from '../../inference/generation.ts';
import type { AdapterToLoad, ModelToLoad } from '../protocol/calls.ts';

export interface Surroundings {
  /** Where prompts are kept between runs. Without it they are not. */
  cacheFolder?: string;
  /** Where the results of trials on this computer are kept. Without it they are not. */
  findingsPath?: string;
  /** Where what was learnt from models' headers is kept. Without it, each process reads them anew. */
  headerFolder?: string;
  /** The file that a draft model's name stands for. */
  locate?: (reference: string) => string;
  /** The GGUF that an adapter's path stands for, given its model's. Without it, only GGUFs are taken. */
  asGguf?: (adapter: string, model: string) => Promise<string>;
}

export interface CheckedModel {
  model: ModelToLoad;
  /** What to report once it loads. */
  outcomes: Outcome[];
}

/** Checks a model's files, its drafter's and its adapters', before an engine process sees them. */
export async function checkModel(model: LocalModel, surroundings: Surroundings): Promise<CheckedModel> {
  const { cacheFolder, findingsPath, headerFolder } = surroundings;
  const target = await checkGguf(model.files.weights[0]);
  const { family, pooling } = target;
  const isAutoregressive = writesTokens(target);
  const speculates = isAutoregressive && loadValue(model.options, 'speculation');
  const drafting = speculates ? await chooseDrafter(model, target, surroundings) : {};
  const adapting = isAutoregressive ? await checkAdapters(model, surroundings) : {};
  const files = { ...model.files, drafter: drafting.file && partsOf(drafting.file.path) };
  const ownHead =
    speculates && target.drafting.hasHead ? { ...target.drafting, kind: 'mtp' as const } : undefined;
  const drafter = drafting.file?.drafting ?? ownHead;
  const { adapters } = adapting;
  return {
    model: { ...model, files, drafter, adapters, family, pooling, cacheFolder, findingsPath, headerFolder },
    outcomes: [drafting.outcome ?? [], adapting.outcome ?? []].flat(),
  };
}

/** Refuses an image that the model cannot see, before any model is loaded or evicted for it. `checked` spares reading its header. */
export async function checkSight(model: LocalModel, checked: ModelToLoad | undefined): Promise<void> {
  const refusal = imageRefusal(model);
  if (refusal) throw refusal;
  if (!writesTokens(checked ?? (await checkGguf(model.files.weights[0])))) throw cannotSee(model.name);
}

/** A drafter that the user named must work. One that was only found beside the weights never stops a load. */
async function chooseDrafter(
  { name, files, options: { draftModel } }: LocalModel,
  target: GgufSummary,
  { locate = (path): string => path }: Surroundings,
): Promise<{ file?: GgufSummary; outcome?: Outcome }> {
  const path = draftModel === undefined ? files.drafter?.[0] : locate(draftModel);
  if (path === undefined) return {};
  try {
    return { file: await checkDrafter(path, target) };
  } catch (error) {
    if (draftModel !== undefined)
      throw new Error(`The draft model cannot be used: ${messageOf(error)}`, { cause: error });
    const message = `${name} runs without the drafter that lies beside it, so it may be slower. ${messageOf(error)}`;
    return { outcome: warning('model.drafter.unusable', message) };
  }
}

/** An adapter at a scale of 0 is switched off, and its file is not looked at. */
async function checkAdapters(
  { name, files, options: { adapters: chosen = [] } }: LocalModel,
  { asGguf }: Surroundings,
): Promise<{ adapters?: AdapterToLoad[]; outcome?: Outcome }> {
  const active = chosen.filter(({ scale }) => scale !== 0);
  if (active.length === 0) return {};
  const [weights] = files.weights;
  const base = await readBase(weights);
  const adapters: AdapterToLoad[] = [];
  try {
    for (const { path, scale } of active) {
      const adapter = await readAdapter(asGguf ? await asGguf(path, weights) : path);
      checkFit(adapter, base);
      adapters.push({ path: adapter.path, scale, bytes: adapter.bytes });
    }
  } catch (error) {
    throw new Error(`${name} cannot load with its adapters. ${messageOf(error)}`, { cause: error });
  }
  const message = `${name} runs with ${active.length > 1 ? 'the adapters' : 'the adapter'} ${describeAdapters(active)}`;
  return { adapters, outcome: info('model.adapters', message) };
}
