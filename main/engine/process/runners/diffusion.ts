import type { Outcome } from '../../../../contract/activity.ts';
import type { FinishReason } from '../../../../contract/engine.ts';
import type { GenerationRequest } from '../../../inference/generation.ts';
import { canvasOutcomes } from '../../../sampler/outcomes.ts';
import { warning } from '../../../support/outcomes.ts';
import type { CanvasEvent } from '../jobs/canvas-job.ts';
import type { Failure } from '../jobs/messages.ts';
import type { DiffusionModel } from '../load/load-model.ts';
import { asCanvasRequest } from '../prepare/canvas/canvas-request.ts';
import { unpackStart } from '../prepare/start.ts';
import { CanvasReply } from '../text/canvas/canvas-reply.ts';
import { OutcomeTally } from '../text/reply/outcome-tally.ts';
import { contextFullOutcome, readingOutcomes, trimmedOutcome } from '../text/reply/prompt-outcomes.ts';
import type { Caller } from './autoregressive.ts';

const EMPTY_GAP = warning(
  'canvas.gap.empty',
  'The model chose to write nothing in a gap. An instruction, or a higher temperature, may get it to.',
);

/** Answers one request with a diffusion model: a plan for the decode thread, and its steps back to frames and text. */
export async function generateCanvas(
  model: DiffusionModel,
  given: GenerationRequest,
  caller: Caller,
): Promise<void> {
  const { placement, traits } = model;
  const request = asCanvasRequest(given, model.vocabulary);
  const packed = await model.preparer.run(
    { task: 'canvas', request, sampler: model.options.sampler },
    caller.signal,
  );
  if (!packed) return;
  const plan = { ...packed, start: unpackStart(packed.start, request) };
  const { job } = plan;
  const segments = request.canvas?.segments ?? [];
  const reply = new CanvasReply(model, request, plan, caller.emit);
  const tally = new OutcomeTally(caller.report);

  const notify = (outcome: Outcome): void => {
    tally.add(outcome);
    caller.emit({ type: 'notice', message: outcome.message });
  };
  const follow = (event: CanvasEvent | Failure): FinishReason | undefined => {
    switch (event.type) {
      case 'started':
        reply.cachedTokens = Math.min(event.reused, job.prompt.tokens.length);
        if (traits.family === 'uniform' || traits.family === 'block') {
          const reuse = { ...event, reused: reply.cachedTokens };
          tally.add(...readingOutcomes(reuse, job.prompt.tokens.length, job.reproducible));
        }
        return undefined;
      case 'reading':
        if (reply.steps === 0 && event.completed < event.total) caller.emit(event);
        return undefined;
      case 'step':
        reply.add(event);
        tally.add(...canvasOutcomes(event.reduction, placement.logits));
        return reply.reachedStopString ? 'stop' : undefined;
      case 'end':
        if (segments.length > 0 && reply.leftGapEmpty) notify(EMPTY_GAP);
        if (reply.reachedEndToken || segments.at(-1)?.type === 'text' || traits.family === 'masked-lm')
          return 'stop';
        if (plan.fillsContext) notify(contextFullOutcome(placement.contextLength));
        return 'length';
      case 'error':
        throw new Error(event.message);
    }
  };

  tally.add(...plan.outcomes);
  if (plan.droppedMessages > 0) notify(trimmedOutcome(plan.droppedMessages, placement.contextLength));
  let finishReason: FinishReason | undefined;
  try {
    for await (const event of model.denoiser.run(job, caller.signal)) {
      finishReason = follow(event);
      if (finishReason) break;
    }
  } finally {
    tally.flush();
  }
  const result = reply.finish(finishReason ?? 'cancelled', [...model.outcomes, ...tally.totals]);
  caller.emit({ type: 'done', result });
}
