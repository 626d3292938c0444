import { isDeepStrictEqual } from 'node:util';
import type { Outcome } from '../../../../contract/activity.ts';
import { info, warning } from '../../../support/outcomes.ts';
import type { PromptMessage } from '../../generation.ts';
import { genericHistory, hasObjectArguments, nativeHistory } from '../tools/tool-history.ts';
import type { ToolUse } from '../tools/tool-use.ts';
import { thinkingVariables, type ChatTemplate } from './chat-template.ts';
import { tagsOf } from './control-text.ts';
import type { MarkedText } from './jinja/marked-text.ts';
import { RECASTINGS, type Recasting } from './recast.ts';

const PROBES = /Gesso\d+Probe/gi;

const UNREAD = info(
  'prompt.text-unread',
  "The model's template refuses a marker in a message, so the messages are put in without its reading them",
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
  conversation: PromptMessage[],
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
  const messages = nativeHistory(recast(given, recastings));
  const outcomes = [...recastings.map(({ outcome }) => outcome), ...(lost > 0 ? [LEFT_OUT] : [])];
  const render = (openReply: boolean): MarkedText => template.render(messages, openReply, variables);
  // gpt-oss's template refuses a reply that mentions its markers, which would end that chat for good.
  const hasTag = tagsOf(template.source).some((tag) => messages.some(({ content }) => content.includes(tag)));
  const prompt = hasTag ? template.attempt(messages, variables) : render(true);
  if (prompt) return { prompt, history: () => render(false), outcomes };
  return {
    prompt: template.renderUnread(messages, true, variables),
    history: () => template.renderUnread(messages, false, variables),
    outcomes: [...outcomes, UNREAD],
  };
}

/** A template that takes two plain exchanges in a row takes any number, so a long chat has a short outline. */
function withoutRepeats(messages: PromptMessage[]): PromptMessage[] {
  const kept: PromptMessage[] = [];
  const isPlain = ({ role, content, toolCalls }: PromptMessage, at: number): boolean =>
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
function outlineOf(messages: PromptMessage[]): { outline: PromptMessage[]; probes: number } {
  let probes = 0;
  const probe = (): string => `Gesso${probes++}Probe`;
  const outline = messages.map(({ content, toolCalls = [], ...rest }) => ({
    ...rest,
    content: content.trim() && (toolCalls.length > 0 ? 'So.' : probe()),
    toolCalls: toolCalls.map((call) => ({
      id: call.id,
      name: probe(),
      arguments: hasObjectArguments(call) ? call.arguments : probe(),
    })),
  }));
  return { outline, probes };
}

/** Starts from every recasting, and does without each in turn unless more texts would be lost. */
function leastRecasting(
  outline: PromptMessage[],
  countLost: (messages: PromptMessage[]) => number,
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

function recast(messages: PromptMessage[], recastings: readonly Recasting[]): PromptMessage[] {
  return recastings.reduce((changed, { apply }) => apply(changed), messages);
}
