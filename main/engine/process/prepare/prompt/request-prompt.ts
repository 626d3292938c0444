import { textOf } from '../../../../../contract/parts.ts';
import { flatten, type GenerationRequest } from '../../../../inference/generation.ts';
import { RequestError } from '../../../../inference/request-error.ts';
import { warning } from '../../../../support/outcomes.ts';
import { MarkedText } from '../../../chat-template/jinja/marked-text.ts';
import type { ReasoningMarkers } from '../../formats/reasoning.ts';
import type { Vocabulary } from '../../formats/vocabulary.ts';
import { begunReply, stageAfter, thinkingOutcomes, withoutThinking, type Reasoner } from './opening.ts';
import type { Framing, PromptBuilder, PromptPlan } from './prompt-builder.ts';
import { checkTokens, rawTokens } from './raw-prompt.ts';
import { toolUseOf, type ToolUse } from './tool-use.ts';

/** Enough of the prompt's end to hold a reasoning marker. */
const PROMPT_END_LENGTH = 64;

const UNUSED_STOPS = warning(
  'reply.stop.unused',
  'Stop strings are left unused, as a reply that is held to a format ends where the format does.',
);

export interface Prompter {
  prompts: PromptBuilder;
  vocabulary: Vocabulary;
  reasoningMarkers: ReasoningMarkers;
}

/** Where a prompt leaves the reply. */
export interface ReplyStart {
  /** Null where all of it is content. */
  markers: ReasoningMarkers | null;
  /** Whether the model may choose to open with reasoning. */
  mayReason: boolean;
  /** The end of the prompt, before the continuation. */
  promptEnd: string;
  continuation: Uint8Array;
  tools?: Pick<ToolUse, 'syntax' | 'callable' | 'required' | 'parallel'>;
  /** Whether the answer is held to a format, which a stop string would leave unfinished. */
  formatted?: boolean;
}

export const PLAIN_START: ReplyStart = {
  markers: null,
  mayReason: false,
  promptEnd: '',
  continuation: new Uint8Array(),
};

export interface RequestPrompt extends PromptPlan {
  start: ReplyStart;
}

/** A prompt that fits the context. The app's has old turns left out if need be; any other is refused. */
export function fittingPrompt(model: Prompter, request: GenerationRequest, opening = ''): RequestPrompt {
  const plan = promptOf(model, request, request.origin !== 'api', model.prompts.mostCounted, opening);
  model.prompts.checkRoom(plan.prompt, 'The prompt');
  if (!request.format) return plan;
  const unused = request.settings.stop.length > 0 ? [UNUSED_STOPS] : [];
  return { ...plan, outcomes: [...plan.outcomes, ...unused], start: { ...plan.start, formatted: true } };
}

export function wholePrompt(model: Prompter, request: GenerationRequest): RequestPrompt {
  return promptOf(model, request, false, Infinity, '');
}

function promptOf(
  model: Prompter,
  request: GenerationRequest,
  trims: boolean,
  most: number,
  opening: string,
): RequestPrompt {
  const { prompts, vocabulary } = model;
  const { replyPrefix, settings } = request;
  const given = replyPrefix && 'tokens' in replyPrefix ? replyPrefix.tokens : [];
  const tail = [...given, ...(request.inheritedTokens?.tokens ?? [])];
  const prefix = replyPrefix && 'parts' in replyPrefix ? replyPrefix.parts : [];
  const begun = { content: textOf(prefix), reasoning: textOf(prefix, 'reasoning') };
  checkTokens(tail, vocabulary);
  const tools = toolUseOf(prompts.template, request);
  if (request.raw) {
    if (tools ?? begun.reasoning)
      throw new RequestError('invalid', 'A raw prompt cannot have tools or reasoning.');
    if (request.inheritedTokens)
      throw new RequestError('invalid', 'Tokens cannot be inherited after a raw prompt.');
    const head = rawTokens(request.raw, prompts, vocabulary, most);
    return rawPrompt(
      vocabulary,
      head,
      [...vocabulary.tokenize(begun.content, most), ...tail],
      settings.thinking,
    );
  }

  const syntax = tools?.callable.length ? tools.syntax : undefined;
  const markers = syntax?.reasoning ?? model.reasoningMarkers;
  const reasoner: Reasoner = {
    markers,
    reasons: prompts.template.source.includes(markers.open) || vocabulary.hasToken(markers.open),
    hasSwitch: prompts.template.hasThinkingSwitch,
  };
  const start: ReplyStart = {
    markers,
    mayReason: reasoner.reasons && settings.thinking !== false,
    promptEnd: '',
    continuation: vocabulary.bytesOf(given),
    tools,
  };
  const finish: Framing['finish'] = (rendered) => {
    let added = rendered.endsWith(opening) ? '' : opening;
    if (settings.thinking === false)
      added += withoutThinking(stageAfter(rendered + added, markers), reasoner);
    start.promptEnd = (rendered + added).trimEnd().slice(-PROMPT_END_LENGTH);
    const reply = begunReply(begun, stageAfter(start.promptEnd, markers), markers, syntax?.fences?.[0]);
    if (given.length === 0) start.continuation = Buffer.from(reply.value);
    return MarkedText.own(added).concat(reply);
  };
  const framing = { tools, thinking: settings.thinking, finish, tail };
  const messages = flatten(request.messages);
  const plan = trims ? prompts.plan(messages, framing) : prompts.whole(messages, framing, most);
  const outcomes = [
    ...plan.outcomes,
    ...(tools?.outcomes ?? []),
    ...thinkingOutcomes(settings.thinking, reasoner),
  ];
  return { ...plan, outcomes, start };
}

function rawPrompt(
  vocabulary: Vocabulary,
  head: number[],
  tail: number[],
  thinking: boolean | null,
): RequestPrompt {
  const tokens = Int32Array.from([...head, ...tail]);
  return {
    prompt: { tokens, media: [], turnBoundary: tokens.length - 1, droppedMessages: 0 },
    shorterPrompt: null,
    outcomes: thinkingOutcomes(thinking, null),
    start: { ...PLAIN_START, continuation: vocabulary.bytesOf(tail) },
  };
}
