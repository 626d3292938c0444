// A preparing thread, which text/preparer.ts starts. Its first answer says that it is ready.
import { flushCompileCache } from 'node:module';
import { getPriority, setPriority } from 'node:os';
import { parentPort, workerData } from 'node:worker_threads';
import { RequestError } from '../../../inference/request-error.ts';
import { messageOf } from '../../../support/errors.ts';
import { ChatTemplate } from '../../chat-template/chat-template.ts';
import { Vocabulary } from '../formats/vocabulary.ts';
import type { Answer, Order, PreparerSetup, Products } from '../jobs/plans.ts';
import { countCanvasPrompt, planCanvas } from './canvas/plan.ts';
import { planReply } from './plan-reply.ts';
import { PromptBuilder } from './prompt/prompt-builder.ts';
import { wholePrompt } from './prompt/request-prompt.ts';

const NICENESS = 4;
const LOWEST_PRIORITY = 19;

const setup = workerData as PreparerSetup;
const vocabulary = new Vocabulary(setup.path, setup.vocabularyKey);
const template = new ChatTemplate(vocabulary, setup.chatTemplate);
const prompts = new PromptBuilder(template, vocabulary, setup.contextLength);
flushCompileCache();

// At equal priority the system may give this thread a core, and leave two of llama.cpp's spinning threads to share
// another, which slows every reply many times over. Only on Linux does a thread have a priority of its own.
if (process.platform === 'linux') setPriority(Math.min(getPriority() + NICENESS, LOWEST_PRIORITY));

parentPort?.postMessage({ processorMs: processorMs() } satisfies Answer);
parentPort?.on('message', (order: Order) => parentPort?.postMessage(answer(order)));

function perform(order: Order): Products[keyof Products] {
  switch (order.task) {
    case 'reply':
      return planReply(prompts, order.request, order.sampler);
    case 'canvas':
      return planCanvas(prompts, order.traits, order.request, order.sampler);
    case 'count':
      return wholePrompt(prompts, order.request).prompt.tokens.length;
    case 'countCanvas':
      return countCanvasPrompt(prompts, order.request);
  }
}

function processorMs(): number {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}

function answer(order: Order): Answer {
  try {
    return { product: perform(order), processorMs: processorMs() };
  } catch (error) {
    const code = error instanceof RequestError ? error.code : undefined;
    return { failure: { message: messageOf(error), code }, processorMs: processorMs() };
  }
}
