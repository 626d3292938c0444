import type { CanvasReduction } from '../../../../sampler/types.ts';
import type { Conditioning, NativeDiffusionGemma } from '../../addon/diffusion-gemma.ts';
import { canvasLengthFor, type Block } from '../../jobs/canvas-job.ts';
import type { Reuse } from '../../jobs/messages.ts';
import {
  meanEntropy,
  type Passes,
  type Prediction,
  type Run,
  type Schedule,
  type StepRequest,
} from './loop.ts';
import type { Prefix } from './prefix.ts';

/** How many sure positions stay in view after the end of a reply, which gives it room to grow. */
const MARGIN = 16;

export interface UniformModel {
  network: Pick<NativeDiffusionGemma, 'vocabularySize' | 'denoise' | 'reduce'>;
  prefix: Prefix;
  batchSize: number;
  stableSteps: number;
}

/**
 * DiffusionGemma's schedule. A block starts as random tokens. Each step keeps its draws at the surest positions and
 * makes the rest random again, so nothing is frozen until the likeliest tokens hold still.
 *
 * A reply that ends early leaves padding that the model is soon sure of. Later steps leave that out and keep its last
 * predictions, for as long as the end stays where they can see it.
 */
export class UniformSchedule implements Schedule {
  conditioning?: Conditioning;
  readonly #run: Run;
  readonly #model: UniformModel;
  #step = 0;
  #unchangedSteps = 0;
  #input: Int32Array = new Int32Array();
  /** How much of the input the next step runs over. */
  #length = 0;
  #previous: Prediction[] | null = null;

  constructor(run: Run, model: UniformModel) {
    this.#run = run;
    this.#model = model;
  }

  rewind(first: Block): Reuse {
    return this.#model.prefix.rewindFor(this.#run.canvas.sequence(first.start));
  }

  *begin(block: Block): Passes<void> {
    yield* this.#model.prefix.prefill(this.#run.canvas.sequence(block.start), this.#model.batchSize);
    this.#step = 0;
    this.#previous = null;
    this.#length = block.end - block.start;
    this.#renoise(block, []);
  }

  // eslint-disable-next-line require-yield -- a step is a single pass here
  *forward({ start }: Block): Passes<number[]> {
    const input = this.#input.subarray(0, this.#length);
    this.conditioning = this.#model.network.denoise(
      input,
      this.#step === 0 ? null : this.#temperature(this.#step - 1),
    );
    return Array.from(input, (_, offset) => start + offset);
  }

  reduce(request: StepRequest): CanvasReduction {
    return this.#model.network.reduce({ ...request, temperature: this.#temperature(this.#step) });
  }

  accept(block: Block, fresh: Prediction[]): boolean {
    const { job, canvas } = this.#run;
    const { steps, stop_entropy, entropy_bound } = job.settings;
    const predictions = [...fresh, ...(this.#previous?.slice(fresh.length) ?? [])];
    const unchanged = this.#previous?.every(({ argmax }, row) => argmax === predictions[row]?.argmax);
    this.#unchangedSteps = unchanged ? this.#unchangedSteps + 1 : 0;
    const stable = this.#unchangedSteps >= this.#model.stableSteps;
    const needed = this.#neededLength(block, predictions);
    const sawEnough = needed <= this.#length;
    const done = ++this.#step === steps || (stable && sawEnough && meanEntropy(predictions) < stop_entropy);
    const accepted = new Set(withinBound(predictions, entropy_bound));

    for (const prediction of predictions) {
      const state = done || accepted.has(prediction) ? 'settled' : 'draft';
      canvas.set(prediction.index, { token: prediction.argmax, state, confidence: prediction.confidence });
    }
    this.#previous = predictions;
    // After the last step the canvas cannot grow, so that step runs over all of it.
    this.#length = this.#step === steps - 1 ? block.end - block.start : needed;
    this.#renoise(block, accepted);
    return done;
  }

  /** Enough for the reply's end, and for every position that would not yet pass the rule for stopping. */
  #neededLength({ start, end }: Block, predictions: Prediction[]): number {
    const { job, canvas } = this.#run;
    const ending = predictions.find(({ index, argmax }) => canvas.endsReply(index, argmax));
    const unsure = predictions.findLast(({ entropy }) => entropy >= job.settings.stop_entropy);
    const last = Math.max(ending?.index ?? end, unsure?.index ?? start);
    return canvasLengthFor(last + 1 - start + MARGIN, end - start);
  }

  /** Entropies need a temperature to be measured at, so a greedy run stays at the final one. */
  #temperature(step: number): number {
    const { temperature, final_temperature: last, steps } = this.#run.job.settings;
    return temperature === 0 ? last : last + ((temperature - last) * (steps - step)) / steps;
  }

  #renoise({ start, end }: Block, accepted: Iterable<Prediction>): void {
    const { job, canvas, noise } = this.#run;
    this.#input = noise.tokens(end - start, this.#model.network.vocabularySize);
    for (const { index, drawn, argmax } of accepted) {
      this.#input[index - start] = job.settings.temperature === 0 ? argmax : drawn;
    }
    canvas.places.slice(start, end).forEach(({ token, state }, offset) => {
      if (state === 'pinned') this.#input[offset] = token;
    });
  }
}

/** The surest predictions: each is in while the entropies before it sum to at most `bound`, so the first always is. */
function withinBound(predictions: Prediction[], bound: number): Prediction[] {
  let spent = 0;
  return predictions
    .toSorted((first, second) => first.entropy - second.entropy)
    .filter(({ entropy }) => {
      const within = spent <= bound;
      spent += entropy;
      return within;
    });
}
