import type { Outcome } from '../../../../contract/activity.ts';
import { canvasObstacle } from '../../../../contract/canvas.ts';
import type { LoadOptions } from '../../../../contract/load-options.ts';
import type { GenerationRequest } from '../../../inference/generation.ts';
import { RequestError } from '../../../inference/request-error.ts';
import { prepareSampler } from '../../../sampler/sampler.ts';
import { ReplyText } from '../formats/reply/reply-text.ts';
import type { Job } from '../jobs/reply-job.ts';
import { jobRules } from '../text/reply/job-rules.ts';
import { foreignSettings } from './canvas/settings.ts';
import type { Prompt } from './prompt/prompt-builder.ts';
import { fittingPrompt, type Prompter, type ReplyStart } from './prompt/request-prompt.ts';
import { refusing } from './refusing.ts';
import { replyConstraint } from './reply-constraint.ts';

export interface ReplyPlan {
  job: Omit<Job, 'id'> & { prompt: Prompt; shorterPrompt: Prompt | null };
  start: ReplyStart;
  outcomes: Outcome[];
  /** Outcomes that the user is told of at once. */
  notices: Outcome[];
}

/** Turns a request into a job for an autoregressive model, or throws if it must be refused. */
export function planReply(
  model: Prompter,
  request: GenerationRequest,
  backend: LoadOptions['sampler'],
): ReplyPlan {
  const { vocabulary } = model;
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
  const { prompt, shorterPrompt, outcomes, start } = fittingPrompt(model, request);
  const text = new ReplyText(vocabulary, settings.stop, start);
  const { constraint, notices } = replyConstraint(request, start, text, vocabulary);
  for (const token of inheritedTokens?.tokens ?? []) text.replay(token);
  const ruled = jobRules(
    request,
    vocabulary,
    start.markers && { ...start.markers, opened: text.inReasoning, mayOpen: start.mayReason },
  );
  return {
    job: {
      ...ruled.rules,
      constraint,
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
    notices,
  };
}
