import type { Outcome } from '../../../../contract/activity.ts';
import type { GenerationRequest } from '../../../inference/generation.ts';
import { RequestError } from '../../../inference/request-error.ts';
import { info, warning } from '../../../support/outcomes.ts';
import type { ConstrainedDraw, ConstraintSpec } from '../addon/constraint.ts';
import type { ReplyText } from '../formats/reply/reply-text.ts';
import type { Vocabulary } from '../formats/vocabulary.ts';
import { createConstraint } from '../jobs/constraint.ts';
import type { ReplyStart } from './prompt/request-prompt.ts';
import { refusing } from './refusing.ts';
import { compileReply, someOf } from './reply-grammar.ts';

const MASKED = info('format.masked', "Drawing among the tokens that fit the reply's format");
const UNMASKED = info(
  'format.unmasked',
  "Drawing with no mask, as the token fits the reply's format without one",
);

export interface ReplyConstraint {
  constraint?: ConstraintSpec;
  /** What the user asked for and will not get. */
  notices: Outcome[];
}

/** The rule that holds a reply to its format and its tools' schemas, if it has either. */
export function replyConstraint(
  { format, settings, inheritedTokens }: GenerationRequest,
  start: ReplyStart,
  text: ReplyText,
  vocabulary: Vocabulary,
): ReplyConstraint {
  if (!format && !start.tools?.callable.length) return { notices: [] };
  if (inheritedTokens)
    throw new RequestError('invalid', 'Tokens cannot be replayed into a reply with a format or tools.');
  if (settings.ignore_eos) {
    throw new RequestError(
      'invalid',
      'ignore_eos cannot be used with a format or with tools: such a reply has to end.',
    );
  }

  const { network, unenforced } = compileReply(format, start, vocabulary);
  const controls = Array.from(vocabulary.controlTokens.values(), ({ token }) => token);
  const shownTokens = Int32Array.from(controls.filter((token) => text.shows(token)));
  const constraint = { ...network, shownTokens, opening: start.continuation };
  if (start.continuation.length > 0) refusing(() => createConstraint(constraint, vocabulary)).close();

  return { constraint, notices: unenforced.length > 0 ? [unenforcedOutcome(unenforced)] : [] };
}

export function constraintOutcomes({ masked }: ConstrainedDraw): Outcome[] {
  if (masked === undefined) return [];
  return [masked ? MASKED : UNMASKED];
}

function unenforcedOutcome(places: string[]): Outcome {
  const message = `These keywords cannot be enforced, so check them yourself: ${someOf(places)}.`;
  return { ...warning('format.unenforced', message), logged: 'Some keywords of a schema cannot be enforced' };
}
