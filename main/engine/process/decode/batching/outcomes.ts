import type { Outcome } from '../../../../../contract/activity.ts';
import { formatCount } from '../../../../../contract/format.ts';
import { info, warning } from '../../../../support/outcomes.ts';

export function backtracked(): Outcome {
  return info('reply.backtracked', 'Going back to the start of a banned phrase, to write something else');
}

export function budgetSpent(budget: number): Outcome {
  const message = `The model's thinking was closed at its budget of ${formatCount(budget, 'token')}`;
  return info('reply.thinking-budget', message, "The model's thinking was closed at its budget");
}

export function waiting(): Outcome {
  return info('batch.queued', 'Waiting for other requests to leave a slot, or room in the context');
}

export function shared(): Outcome {
  return info('batch.shared', 'Answering beside other requests, in the same forward passes');
}

export function gaveWay(): Outcome {
  return info('batch.gave-way', "Pausing a request from the API, so that the app's own goes first");
}

export function crowdedOut(): Outcome {
  const message =
    'A request was paused, because those under way together filled the context. A longer context would let more run at once.';
  return warning('batch.crowded-out', message);
}

export function restored(tokens: number): Outcome {
  return info(
    'prompt.cache.restored',
    `Taking ${formatCount(tokens, 'token')} from the prompt cache on disk`,
    'Taking the start of a prompt from the prompt cache on disk',
  );
}

export function notRestored(): Outcome {
  const message =
    'The prompt is read again, because its copy on disk found no room in the context, or was made for another back end.';
  return warning('prompt.cache.refused', message);
}
