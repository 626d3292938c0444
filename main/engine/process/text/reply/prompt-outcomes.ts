import type { Outcome } from '../../../../../contract/activity.ts';
import { formatCount } from '../../../../../contract/format.ts';
import { info, warning } from '../../../../support/outcomes.ts';

const READING = 'Reading the whole prompt';
const REUSING = 'Reusing what was read before';

/** How much of a prompt had to be read, and why. */
export function readingOutcomes(
  { reused, lost }: { reused: number; lost: number },
  total: number,
  reproducible: boolean,
): Outcome[] {
  const whole = formatCount(total, 'token');
  if (reproducible) {
    const reason =
      'so that the seed repeats exactly. Turning "reproducible" off reuses earlier turns, which is faster.';
    return [info('prompt.reproducible', `${READING} (${whole}) ${reason}`, `${READING} ${reason}`)];
  }
  const outcomes = [
    reused > 0
      ? info(
          'prompt.reused',
          `${REUSING}: ${reused.toLocaleString('en-US')} of the prompt's ${whole}`,
          REUSING,
        )
      : info('prompt.read', `${READING} (${whole})`, READING),
  ];
  if (lost > 0) {
    const again = (what: string): string =>
      `Reading ${what} again, because this kind of model can only go back to the start of a recent turn`;
    outcomes.push(info('prompt.read-again', again(formatCount(lost, 'token')), again('part of a prompt')));
  }
  return outcomes;
}

export function trimmedOutcome(droppedMessages: number, contextLength: number): Outcome {
  const messages = droppedMessages === 1 ? 'message was' : `${droppedMessages} messages were`;
  const message = `The oldest ${messages} left out to fit the model's context of ${formatCount(contextLength, 'token')}. A longer context would keep more.`;
  return warning(
    'context.trimmed',
    message,
    "The oldest messages were left out to fit the model's context. A longer context would keep more.",
  );
}

export function contextFullOutcome(contextLength: number): Outcome {
  const message = `The reply filled the model's context of ${formatCount(contextLength, 'token')}. A longer context would let it go on.`;
  return warning('context.full', message);
}

export function unansweredOutcome(): Outcome {
  const message =
    'The reply ended while the model was still thinking, so it has no answer. Allow a longer reply.';
  return warning('reply.unanswered', message);
}
