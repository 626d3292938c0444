import type { Outcome } from '../../../../../contract/activity.ts';
import { flatten, type GenerationRequest, type Tool } from '../../../../inference/generation.ts';
import { RequestError } from '../../../../inference/request-error.ts';
import { warning } from '../../../../support/outcomes.ts';
import { MarkedText } from '../../../chat-template/jinja/marked-text.ts';
import type { ReasoningMarkers } from '../../formats/reasoning.ts';
import { PLAIN_START, type ReplyStart } from '../../formats/reply/reply-text.ts';
import type { Vocabulary } from '../../formats/vocabulary.ts';
import type { LaidOutRequest } from '../../jobs/plans.ts';
import { spansOf } from '../../jobs/spans.ts';
import { PictureMarks } from './picture-marks.ts';
import type { Framing, PromptBuilder, PromptPlan } from './prompt-builder.ts';
import { toolUseOf, type ToolUse } from './tool-use.ts';

/** Enough of the prompt's end to hold a reasoning marker. */
const PROMPT_END_LENGTH = 64;

const UNUSED_STOPS = warning(
  'reply.stop.unused',
  'Stop strings are left unused, as a reply that is held to a format ends where the format does.',
);

export interface RequestPrompt extends PromptPlan {
  start: ReplyStart;
  /** Whether the model may choose to open with reasoning. */
  mayReason: boolean;
  tools?: ToolUse;
}

type Raw = NonNullable<GenerationRequest['raw']>;

/**
 * A prompt that fits the context. Old turns are left out of the app's prompts, and an API prompt that is too long is
 * refused. `opening` is text for the reply to open with.
 */
export function fittingPrompt(prompts: PromptBuilder, request: LaidOutRequest, opening = ''): RequestPrompt {
  const plan = promptOf(prompts, request, request.origin !== 'api', prompts.mostCounted, opening);
  prompts.checkRoom(plan.prompt, 'The prompt');
  if (!request.format) return plan;
  const unused = request.settings.stop.length > 0 ? [UNUSED_STOPS] : [];
  return { ...plan, outcomes: [...plan.outcomes, ...unused], start: { ...plan.start, formatted: true } };
}

export function wholePrompt(prompts: PromptBuilder, request: LaidOutRequest): RequestPrompt {
  return promptOf(prompts, request, false, Infinity, '');
}

