import { GgmlType, type GgufFileInfo } from 'node-llama-cpp';
import type { Outcome } from '../../../../contract/activity.ts';
import type { Placement } from '../../../../contract/engine.ts';
import { loadKey, loadValue, type LoadOptions } from '../../../../contract/load-options.ts';
import type { LoadPlan } from '../../../../contract/load-plan.ts';
import { messageOf } from '../../../support/errors.ts';
import { ChatTemplate } from '../../chat-template/chat-template.ts';
import type { Footprint, LoadEvent, ModelToLoad } from '../../protocol/calls.ts';
import { Vocabulary } from '../formats/vocabulary.ts';
import type { CanvasEvent, CanvasJob } from '../jobs/canvas-job.ts';
import type { Job, JobEvent } from '../jobs/reply-job.ts';
import type { AutoregressiveSetup, DecodeSetup, Traits } from '../jobs/setup.ts';
import { Decoder } from '../text/decoder.ts';
import { Preparer } from '../text/preparer.ts';
import { cacheTypesFor } from './cache-types.ts';
import { fitModel, placeModel, planFit, type Fit } from './fit.ts';
import { openLibrary, type Library } from './library.ts';
import { loadEmbedder, type EmbeddingModel } from './load-embedder.ts';
import { diffusionOutcomes } from './placement-outcomes.ts';
import { traitsOf, twinOf } from './traits.ts';

/** What every model that writes text has. */
interface TextModel {
  options: LoadOptions;
  placement: Placement;
  /** Where the model runs, and any fallback. */
  outcomes: Outcome[];
  vocabulary: Vocabulary;
  preparer: Preparer;
}

export interface AutoregressiveModel extends TextModel {
  decoder: Pick<Decoder<Job, JobEvent>, 'run'>;
}

export interface DiffusionModel extends TextModel {
  traits: Traits;
  denoiser: Pick<Decoder<CanvasJob, CanvasEvent>, 'run'>;
}

export type LoadedModel = AutoregressiveModel | DiffusionModel;

export interface Running {
  model: LoadedModel | EmbeddingModel;
  /** For what is asked of the decode thread, and not of the model. An embedding model has none. */
  thread?: Omit<Decoder<never, never>, 'run'>;
}

/** A model that fits, and is ready to be loaded on the decode thread. */
export interface Prepared extends Omit<TextModel, 'placement' | 'outcomes'> {
  setup: DecodeSetup;
  /** Completes the picture, once the decode thread has said why it copies logits. */
  place(copyReason: string | null): Pick<TextModel, 'placement' | 'outcomes'>;
}

/** A process holds one model, which may be measured before it is loaded. */
let opening: Promise<Library> | undefined;

async function withLibrary<T>(model: ModelToLoad, use: (library: Library) => Promise<T>): Promise<T> {
  try {
    opening ??= openLibrary({ ...model, useGpu: model.options.gpuLayers !== 0 });
    return await use(await opening);
  } catch (error) {
    throw new Error(`Cannot load ${model.name}: ${messageOf(error).replace(/\.$/, '')}.`, { cause: error });
  }
}

export function measureModel(model: ModelToLoad): Promise<Footprint> {
  return withLibrary(model, async (library) => (await fitModel(model, library)).footprint);
}

export function planModel(model: ModelToLoad): Promise<LoadPlan> {
  return withLibrary(model, (library) => planFit(model, library));
}

export function loadModel(model: ModelToLoad, emit: (event: LoadEvent) => void): Promise<Running> {
  const onProgress = (fraction: number): void => {
    emit({ type: 'progress', fraction });
  };
  return withLibrary(model, async (library) => {
    const fit = await fitModel(model, library);
    emit({ type: 'planned', footprint: fit.footprint });
    if (model.pooling) return { model: loadEmbedder(fit, onProgress) };
    const prepared = prepare(fit);
    const { setup } = prepared;
    if (setup.kind === 'denoising') {
      const denoiser = new Decoder<CanvasJob, CanvasEvent>(setup, onProgress);
      const placed = prepared.place((await denoiser.ready).copyReason);
      return { model: { ...prepared, ...placed, traits: setup.traits, denoiser }, thread: denoiser };
    }
    const decoder = new Decoder<Job, JobEvent>(setup, onProgress);
    const placed = prepared.place((await decoder.ready).copyReason);
    return { model: { ...prepared, ...placed, decoder }, thread: decoder };
  });
}

export async function prepareModel(model: ModelToLoad, library: Library): Promise<Prepared> {
  return prepare(await fitModel(model, library));
}

function prepare(fit: Fit): Prepared {
  const { model, file, sizing, layout, pool } = fit;
  const { files, family, options } = model;
  const [path] = files.weights;
  const vocabulary = new Vocabulary(path);
  const template = new ChatTemplate(vocabulary, options.chatTemplate);

  const { batchSize, rows, sequences = 1 } = sizing.step(layout);
  const context = {
    length: layout.contextLength,
    batchSize,
    sequences,
    outputsPerSequence: rows,
    threads: fit.threads.count,
    flashAttention: options.flashAttention,
    copyLogits: copiesLogits(),
    preciseCache: family !== 'autoregressive' && options.flashAttention === false && isUnrounded(file),
    ...cacheTypesFor(model, file),
  };
  const base = { path, gpuLayers: layout.gpuLayers, mapped: sizing.isMapped?.(layout), context, pool };
  const setup: Prepared['setup'] =
    family === 'autoregressive'
      ? { kind: 'autoregressive', ...base, ...decodingOf(fit) }
      : {
          kind: 'denoising',
          ...base,
          traits: traitsOf(family, file.metadata, vocabulary, rows),
          twin: twinOf(file.metadata.general.architecture),
        };

  const place: Prepared['place'] = (copyReason) => {
    const { placement, outcomes } = placeModel(fit, copyReason);
    if (setup.kind === 'denoising') outcomes.push(...diffusionOutcomes(setup));
    if (family !== 'masked-lm') outcomes.push(...template.outcomes);
    return { placement, outcomes };
  };
  const preparer = new Preparer({
    path,
    vocabularyKey: vocabulary.key,
    chatTemplate: options.chatTemplate,
    contextLength: layout.contextLength,
    traits: setup.kind === 'denoising' ? setup.traits : undefined,
  });
  return { options, vocabulary, preparer, setup, place };
}

function decodingOf({
  model,
  sizing,
  layout,
}: Fit): Pick<AutoregressiveSetup, 'speculation' | 'draft' | 'cache'> {
  const { files, cacheFolder: folder, options } = model;
  const capBytes = loadValue(options, 'promptCacheMb') * 1e6;
  const keepsApi = loadValue(options, 'promptCacheApi');
  const key = loadKey(options, 'keysPromptCache');
  return {
    speculation: loadValue(options, 'speculation'),
    draft: files.drafter && { path: files.drafter[0], gpuLayers: sizing.draftLayers?.(layout) ?? 0 },
    cache: folder === undefined || capBytes === 0 ? undefined : { folder, capBytes, keepsApi, key },
  };
}

/** A file with nothing but 32-bit floats is run for its exactness, which a 16-bit cache would spoil. */
function isUnrounded(file: GgufFileInfo): boolean {
  return file.fullTensorInfo?.every(({ ggmlType }) => ggmlType === GgmlType.F32) ?? false;
}

function copiesLogits(): boolean {
  const value = process.env.GESSO_LOGITS ?? '';
  if (value === '' || value === 'in-place' || value === 'copied') return value === 'copied';
  throw new Error(`GESSO_LOGITS=${value} is not understood. Use in-place or copied, or unset it`);
}
