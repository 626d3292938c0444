import { drawOutcomes } from '../../../sampler/outcomes.ts';
import { cannotSee, imagesIn, type GenerationRequest } from '../../../inference/generation.ts';
import { RequestError } from '../../../inference/request-error.ts';
import { ReplyText } from '../formats/reply/reply-text.ts';
import { Vocabulary } from '../formats/vocabulary.ts';
import { imageBudget } from '../jobs/image-budget.ts';
import type { Job, JobEvent } from '../jobs/reply-job.ts';
import type { AutoregressiveSetup } from '../jobs/setup.ts';
import { withoutMedia } from '../jobs/spans.ts';
import type { Fit } from '../load/fit.ts';
import { autoregressiveSetup, openTextModel, type TextModel } from '../load/load-model.ts';
import { Decoder } from '../text/decoder.ts';
import { EncodedPictures } from '../text/pictures/encoded-pictures.ts';
import { RequestPictures } from '../text/pictures/request-pictures.ts';
import { Vision, type VisionSetup } from '../text/pictures/vision.ts';
import type { Caller } from '../text/reply.ts';
import { TokenReply } from '../text/token-reply.ts';
import {
  constraintOutcomes,
  contextFullOutcome,
  loopOutcome,
  prefillOutcomes,
  UNANSWERED,
} from './outcomes.ts';
import { TextRunner, type Runner } from './runner.ts';

/** Runs a model that writes one token at a time. */
export class AutoregressiveRunner extends TextRunner<Job, JobEvent> implements Runner {
  readonly vision: Vision | undefined;

  static async load(fit: Fit, onProgress: (fraction: number) => void): Promise<AutoregressiveRunner> {
    // The weights load while this thread reads the vocabulary. If that fails, its error is the one to tell.
    const setup = autoregressiveSetup(fit);
    const decoder = new Decoder<Job, JobEvent>(setup, onProgress);
    decoder.ready.catch(() => undefined);
    const complete = openTextModel(fit, new Vocabulary(fit.model.files.weights[0]));
    return new AutoregressiveRunner(complete(await decoder.ready), decoder, visionSetup(fit, setup));
  }

  constructor(model: TextModel, decoder: Decoder<Job, JobEvent>, vision: VisionSetup | undefined) {
    super(model, decoder);
    this.vision = vision && new Vision(vision, new EncodedPictures(decoder.cache));
  }

  async generate(request: GenerationRequest, caller: Caller): Promise<void> {
    const { vocabulary, placement, preparer, sampler } = this.model;
    const { settings } = request;

    // A preparing thread renders and tokenises the prompt, and builds the sampler and the grammar.
    const pictures = this.#picturesOf(request);
    const plan = await preparer.run(
      { task: 'reply', request: pictures?.request ?? request, sampler },
      caller.signal,
    );
    if (!plan) return;
    const { job } = plan;
    const promptTokens = job.prompt.tokens.length;
    const text = new ReplyText(vocabulary, settings.stop, plan.start);
    const reply = new TokenReply(text, vocabulary, promptTokens, caller, request.trace);
    if (request.origin === 'api') caller.emit({ type: 'prepared' });
    reply.announce(plan);

    // A branch starts with the tokens that it inherits, and the last of those may already end it.
    const { tokens: inherited = [], known = 0 } = request.inheritedTokens ?? {};
    reply.inherit(inherited, known);
    const hasEnded = vocabulary.endTokens.includes(inherited.at(-1) ?? -1);

    // The decode thread prefills the prompt and draws tokens. The reply turns each token into parts and sends them.
    const events = hasEnded
      ? [{ type: 'end', reason: 'end-token' } as const]
      : (pictures?.run(this.decoder, job, caller.signal, caller.emit) ??
        this.decoder.run(job, caller.signal));
    const reason = await reply.follow<JobEvent>(events, (event) => {
      switch (event.type) {
        case 'started':
          reply.cachedTokens = event.reused;
          reply.note(...prefillOutcomes(event, promptTokens, settings.reproducible));
          break;
        case 'reading':
          caller.emit(event);
          break;
        case 'media-wanted':
          // `pictures` has answered it.
          break;
        case 'shortened':
          reply.notify(...plan.shorterNotices);
          break;
        case 'draw':
          reply.addDraw(event);
          reply.note(...drawOutcomes(event.draw, placement.logits), ...constraintOutcomes(event.draw));
          break;
        case 'forced':
          reply.addToken(event.token);
          break;
        case 'cut':
          reply.cut(event, loopOutcome(event));
          break;
        case 'outcome':
          reply.note(event.outcome);
          break;
        case 'end':
          if (event.reason === 'context-full') reply.notify(contextFullOutcome(placement.contextLength));
          return event.reason === 'end-token' ? 'stop' : 'length';
        case 'error':
          throw new Error(event.message);
      }
      return reply.reachedStopString ? 'stop' : undefined;
    });

    if (reason !== 'cancelled' && reply.isUnanswered) reply.notify(UNANSWERED);
    const result = reply.finish(reason, this.outcomes);
    const trace = reply.recorder?.finish(withoutMedia(job.prompt), vocabulary, job.sampler);
    caller.emit({ type: 'done', result: { ...result, ...(trace && { trace }) } });
  }

  countTokens(request: GenerationRequest, signal: AbortSignal): Promise<number | null> {
    return this.model.preparer.run(
      { task: 'count', request: this.#picturesOf(request)?.request ?? request },
      signal,
    );
  }

  #picturesOf(request: GenerationRequest): RequestPictures | undefined {
    if (imagesIn(request.messages).length === 0) return undefined;
    if (this.vision) return new RequestPictures(this.vision, request);
    // Main refuses the rest. Only the load knows that it left a projector out, and its warning says why.
    const { name, outcomes } = this.model;
    const cause = outcomes.find(({ kind }) => kind === 'model.projector.left-out');
    throw cause ? new RequestError('invalid', cause.message) : cannotSee(name);
  }
}

function visionSetup(
  { model, layout }: Fit,
  { path, context }: AutoregressiveSetup,
): VisionSetup | undefined {
  const { files, options } = model;
  if (files.projector === undefined) return undefined;
  return {
    path: files.projector,
    model: path,
    gpu: layout.gpuLayers > 0,
    threads: context.threads,
    budget: imageBudget(options, layout),
    isChosen: options.imageTokens !== undefined,
    batchSize: context.batchSize,
  };
}
