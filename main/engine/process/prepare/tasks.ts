// What a Preparer's thread does for a request. Each product is plain data, since it goes to another thread.
import type { LoadOptions } from '../../../../contract/load-options.ts';
import type { GenerationRequest } from '../../../inference/generation.ts';
import { RequestError, type RequestErrorCode } from '../../../inference/request-error.ts';
import { messageOf } from '../../../support/errors.ts';
import { ChatTemplate } from '../../chat-template/chat-template.ts';
import { reasoningMarkersFor } from '../formats/reasoning.ts';
import { Vocabulary } from '../formats/vocabulary.ts';
import type { Traits } from '../jobs/setup.ts';
import { planCanvas, type CanvasPlan } from './canvas/plan.ts';
import { planReply, type ReplyPlan } from './plan-reply.ts';
import { PromptBuilder } from './prompt/prompt-builder.ts';
import { wholePrompt, type Prompter } from './prompt/request-prompt.ts';
import { packStart, type Packed } from './start.ts';

export interface PreparerSetup {
  path: string;
  vocabularyKey: string;
  chatTemplate: string | undefined;
  contextLength: number;
  /** Of a diffusion model. */
  traits?: Traits;
}

export interface Products {
  reply: Packed<ReplyPlan>;
  canvas: Packed<CanvasPlan>;
  /** The length of the whole prompt, whether or not it fits. */
  count: number;
}

export interface Order {
  task: keyof Products;
  request: GenerationRequest;
  sampler?: LoadOptions['sampler'];
}

export interface Answer {
  product?: unknown;
  failure?: { message: string; code?: RequestErrorCode };
  /** What the thread has computed since it started. */
  processorMs: number;
}

export function performerFor(setup: PreparerSetup): (order: Order) => Products[keyof Products] {
  const { contextLength, traits } = setup;
  const vocabulary = new Vocabulary(setup.path, setup.vocabularyKey);
  const template = new ChatTemplate(vocabulary, setup.chatTemplate);
  const prompter = {
    vocabulary,
    prompts: new PromptBuilder(template, vocabulary, contextLength),
    reasoningMarkers: reasoningMarkersFor(template.source),
  };
  return ({ task, request, sampler }) => {
    if (task === 'count') return countTokens(prompter, request, traits !== undefined);
    if (!traits) return packStart(planReply(prompter, request, sampler));
    return packStart(
      planCanvas({ ...prompter, traits, options: { sampler }, placement: { contextLength } }, request),
    );
  };
}

function countTokens(prompter: Prompter, request: GenerationRequest, isDiffusion: boolean): number {
  const { raw } = request;
  // A diffusion model reads a suffix where it stands, with no token to mark it.
  const pinned = isDiffusion && raw?.suffix ? prompter.vocabulary.tokenize(raw.suffix).length : 0;
  const rest = raw && pinned > 0 ? { ...request, raw: { prompt: raw.prompt } } : request;
  return wholePrompt(prompter, rest).prompt.tokens.length + pinned;
}

export function answerOf(work: () => unknown): Answer {
  const processorMs = (): number => {
    const { user, system } = process.threadCpuUsage();
    return (user + system) / 1000;
  };
  try {
    return { product: work(), processorMs: processorMs() };
  } catch (error) {
    const code = error instanceof RequestError ? error.code : undefined;
    return { failure: { message: messageOf(error), code }, processorMs: processorMs() };
  }
}
