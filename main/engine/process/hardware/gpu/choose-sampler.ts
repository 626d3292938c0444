import { samplerEnvironment } from '../../../../sampler/environment.ts';
import type { ModelToLoad } from '../../../protocol/calls.ts';
import type { EmbeddingModel } from '../../load/load-embedder.ts';
import type { LoadedModel } from '../../load/load-model.ts';
import { calibrate, challengersFor, TIMED_CANVAS_ROWS } from './calibration.ts';
import { Findings } from './findings.ts';

type Loaded = LoadedModel | EmbeddingModel;

/** Names the quickest sampler in a model's options, where none is forced and only timing them can tell. */
export function withSampler(loaded: Loaded, { family, findingsPath }: ModelToLoad): Loaded {
  if (!('vocabulary' in loaded)) return loaded;
  const { options, placement, vocabulary } = loaded;
  const challengers = challengersFor(placement, family);
  if (challengers.length === 0 || (samplerEnvironment().backend ?? options.sampler)) return loaded;
  const canvasRows = family === 'autoregressive' ? 0 : TIMED_CANVAS_ROWS;
  const workload = { vocabularySize: vocabulary.size, canvasRows, threads: placement.threads };
  const { sampler, outcomes } = calibrate(challengers, workload, new Findings(findingsPath));
  return { ...loaded, options: { ...options, sampler }, outcomes: [...loaded.outcomes, ...outcomes] };
}
