import type { Outcome } from '../../../../../contract/activity.ts';
import { warning } from '../../../../support/outcomes.ts';
import { MarkedText } from '../../../chat-template/jinja/marked-text.ts';
import type { ReasoningMarkers } from '../../formats/reasoning.ts';

/** Whether a prompt leaves the reply before its reasoning, inside it, or after it. */
export type Stage = 'before' | 'inside' | 'after';

/** What is known of how a model reasons. */
export interface Reasoner {
  markers: ReasoningMarkers;
  /** Whether its template or its vocabulary has the markers. */
  reasons: boolean;
  /** Whether its template can turn reasoning on and off. */
  hasSwitch: boolean;
}

export function stageAfter(prompt: string, { open, close, direct }: ReasoningMarkers): Stage {
  const end = prompt.trimEnd();
  if (end.endsWith(open)) return 'inside';
  return end.endsWith(close) || (direct && end.endsWith(direct)) ? 'after' : 'before';
}

/** What turns thinking off where the template cannot: reasoning that is over before it has begun. */
export function withoutThinking(stage: Stage, { markers, reasons, hasSwitch }: Reasoner): string {
  const { open, close, direct, gap = '' } = markers;
  if (stage === 'inside') return `\n${close}${gap}`;
  return stage === 'before' && reasons && !hasSwitch ? (direct ?? `${open}${gap}${close}${gap}`) : '';
}

export function thinkingOutcomes(thinking: boolean | null, reasoner: Reasoner | null): Outcome[] {
  if (!thinking || reasoner?.reasons || reasoner?.hasSwitch) return [];
  const cause = reasoner
    ? 'this model has no way to think before it answers'
    : 'a raw prompt has no template';
  return [warning('prompt.thinking.unavailable', `"thinking" is left unused, as ${cause}.`)];
}

/** A reply's beginning as the model would have written it. `fence` is what its format puts before an answer. */
export function begunReply(
  { content, reasoning }: { content: string; reasoning: string },
  stage: Stage,
  { open, close, direct = '', gap = '' }: ReasoningMarkers,
  fence = '',
): MarkedText {
  const opening = reasoning !== '' && stage !== 'inside' ? open + gap.slice(0, 1) : '';
  const thought = MarkedText.own(opening).concat(MarkedText.foreign(reasoning));
  if (content === '') return thought;
  const closing = reasoning !== '' || stage === 'inside' ? `${gap.slice(0, 1)}${close}${gap}` : '';
  const between = (closing || (stage === 'before' ? direct : '')) + fence;
  return thought.concat(MarkedText.own(between)).concat(MarkedText.foreign(content));
}
