import { formatCount } from '../../../../contract/format.ts';
import { warning } from '../../../support/outcomes.ts';
import type { GenerationRequest } from '../../generation.ts';
import { RequestError } from '../../request-error.ts';
import type { ReasoningMarkers } from '../reply/reasoning-markers.ts';
import { toolUseOf, type ToolUse } from '../tools/tool-use.ts';
import { begunReply, stageAfter, thinkingOutcomes, withoutThinking, type Reasoner } from './opening.ts';
import type { Framing, PromptBuilder, PromptPlan } from './prompt-builder.ts';
import { checkTokens, rawTokens } from './raw-prompt.ts';
import type { Vocabulary } from './vocabulary.ts';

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
  tools?: ToolUse;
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
  const plan = promptOf(model, request, request.origin !== 'api', opening);
  const { length } = plan.prompt.tokens;
  const { contextLength } = model.prompts;
  if (length < contextLength) {
    if (!request.format) return plan;
    const unused = request.settings.stop.length > 0 ? [UNUSED_STOPS] : [];
    return { ...plan, outcomes: [...plan.outcomes, ...unused], start: { ...plan.start, formatted: true } };
  }
  throw new RequestError(
    'context-overflow',
    `The prompt takes ${formatCount(length, 'token')}, which leaves no room for a reply in a context of ` +
      `${formatCount(contextLength, 'token')}. Shorten it, or raise the context length.`,
  );
}

export function wholePrompt(model: Prompter, request: GenerationRequest): RequestPrompt {
  return promptOf(model, request, false, '');
}

function promptOf(
  model: Prompter,
  request: GenerationRequest,
  trims: boolean,
  opening: string,
): RequestPrompt {
  const { prompts, vocabulary } = model;
  const { continuation, settings } = request;
  const given = continuation && 'tokens' in continuation ? continuation.tokens : [];
  const tail = [...given, ...(request.replay?.tokens ?? [])];
  const begun = continuation && 'content' in continuation ? continuation : { content: '', reasoning: '' };
  checkTokens(tail, vocabulary);
  const tools = toolUseOf(prompts.template, request);
  if (request.raw) {
    if (tools ?? begun.reasoning)
      throw new RequestError('invalid', 'A raw prompt cannot have tools or reasoning.');
    if (request.replay) throw new RequestError('invalid', 'Tokens cannot be replayed after a raw prompt.');
    return rawPrompt(model, request.raw, [...vocabulary.tokenize(begun.content), ...tail], settings.thinking);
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
  const finish: Framing['finish'] = (rendered, escape) => {
    const opened = rendered.endsWith(opening) ? rendered : rendered + opening;
    const text =
      opened + (settings.thinking === false ? withoutThinking(stageAfter(opened, markers), reasoner) : '');
    const write = (parts: typeof begun): string =>
      begunReply(parts, stageAfter(text, markers), markers, syntax?.fences?.[0]);
    start.promptEnd = text.trimEnd().slice(-PROMPT_END_LENGTH);
    if (given.length === 0) start.continuation = Buffer.from(write(begun));
    return text + write({ content: escape(begun.content), reasoning: escape(begun.reasoning) });
  };
  const framing = { tools, thinking: settings.thinking, finish, tail };
  const plan = trims ? prompts.plan(request.messages, framing) : prompts.whole(request.messages, framing);
  const outcomes = [
    ...plan.outcomes,
    ...(tools?.outcomes ?? []),
    ...thinkingOutcomes(settings.thinking, reasoner),
  ];
  return { ...plan, outcomes, start };
}

function rawPrompt(
  { prompts, vocabulary }: Prompter,
  raw: NonNullable<GenerationRequest['raw']>,
  tail: number[],
  thinking: boolean | null,
): RequestPrompt {
  const tokens = Int32Array.from([...rawTokens(raw, prompts, vocabulary), ...tail]);
  return {
    prompt: { tokens, turnBoundary: tokens.length - 1, droppedMessages: 0 },
    shorterPrompt: null,
    outcomes: thinkingOutcomes(thinking, null),
    start: { ...PLAIN_START, continuation: vocabulary.bytesOf(tail) },
  };
}
