import type { Outcome } from '../../../../contract/activity.ts';
import { canvasObstacle } from '../../../../contract/canvas.ts';
import type { LoadOptions } from '../../../../contract/load-options.ts';
import type { GenerationRequest } from '../../../inference/generation.ts';
import { RequestError } from '../../../inference/request-error.ts';
import { prepareSampler } from '../../../sampler/sampler.ts';
import { warning } from '../../../support/outcomes.ts';
import { ReplyText } from '../formats/reply/reply-text.ts';
import type { Vocabulary } from '../formats/vocabulary.ts';
import type { LaidOutRequest, ReplyPlan } from '../jobs/plans.ts';
import type { Job } from '../jobs/reply-job.ts';
import { foreignSettings } from './canvas/settings.ts';
import { loopWatch } from './loop-watch.ts';
import { predictedTokens } from './predictions.ts';
import { ControlText } from './prompt/control-text.ts';
import type { PromptBuilder } from './prompt/prompt-builder.ts';
import { fittingPrompt } from './prompt/request-prompt.ts';
import { refusing } from './refusing.ts';
import { replyConstraint } from './reply-constraint.ts';

/** Turns a request into a job for an autoregressive model, or throws if it must be refused. */
export function planReply(
  prompts: PromptBuilder,
  request: LaidOutRequest,
  backend: LoadOptions['sampler'],
): ReplyPlan {
  const { vocabulary } = prompts;
  const { settings, canvas, inheritedTokens } = request;
  if (canvas?.segments.length) {
    throw new RequestError(
      'invalid',
      `This model cannot do that. ${canvasObstacle('autoregressive', canvas.segments)}`,
    );
  }
  if (inheritedTokens && inheritedTokens.vocabularySize !== vocabulary.size) {
    throw new RequestError(
      'invalid',
      'Another model of this name wrote that reply, so this one cannot read its tokens. Regenerate or edit it instead.',
    );
  }
  const sampler = refusing(() => prepareSampler(settings, vocabulary, backend));
  const plan = fittingPrompt(prompts, request);
  const { prompt, shorterPrompt, outcomes, start, mayReason } = plan;
  const text = new ReplyText(vocabulary, settings.stop, start);
  const { constraint, notices } = replyConstraint(request, plan, text, vocabulary);
  for (const token of inheritedTokens?.tokens ?? []) text.pushGiven(token);
  const reasoning = start.markers && { ...start.markers, opened: text.inReasoning, mayOpen: mayReason };
  const ruled = jobRules(request, vocabulary, reasoning);
  return {
    job: {
      ...ruled.rules,
      loops: loopWatch(request, reasoning),
      constraint,
      predictions: predictedTokens(request, vocabulary),
      prompt,
      shorterPrompt,
      sampler: { ...sampler.config, trace: request.trace },
      endTokens: vocabulary.endTokens,
    },
    start,
    outcomes: [
      ...outcomes,
      ...sampler.outcomes,
      ...ruled.outcomes,
      ...foreignSettings('autoregressive', canvas?.settings ?? {}),
    ],
    notices: [...notices, ...prompts.trimNotices(prompt)],
    shorterNotices: prompts.trimNotices(shorterPrompt),
  };
}

/** How a reply's reasoning is fenced, and whether the reply begins inside it. */
interface Reasoning {
  open: string;
  close: string;
  opened: boolean;
  /** Whether the model is known to reason, and has not been told not to. */
  mayOpen: boolean;
}

const UNUSED_BUDGET = warning(
  'reply.thinking-budget.unused',
  'thinking_budget is set but has no effect, because this reply has no reasoning of its own.',
);

/** What the decode thread must know of a request, besides its tokens and its sampler. */
export function jobRules(
  { settings, origin, owner, ephemeral }: GenerationRequest,
  vocabulary: Vocabulary,
  reasoning: Reasoning | null,
): {
  rules: Pick<Job, 'origin' | 'owner' | 'ephemeral' | 'patient' | 'bans' | 'thinking'>;
  outcomes: Outcome[];
} {
  const { banned_phrases: phrases, thinking_budget: budget } = settings;
  const markers = reasoning ? [reasoning.open, reasoning.close] : [];
  // The app shows each token in the next frame, and a stop string is only seen once its tokens have been sent on.
  const patient = origin === 'api' && settings.stop.length === 0;
  const rules = {
    origin,
    owner,
    ephemeral,
    patient,
    bans: phrases.length > 0 ? { phrases, markers } : undefined,
  };
  if (budget < 0) return { rules, outcomes: [] };
  if (!reasoning) return { rules, outcomes: [UNUSED_BUDGET] };
  const { open, close, opened, mayOpen } = reasoning;
  const closeTokens = new ControlText(vocabulary, '').tokenize(close);
  // The budget holds all the same, since a prompt can talk any model into writing the markers.
  const outcomes = opened || mayOpen ? [] : [UNUSED_BUDGET];
  return { rules: { ...rules, thinking: { budget, open, close, closeTokens, opened } }, outcomes };
}
