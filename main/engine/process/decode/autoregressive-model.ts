import type { Outcome } from '../../../../contract/activity.ts';
import { DRAFTER_NAMES } from '../../../../contract/models.ts';
import { messageOf } from '../../../support/errors.ts';
import { info, warning } from '../../../support/outcomes.ts';
import { loadAddon } from '../addon/addon.ts';
import type { NativeContext } from '../addon/llama.ts';
import type { AutoregressiveSetup } from '../jobs/setup.ts';
import type { BatcherOptions } from './batching/batcher.ts';
import { freeDrafters } from './speculation/free/free-drafters.ts';
import { Head } from './speculation/models/head.ts';
import { ModelDrafter } from './speculation/models/model-drafter.ts';
import { openNetwork, targetOptions } from './speculation/models/open.ts';

export interface AutoregressiveModel {
  context: NativeContext;
  options: Pick<BatcherOptions, 'limits' | 'usualStep' | 'speculation' | 'follower'>;
  outcomes: Outcome[];
}

/** Loads a model with its drafters. A drafter that was only found never stops the model from loading. */
export function openAutoregressive(
  setup: AutoregressiveSetup,
  onProgress?: (fraction: number) => void,
): AutoregressiveModel {
  const { speculation, usualStep } = setup;
  const drafter = speculation?.drafter;
  const addon = loadAddon();
  const mtp = drafter !== undefined && drafter.path === undefined;
  const model = addon.loadModel(setup.path, { ...setup.weights, mtp, onProgress });
  const limits = { ...setup.context, ...(speculation && targetOptions(speculation)) };
  const context = new addon.Context(model, limits);
  if (!speculation) return { context, options: { limits, usualStep }, outcomes: [] };

  const drafters = freeDrafters(context);
  const options = { limits, usualStep, speculation: { drafters } };
  if (!drafter) return { context, options, outcomes: [] };
  const name = DRAFTER_NAMES[drafter.kind];
  try {
    const network = openNetwork(drafter, {
      model,
      context,
      gpuShares: setup.weights.gpuShares,
      limits: { ...limits, batchSize: usualStep },
    });
    drafters.push(new ModelDrafter(network));
    const follower = network instanceof Head ? network : undefined;
    return {
      context,
      options: { ...options, follower },
      outcomes: [info('model.drafter', `Guessing ahead with ${name}`)],
    };
  } catch (error) {
    if (drafter.isNamed)
      throw new Error(`its draft model failed to load: ${messageOf(error)}`, { cause: error });
    const message = `The model has ${name}, but runs without it and may be slower: ${messageOf(error)}`;
    return { context, options, outcomes: [warning('model.drafter.unusable', message)] };
  }
}