function promptOf(
  prompts: PromptBuilder,
  request: LaidOutRequest,
  trims: boolean,
  most: number,
  opening: string,
): RequestPrompt {
  const { vocabulary } = prompts;
  const { replyPrefix, settings } = request;
  const given = replyPrefix && 'tokens' in replyPrefix ? replyPrefix.tokens : [];
  const tail = [...given, ...(request.inheritedTokens?.tokens ?? [])];
  const parts = replyPrefix && 'parts' in replyPrefix ? replyPrefix.parts : [];
  const [prefix] = flatten([{ role: 'assistant', parts }]);
  if (prefix?.pieces) throw new RequestError('invalid', 'A reply cannot begin with an image.');
  const begun = { content: prefix?.content ?? '', reasoning: prefix?.reasoning ?? '' };
  checkTokens(tail, vocabulary);
  const tools = toolUseOf(prompts.template, request);
  if (request.raw) {
    if (tools ?? begun.reasoning)
      throw new RequestError('invalid', 'A raw prompt cannot have tools or reasoning.');
    if (request.layouts) throw new RequestError('invalid', 'A raw prompt cannot have an image.');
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

  const callable = new Set(tools?.callable.map(({ name }) => name));
  const syntax = callable.size > 0 ? tools?.syntax : undefined;
  const markers = syntax?.reasoning ?? prompts.reasoningMarkers;
  const reasoner: Reasoner = {
    markers,
    reasons: prompts.template.source.includes(markers.open) || vocabulary.hasToken(markers.open),
    hasSwitch: prompts.template.hasThinkingSwitch,
  };
  const isCallable = ({ name }: Tool): boolean => callable.has(name);
  const start: ReplyStart = {
    markers,
    promptEnd: '',
    prefix: vocabulary.bytesOf(given),
    calls: syntax && { syntax: syntax.title, tools: (request.tools ?? []).filter(isCallable) },
  };
  const finish: Framing['finish'] = (rendered) => {
    let added = rendered.endsWith(opening) ? '' : opening;
    if (settings.thinking === false)
      added += withoutThinking(stageAfter(rendered + added, markers), reasoner);
    start.promptEnd = (rendered + added).trimEnd().slice(-PROMPT_END_LENGTH);
    const reply = begunReply(begun, stageAfter(start.promptEnd, markers), markers, syntax?.fences?.[0]);
    if (given.length === 0) start.prefix = Buffer.from(reply.value);
    return MarkedText.own(added).concat(reply);
  };
  const pictures = new PictureMarks(request.layouts);
  const framing = { tools, thinking: settings.thinking, finish, tail, pictures };
  const messages = flatten(request.messages).map((message) => pictures.mark(message));
  const plan = trims ? prompts.plan(messages, framing) : prompts.whole(messages, framing, most);
  const outcomes = [
    ...plan.outcomes,
    ...(tools?.outcomes ?? []),
    ...thinkingOutcomes(settings.thinking, reasoner),
  ];
  return { ...plan, outcomes, start, tools, mayReason: reasoner.reasons && settings.thinking !== false };
}

function rawPrompt(
  vocabulary: Vocabulary,
  head: number[],
  tail: number[],
  thinking: boolean | null,
): RequestPrompt {
  const spans = spansOf(head, tail);
  return {
    prompt: { ...spans, turnBoundary: spans.tokens.length - 1, droppedMessages: 0 },
    shorterPrompt: null,
    outcomes: thinkingOutcomes(thinking, null),
    start: { ...PLAIN_START, prefix: vocabulary.bytesOf(tail) },
    mayReason: false,
  };
}

/** Whether a prompt leaves the reply before its reasoning, inside it, or after it. */
export type Stage = 'before' | 'inside' | 'after';

/** What is known of how a model reasons. */
interface Reasoner {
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

/** The text that turns thinking off where the template has no switch: reasoning that is empty and already closed. */
function withoutThinking(stage: Stage, { markers, reasons, hasSwitch }: Reasoner): string {
  const { open, close, direct, gap = '' } = markers;
  if (stage === 'inside') return `\n${close}${gap}`;
  return stage === 'before' && reasons && !hasSwitch ? (direct ?? `${open}${gap}${close}${gap}`) : '';
}

function thinkingOutcomes(thinking: boolean | null, reasoner: Reasoner | null): Outcome[] {
  if (!thinking || reasoner?.reasons || reasoner?.hasSwitch) return [];
  const cause = reasoner
    ? 'this model has no way to think before it answers'
    : 'a raw prompt has no template';
  return [warning('prompt.thinking.unavailable', `"thinking" is left unused, as ${cause}.`)];
}

/** A reply's beginning as the model would have written it. `fence` is what its format puts before an answer. */
function begunReply(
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

/** Ids are taken as they are. In a text the caller stands in for the template, so it may spell control tokens. */
function rawTokens(
  { prompt, suffix }: Raw,
  prompts: PromptBuilder,
  vocabulary: Vocabulary,
  most: number,
): number[] {
  if (typeof prompt !== 'string') checkTokens(prompt, vocabulary);
  if (suffix) return aroundGap(prompt, suffix, vocabulary, most);
  const tokens = typeof prompt === 'string' ? [...prompts.tokenize(prompt, most)] : prompt;
  // The first token has to follow from something.
  if (tokens.length > 0) return tokens;
  if (vocabulary.opening >= 0) return [vocabulary.opening];
  throw new RequestError('invalid', 'The prompt is empty, and this model has no token to begin a text with.');
}

export function checkTokens(tokens: readonly number[], { size }: Vocabulary): void {
  const stray = tokens.find((token) => !Number.isInteger(token) || token < 0 || token >= size);
  if (stray === undefined) return;
  throw new RequestError(
    'invalid',
    `There is no token ${stray}: this model's ids run from 0 to ${size - 1}.`,
  );
}

/** Both sides are a file's text, whatever they spell. */
function aroundGap(prompt: Raw['prompt'], suffix: string, vocabulary: Vocabulary, most: number): number[] {
  const { prefix: beforePrefix, suffix: beforeSuffix, middle } = vocabulary.tables();
  if (beforePrefix < 0 || beforeSuffix < 0 || middle < 0) {
    throw new RequestError(
      'invalid',
      'This model has no tokens for filling in the middle, so it cannot take a suffix. Leave it out, or use a code model.',
    );
  }
  const bos = vocabulary.requiredBos === null ? [] : [vocabulary.requiredBos];
  const prefix = typeof prompt === 'string' ? vocabulary.tokenize(prompt, most) : prompt;
  return [...bos, beforePrefix, ...prefix, beforeSuffix, ...vocabulary.tokenize(suffix, most), middle];
}
