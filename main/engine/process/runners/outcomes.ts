// What the runners report about a reply, besides what its plan and the decode thread report.
import type { Outcome } from '../../../../contract/activity.ts';
import { formatCount } from '../../../../contract/format.ts';
import { info, warning } from '../../../support/outcomes.ts';
import type { ConstrainedDraw } from '../addon/constraint.ts';
import type { StepEvent } from '../jobs/canvas-job.ts';
import type { Reuse } from '../jobs/messages.ts';
import type { CutEvent } from '../jobs/reply-job.ts';

export const UNANSWERED = warning(
  'reply.unanswered',
  'The reply ended while the model was still thinking, so it has no answer. Allow a longer reply.',
);
export const EMPTY_GAP = warning(
  'canvas.gap.empty',
  'The model chose to write nothing in a gap. An instruction, or a higher temperature, may get it to.',
);
const MASKED = info('format.masked', "Drawing among the tokens that fit the reply's format");
const UNMASKED = info(
  'format.unmasked',
  "Drawing with no mask, as the token fits the reply's format without one",
);
const READING = 'Reading the whole prompt';
const REUSING = 'Reusing what was read before';

/** How much of a prompt had to be prefilled, and why. */
export function prefillOutcomes({ reused, lost }: Reuse, total: number, reproducible: boolean): Outcome[] {
  const whole = formatCount(total, 'token');
  if (reproducible) {
    const reason =
      'so that the seed repeats exactly. Turning "reproducible" off reuses earlier turns, which is faster.';
    return [info('prompt.reproducible', `${READING} (${whole}) ${reason}`, `${READING} ${reason}`)];
  }
  const share = `${reused.toLocaleString('en-US')} of the prompt's ${whole}`;
  const outcomes = [
    reused > 0
      ? info('prompt.reused', `${REUSING}: ${share}`, REUSING)
      : info('prompt.read', `${READING} (${whole})`, READING),
  ];
  if (lost > 0) {
    const again = (what: string): string =>
      `Reading ${what} again, because this kind of model can only go back to the start of a recent turn`;
    outcomes.push(info('prompt.read-again', again(formatCount(lost, 'token')), again('part of a prompt')));
  }
  return outcomes;
}

/** What a step of a uniform model saved, if its whole canvas has `canvasLength` positions. */
export function uniformStepOutcomes({ conditioning, reduction }: StepEvent, canvasLength: number): Outcome[] {
  if (!conditioning) return [];
  const { peakedRows, tokens, flatRows } = conditioning;
  const { length } = reduction.argmax;
  const outcomes: Outcome[] = [];
  const add = (kind: string, summary: string, figures: string): void => {
    outcomes.push(info(kind, `${summary}: ${figures}`, summary));
  };
  if (peakedRows > 0) {
    const figures = `${formatCount(tokens, 'token')} for ${formatCount(peakedRows, 'position')}`;
    add('canvas.conditioning.sparse', 'Conditioning sure positions on their likely tokens alone', figures);
  }
  if (flatRows > 0) {
    const figures = formatCount(flatRows, 'position');
    add('canvas.conditioning.dense', 'Conditioning unsure positions on the whole vocabulary', figures);
  }
  if (length < canvasLength) {
    const figures = `${length} of its ${formatCount(canvasLength, 'position')}`;
    add('canvas.shortened', 'Refining only the part of a canvas that the reply needs', figures);
  }
  return outcomes;
}

export function constraintOutcomes({ masked }: ConstrainedDraw): Outcome[] {
  if (masked === undefined) return [];
  return [masked ? MASKED : UNMASKED];
}

export function contextFullOutcome(contextLength: number): Outcome {
  const message = `The reply filled the model's context of ${formatCount(contextLength, 'token')}. A longer context would let it go on.`;
  return warning('context.full', message);
}

/** A cut's outcome tells of all the reply's cuts so far. */
export function loopOutcome({ dropped, earlier, givesUp }: CutEvent): Outcome {
  if (givesUp) {
    return warning(
      'reply.loop.stopped',
      'The model kept repeating itself, so the loop guard stopped the reply. ' +
        'Try other words, a higher temperature or a larger model. If you want the repetition, turn the loop guard off.',
    );
  }
  const cut = (often: string, what: string): string =>
    `The model began to repeat itself${often}, so the loop guard took back ${what} and had it try again.`;
  const often = earlier > 0 ? ` ${earlier + 1} times` : '';
  return info('reply.loop.rewound', cut(often, formatCount(dropped, 'token')), cut('', 'the repetition'));
}
