import type { GgufFileInfo } from 'node-llama-cpp';
import type { Outcome } from '../../../../contract/activity.ts';
import type { Placement } from '../../../../contract/engine.ts';
import { loadKey, loadValue, type LoadOptions } from '../../../../contract/load-options.ts';
import { typeName } from '../../../gguf/tensor-types.ts';
import { samplerEnvironment } from '../../../sampler/environment.ts';
import { ChatTemplate } from '../../chat-template/chat-template.ts';
import type { ModelToLoad } from '../../protocol/calls.ts';
import { Vocabulary } from '../formats/vocabulary.ts';
import { calibrate, challengersFor, TIMED_CANVAS_ROWS } from '../hardware/gpu/calibration.ts';
import { Findings } from '../hardware/findings.ts';
import type { Readiness } from '../jobs/messages.ts';
import type { AutoregressiveSetup, DenoiserSetup, DiffusionFamily, ModelSetup } from '../jobs/setup.ts';
import { Preparer } from '../text/preparer.ts';
import { cacheTypesFor } from './cache-types.ts';
import { placeModel, type Fit, type Placed } from './fit.ts';
import { usualStepFor } from './sizing.ts';
import { traitsOf, twinOf } from './traits.ts';

/** The text thread's part of a model that writes text. */
export interface TextModel extends Placed {
  vocabulary: Vocabulary;
  preparer: Preparer;
  /** The sampler that the options name, or else the one that was timed as the quickest. */
  sampler: LoadOptions['sampler'];
}

/**
 * Checks the chat template and starts a preparing thread. The function that it returns
 * completes the model, once the decode thread has said whether it copies logits.
 */
export function openTextModel(
  fit: Fit,
  vocabulary: Vocabulary,
  kindOutcomes: Outcome[] = [],
): (ready: Readiness) => TextModel {
  const { files, family, options } = fit.model;
  const template = new ChatTemplate(vocabulary, options.chatTemplate);
  const preparer = new Preparer({
    path: files.weights[0],
    vocabularyKey: vocabulary.key,
    chatTemplate: options.chatTemplate,
    contextLength: fit.layout.contextLength,
  });
  return (ready) => {
    const placed = placeModel(fit, ready);
    const { sampler, outcomes } = chooseSampler(fit.model, placed.placement, vocabulary.size);
    placed.outcomes.push(...kindOutcomes, ...(family === 'masked-lm' ? [] : template.outcomes), ...outcomes);
    return { ...placed, vocabulary, preparer, sampler };
  };
}

/** Times the samplers, unless one is forced or only one can run. */
function chooseSampler(
  { family, options, findingsPath }: ModelToLoad,
  placement: Placement,
  vocabularySize: number,
): Pick<TextModel, 'sampler' | 'outcomes'> {
  const challengers = challengersFor(placement, family);
  if (challengers.length === 0 || (samplerEnvironment().backend ?? options.sampler))
    return { sampler: options.sampler, outcomes: [] };
  const canvasRows = family === 'autoregressive' ? 0 : TIMED_CANVAS_ROWS;
  const workload = { vocabularySize, canvasRows, threads: placement.threads };
  return calibrate(challengers, workload, new Findings(findingsPath));
}

export function autoregressiveSetup(fit: Fit): AutoregressiveSetup {
  const { cacheFolder: folder, options } = fit.model;
  const capBytes = loadValue(options, 'promptCacheMb') * 1e6;
  const keepsApi = loadValue(options, 'promptCacheApi');
  const key = loadKey(options, 'keysPromptCache');
  return {
    kind: 'autoregressive',
    ...modelSetup(fit),
    usualStep: usualStepFor(fit.layout),
    speculation: fit.sizing.speculation?.(fit.layout),
    cache: folder === undefined || capBytes === 0 ? undefined : { folder, capBytes, keepsApi, key },
  };
}

export function denoiserSetup(fit: Fit, family: DiffusionFamily, vocabulary: Vocabulary): DenoiserSetup {
  const { metadata } = fit.file;
  const setup = modelSetup(fit);
  const traits = traitsOf(family, metadata, vocabulary, setup.context.outputsPerSequence);
  return { kind: 'denoising', ...setup, traits, twin: twinOf(metadata.general.architecture) };
}

function modelSetup(fit: Fit): ModelSetup {
  const { model, file, sizing, layout, split, pool } = fit;
  const { layers } = sizing.constraints;
  const { files, family, options } = model;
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
    expertCacheBytes: layers.cacheBytes(layout),
    adapters: model.adapters,
    ...cacheTypesFor(model, file),
  };
  const [path] = files.weights;
  return {
    path,
    weights: {
      gpuLayers: layout.gpuLayers,
      cpuTensors: layers.movedTensors(layout),
      gpuShares: split.map((gpu) => gpu.layers),
      mapped: sizing.isMapped?.(layout),
    },
    context,
    pool,
    kernels: fit.kernels,
  };
}

/** A file with nothing but 32-bit floats is run for its exactness, which a 16-bit cache would spoil. */
function isUnrounded(file: GgufFileInfo): boolean {
  return file.fullTensorInfo?.every(({ ggmlType }) => typeName(ggmlType) === 'F32') ?? false;
}

function copiesLogits(): boolean {
  const value = process.env.GESSO_LOGITS ?? '';
  if (value === '' || value === 'in-place' || value === 'copied') return value === 'copied';
  throw new Error(`GESSO_LOGITS=${value} is not understood. Use in-place or copied, or unset it`);
}
