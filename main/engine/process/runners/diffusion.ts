import { canvasOutcomes } from '../../../sampler/outcomes.ts';
import type { GenerationRequest } from '../../../inference/generation.ts';
import { Vocabulary } from '../formats/vocabulary.ts';
import type { CanvasEvent, CanvasJob } from '../jobs/canvas-job.ts';
import type { DiffusionFamily, Traits } from '../jobs/setup.ts';
import type { Fit } from '../load/fit.ts';
import { denoiserSetup, openTextModel, type TextModel } from '../load/load-model.ts';
import { diffusionOutcomes } from '../load/placement-outcomes.ts';
import { CanvasReply } from '../text/canvas/canvas-reply.ts';
import { Decoder } from '../text/decoder.ts';
import type { Caller } from '../text/reply.ts';
import { contextFullOutcome, EMPTY_GAP, prefillOutcomes, uniformStepOutcomes } from './outcomes.ts';
import { TextRunner, type Runner } from './runner.ts';

/** Runs a model that fills a canvas in steps: a diffusion model, or a masked language model. */
export class DiffusionRunner extends TextRunner<CanvasJob, CanvasEvent> implements Runner {
  readonly #traits: Traits;

  static async load(
    fit: Fit,
    family: DiffusionFamily,
    onProgress: (fraction: number) => void,
  ): Promise<DiffusionRunner> {
    const vocabulary = new Vocabulary(fit.model.files.weights[0]);
    const setup = denoiserSetup(fit, family, vocabulary);
    const complete = openTextModel(fit, vocabulary, diffusionOutcomes(setup));
    const decoder = new Decoder<CanvasJob, CanvasEvent>(setup, onProgress);
    return new DiffusionRunner(complete(await decoder.ready), decoder, setup.traits);
  }

  constructor(model: TextModel, decoder: Decoder<CanvasJob, CanvasEvent>, traits: Traits) {
    super(model, decoder);
    this.#traits = traits;
  }

  async generate(request: GenerationRequest, caller: Caller): Promise<void> {
    const { vocabulary, placement, preparer, sampler } = this.model;
    const traits = this.#traits;
    const { family } = traits;

    // A preparing thread builds the prompt, lays out the canvas and cuts it into blocks.
    const plan = await preparer.run({ task: 'canvas', request, sampler, traits }, caller.signal);
    if (!plan) return;
    const { job } = plan;
    const promptTokens = job.prompt.tokens.length;
    const reply = new CanvasReply(plan, vocabulary, family, request.settings.stop, caller);
    reply.announce(plan);

    // The decode thread denoises each block. The reply sends a frame for each step, and parts as the text settles.
    const reason = await reply.follow(this.decoder.run(job, caller.signal), (event) => {
      switch (event.type) {
        case 'started':
          reply.cachedTokens = Math.min(event.reused, promptTokens);
          if (family === 'uniform' || family === 'block') {
            const reuse = { ...event, reused: reply.cachedTokens };
            reply.note(...prefillOutcomes(reuse, promptTokens, job.reproducible));
          }
          return undefined;
        case 'reading':
          if (reply.steps === 0 && event.completed < event.total) caller.emit(event);
          return undefined;
        case 'step':
          reply.addStep(event);
          reply.note(
            ...canvasOutcomes(event.reduction, placement.logits),
            ...uniformStepOutcomes(event, traits.rows),
          );
          return reply.reachedStopString ? 'stop' : undefined;
        case 'end':
          if (plan.shape !== 'free' && reply.leftGapEmpty) reply.notify(EMPTY_GAP);
          if (reply.reachedEndToken || plan.endsPinned || family === 'masked-lm') return 'stop';
          if (plan.fillsContext) reply.notify(contextFullOutcome(placement.contextLength));
          return 'length';
        case 'error':
          throw new Error(event.message);
      }
    });

    caller.emit({ type: 'done', result: reply.finish(reason, this.outcomes) });
  }

  countTokens(request: GenerationRequest, signal: AbortSignal): Promise<number | null> {
    return this.model.preparer.run({ task: 'countCanvas', request }, signal);
  }
}
