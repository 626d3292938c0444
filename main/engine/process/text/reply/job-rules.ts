import type { Outcome } from '../../../../../contract/activity.ts';
import type { GenerationRequest } from '../../../../inference/generation.ts';
import { warning } from '../../../../support/outcomes.ts';
import type { Vocabulary } from '../../formats/vocabulary.ts';
import type { Job } from '../../jobs/reply-job.ts';
import { ControlText } from '../../prepare/prompt/control-text.ts';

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

/** On the text thread: what the decode thread must know of a request, besides its tokens and its sampler. */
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
