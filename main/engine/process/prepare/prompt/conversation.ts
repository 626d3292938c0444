import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Outcome } from '../../../../../contract/activity.ts';
import type { FlatMessage } from '../../../../inference/generation.ts';
import { info, warning } from '../../../../support/outcomes.ts';
import {
  nativeHistory,
  thinkingVariables,
  type ChatTemplate,
  type Variables,
} from '../../../chat-template/chat-template.ts';
import { MarkedText } from '../../../chat-template/jinja/marked-text.ts';
import { substitute } from '../../../chat-template/jinja/members.ts';
import { tagsOf } from './control-text.ts';
import { RECASTINGS, type Recasting } from './recast.ts';
import { genericHistory, hasObjectArguments } from './tool-history.ts';
import type { ToolUse } from './tool-use.ts';

const PROBES = /Gesso\d+Probe/gi;

const TAGS_HIDDEN = info(
  'prompt.markers-hidden',
  "The model's template refuses a marker in a message, so that is put in as plain text once the template has run",
);
const LEFT_OUT = warning(
  'prompt.left-out',
  "The model's template leaves some messages out of the prompt, whatever their roles. Choose another template in the model's load options.",
);

export interface RenderedConversation {
  /** Up to where the reply begins. */
  prompt: MarkedText;
  /** Renders it again, without the opening of the reply. */
  history: () => MarkedText;
  outcomes: Outcome[];
}

/** A conversation goes to its template as it is. It is recast only if the template would refuse it or drop a message. */
export function renderConversation(
  template: ChatTemplate,
  conversation: FlatMessage[],
  tools: ToolUse | undefined,
  thinking: boolean | null,
): RenderedConversation {
  const given = tools && !tools.declarations ? genericHistory(conversation, tools.shown) : conversation;
  const variables = {
    tools: tools?.shown.length ? tools.declarations : null,
    ...thinkingVariables(thinking),
  };
  const { outline, probes } = outlineOf(withoutRepeats(given));
  const { recastings, lost } = leastRecasting(outline, (messages) => {
    const shown = template.attempt(nativeHistory(messages), variables);
    return shown ? probes - new Set(shown.value.match(PROBES)).size : Infinity;
  });
  const messages = recast(given, recastings);
  const outcomes = [...recastings.map(({ outcome }) => outcome), ...(lost > 0 ? [LEFT_OUT] : [])];
  const history = nativeHistory(messages);
  const prompt = template.attempt(history, variables);
  if (prompt) return { prompt, history: () => template.render(history, false, variables), outcomes };
  const render = withTagsHidden(template, messages, variables);
  return { prompt: render(true), history: () => render(false), outcomes: [...outcomes, TAGS_HIDDEN] };
}

/**
 * gpt-oss's template refuses a reply that mentions its markers, which would end that chat for good. So placeholders
 * stand in for those while it runs. A refusal for any other reason still throws.
 */
function withTagsHidden(
  template: ChatTemplate,
  messages: FlatMessage[],
  variables: Variables,
): (openReply: boolean) => MarkedText {
  const tags = tagsOf(template.source);
  const mark = randomUUID();
  const hide = (text: string): string =>
    tags.reduce((hidden, tag, index) => hidden.replaceAll(tag, `${mark}${index}_`), text);
  const history = nativeHistory(
    messages.map((each) => ({
      ...each,
      content: hide(each.content),
      reasoning: each.reasoning && hide(each.reasoning),
    })),
  );
  return (openReply) =>
    substitute(
      template.render(history, openReply, variables),
      new RegExp(`${mark}(\\d+)_`, 'g'),
      ([, index]) => MarkedText.foreign(tags[Number(index)] ?? ''),
    );
}

/** A template that takes two plain exchanges in a row takes any number, so a long chat has a short outline. */
function withoutRepeats(messages: FlatMessage[]): FlatMessage[] {
  const kept: FlatMessage[] = [];
  const isPlain = ({ role, content, toolCalls }: FlatMessage, at: number): boolean =>
    role === (at % 2 === 0 ? 'user' : 'assistant') && content.trim() !== '' && !toolCalls?.length;
  for (const message of messages) {
    if (kept.push(message) >= 6 && kept.slice(-6).every(isPlain)) kept.length -= 2;
  }
  return kept;
}

/**
 * The conversation with a probe for each text that has to be shown, since a template may rightly cut a real one.
 * Reasoning, and what is said beside a call, are the template's to leave out.
 */
function outlineOf(messages: FlatMessage[]): { outline: FlatMessage[]; probes: number } {
  let probes = 0;
  const probe = (): string => `Gesso${probes++}Probe`;
  const outline = messages.map(({ content, reasoning, toolCalls = [], ...rest }) => ({
    ...rest,
    reasoning: reasoning && 'So.',
    content: content.trim() && (toolCalls.length > 0 ? 'So.' : probe()),
    toolCalls: toolCalls.map((call) => ({
      ...call,
      name: probe(),
      arguments: hasObjectArguments(call) ? call.arguments : probe(),
    })),
  }));
  return { outline, probes };
}

/** Starts from every recasting, and does without each in turn unless more texts would be lost. */
function leastRecasting(
  outline: FlatMessage[],
  countLost: (messages: FlatMessage[]) => number,
): { recastings: Recasting[]; lost: number } {
  const lostAsGiven = countLost(outline);
  if (lostAsGiven === 0) return { recastings: [], lost: 0 };
  let lost = countLost(recast(outline, RECASTINGS));
  const recastings: Recasting[] = [];
  let messages = outline;
  for (const [index, recasting] of RECASTINGS.entries()) {
    const changed = recasting.apply(messages);
    if (isDeepStrictEqual(changed, messages)) continue;
    const lostWithout = countLost(recast(messages, RECASTINGS.slice(index + 1)));
    if (lostWithout <= lost) lost = lostWithout;
    else {
      recastings.push(recasting);
      messages = changed;
    }
  }
  return lost < lostAsGiven ? { recastings, lost } : { recastings: [], lost: lostAsGiven };
}

function recast(messages: FlatMessage[], recastings: readonly Recasting[]): FlatMessage[] {
  return recastings.reduce((changed, { apply }) => apply(changed), messages);
}
