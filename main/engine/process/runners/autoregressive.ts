import type { Outcome } from '../../../../contract/activity.ts';
import type { FinishReason } from '../../../../contract/engine.ts';
import type { GenerationEvent, GenerationRequest } from '../../../inference/generation.ts';
import { drawOutcomes } from '../../../sampler/outcomes.ts';
import { ReplyText } from '../formats/reply/reply-text.ts';
import type { JobEvent } from '../jobs/reply-job.ts';
import type { AutoregressiveModel } from '../load/load-model.ts';
import type { Prompt } from '../prepare/prompt/prompt-builder.ts';
import { constraintOutcomes } from '../prepare/reply-constraint.ts';
import { unpackStart } from '../prepare/start.ts';
import { OutcomeTally } from '../text/reply/outcome-tally.ts';
import {
  contextFullOutcome,
  readingOutcomes,
  trimmedOutcome,
  unansweredOutcome,
} from '../text/reply/prompt-outcomes.ts';
import { Reply } from '../text/reply/reply.ts';
import { TraceRecorder } from '../text/reply/trace-recorder.ts';

export interface Caller {
  signal: AbortSignal;
  emit: (event: GenerationEvent) => void;
  report: (outcomes: Outcome[]) => void;
}

/** Answers one request: a plan for the decode thread, and its draws back to text. */
export async function generate(
  model: AutoregressiveModel,
  request: GenerationRequest,
  caller: Caller,
): Promise<void> {
  const { vocabulary, placement } = model;
  const { settings } = request;
  const plan = await model.preparer.run(
    { task: 'reply', request, sampler: model.options.sampler },
    caller.signal,
  );
  if (!plan) return;
  const { job } = plan;
  const { prompt, shorterPrompt } = job;
  const text = new ReplyText(vocabulary, settings.stop, unpackStart(plan.start, request));
  const { tokens: replayed = [], known = 0 } = request.inheritedTokens ?? {};
  const recorder = request.trace ? new TraceRecorder(text, replayed.length) : undefined;
  for (const token of replayed) {
    text.replay(token);
    recorder?.add(token);
  }
  const reply = new Reply(text, vocabulary, prompt.tokens.length, caller.emit);
  const tally = new OutcomeTally(caller.report);

  const notify = (outcome: Outcome): void => {
    tally.add(outcome);
    caller.emit({ type: 'notice', message: outcome.message });
  };
  const notifyOfTrim = (trimmed: Prompt | null): void => {
    if (trimmed?.droppedMessages) notify(trimmedOutcome(trimmed.droppedMessages, placement.contextLength));
  };
  const follow = (event: JobEvent): FinishReason | undefined => {
    switch (event.type) {
      case 'started':
        reply.cachedTokens = event.reused;
        tally.add(...readingOutcomes(event, prompt.tokens.length, settings.reproducible));
        return undefined;
      case 'reading':
        caller.emit(event);
        return undefined;
      case 'shortened':
        notifyOfTrim(shorterPrompt);
        return undefined;
      case 'draw':
        if (!vocabulary.endTokens.includes(event.draw.token)) reply.add(event);
        recorder?.add(event.draw.token, event.draw.trace);
        tally.add(...drawOutcomes(event.draw, placement.logits), ...constraintOutcomes(event.draw));
        return reply.reachedStopString ? 'stop' : undefined;
      case 'forced':
        reply.addToken(event.token);
        recorder?.add(event.token);
        return reply.reachedStopString ? 'stop' : undefined;
      case 'outcome':
        tally.add(event.outcome);
        return undefined;
      case 'end':
        if (event.reason === 'context-full') notify(contextFullOutcome(placement.contextLength));
        return event.reason === 'end-token' ? 'stop' : 'length';
      case 'error':
        throw new Error(event.message);
    }
  };

  if (request.origin === 'api') caller.emit({ type: 'prepared' });
  tally.add(...plan.outcomes);
  plan.notices.forEach(notify);
  notifyOfTrim(prompt);
  reply.catchUp(known);
  const hasEnded = vocabulary.endTokens.includes(replayed.at(-1) ?? -1);
  let finishReason: FinishReason | undefined = hasEnded ? 'stop' : undefined;
  try {
    for await (const event of hasEnded ? [] : model.decoder.run(job, caller.signal)) {
      finishReason = follow(event);
      if (finishReason) break;
    }
    const isUnanswered = text.parts.length > 0 && text.parts.every(({ type }) => type === 'reasoning');
    if (finishReason && isUnanswered) notify(unansweredOutcome());
  } finally {
    tally.flush();
  }
  const result = reply.finish(finishReason ?? 'cancelled', [...model.outcomes, ...tally.totals]);
  const trace = recorder?.finish(prompt.tokens, vocabulary, job.sampler);
  caller.emit({ type: 'done', result: { ...result, ...(trace && { trace }) } });
}
