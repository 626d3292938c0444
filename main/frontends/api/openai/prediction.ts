// OpenAI's predicted outputs: a text that the reply is expected to resemble, from which drafts are taken.
import { z } from 'zod';
import { loadValue } from '../../../../contract/load-options.ts';
import type { Prepared } from '../core/ask.ts';
import type { Exchange } from '../core/exchange.ts';
import type { Finished } from '../core/replies.ts';
import { invalid } from '../http/errors.ts';
import { MOST, textOr } from '../http/fields.ts';

export const predictionField = z.object({
  type: z.literal('content'),
  content: textOr(z.object({ type: z.literal('text'), text: z.string() })),
});

export function predictionsOf(prediction: z.infer<typeof predictionField> | undefined): string[] | undefined {
  if (!prediction) return undefined;
  const { content } = prediction;
  const text = typeof content === 'string' ? content : content.map((part) => part.text).join('');
  if (text.length <= MOST.prediction) return [text];
  throw invalid(
    'prediction.content',
    `must have at most ${MOST.prediction.toLocaleString('en-US')} characters`,
  );
}

export function warnIfUnused(exchange: Exchange, prepared: Prepared): void {
  const reason = whyUnused(prepared);
  if (reason !== undefined) exchange.leaveUnused(['prediction'], reason);
}

/** A remote engine is not sent one: a hosted service may bill for its wrong tokens, or refuse it beside tools. */
function whyUnused({ model, request }: Prepared): string | undefined {
  if (model.kind === 'remote') return `${model.name} is on a remote engine`;
  if (request.canvas) return `${model.name} is a diffusion model`;
  if (!loadValue(model.options, 'speculation')) return `speculation is off for ${model.name}`;
  return request.settings.reproducible ? 'a reproducible reply takes one token a step' : undefined;
}

/** Of the tokens that were drafted from the prediction. Wrong ones are no part of `completion_tokens`. */
export function predictionUsage(results: Finished[]): object {
  const count = (what: string): number =>
    results
      .flatMap(({ dispatch }) => dispatch)
      .reduce(
        (sum, outcome) => sum + (outcome.kind === `speculation.prediction.${what}` ? outcome.count : 0),
        0,
      );
  return {
    accepted_prediction_tokens: count('accepted'),
    rejected_prediction_tokens: count('guessed') - count('accepted'),
  };
}
