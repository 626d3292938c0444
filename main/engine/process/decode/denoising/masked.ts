import type { CanvasSettings } from '../../../../../contract/canvas.ts';
import type { CanvasReduction, CanvasRequest } from '../../../../sampler/types.ts';
import { fewestSteps, type Block } from '../../jobs/canvas-job.ts';
import type { Reuse } from '../../jobs/messages.ts';
import type { Traits } from '../../jobs/setup.ts';
import type { Passes, Prediction, Run, Schedule, StepRequest } from './loop.ts';

/** Time falls from 1 to this over a block's steps. */
const LAST_TIME = 1e-3;

/** How a family that reveals masks runs its model. Only one with a cache needs `rewind` or `begin`. */
export interface Predictor extends Partial<Pick<Schedule, 'rewind' | 'begin'>> {
  /** Predicts some of a block's `masks`, at least `quota` where it can, and returns which. */
  predict(block: Block, masks: number[], quota: number): Passes<number[]>;
  reduce(request: CanvasRequest): CanvasReduction;
}

/** The schedule of masked, block and masked-lm models: each step reveals some masks, and they stay revealed. */
export class MaskedSchedule implements Schedule {
  readonly #run: Run;
  readonly #predictor: Predictor;
  readonly #traits: Pick<Traits, 'family' | 'shift' | 'count'>;
  #stepsLeft: number;
  #blocksLeft: number;
  /** Of the present block. */
  #steps = 0;
  #step = 0;
  #quota = 0;

  constructor(run: Run, predictor: Predictor, traits: Pick<Traits, 'family' | 'shift' | 'count'>) {
    this.#run = run;
    this.#predictor = predictor;
    this.#traits = traits;
    this.#stepsLeft = run.job.settings.steps;
    this.#blocksLeft = run.job.blocks.length;
  }

  rewind(first: Block): Reuse {
    return this.#predictor.rewind?.(first) ?? { reused: 0, lost: 0 };
  }

  /** A block gets its share of the steps that are left, so those that a threshold saved go to later blocks. */
  *begin(block: Block): Passes<void> {
    const { canvas } = this.#run;
    const share = canvas.open(block).length / canvas.open({ ...block, end: Infinity }).length;
    const fewest = fewestSteps(this.#traits);
    const most = this.#stepsLeft - fewest * --this.#blocksLeft;
    this.#steps = Math.max(fewest, Math.min(Math.round(this.#stepsLeft * share), most));
    this.#step = 0;
    yield* this.#predictor.begin?.(block) ?? [];
  }

  forward(block: Block): Passes<number[]> {
    const masks = this.#run.canvas.open(block);
    // A step that would reveal nothing changes nothing, and is not worth a pass.
    do {
      this.#quota = this.#quotaOf(masks.length);
      this.#step++;
      this.#stepsLeft--;
    } while (this.#quota === 0);
    return this.#predictor.predict(block, masks, this.#quota);
  }

  /** A threshold on sharpened probabilities would reveal too much, so only the draw is tempered. */
  reduce(request: StepRequest): CanvasReduction {
    return this.#predictor.reduce({
      ...request,
      temperature: this.#run.job.settings.temperature,
      untempered: true,
    });
  }

  accept(block: Block, predictions: Prediction[]): boolean {
    const { canvas } = this.#run;
    for (const { index, argmax, confidence } of predictions) {
      canvas.set(index, { token: argmax, state: 'draft', confidence });
    }
    for (const { index, drawn, drawnProbability } of this.#revealed(predictions)) {
      canvas.set(index, { token: drawn, state: 'settled', confidence: drawnProbability });
    }
    return canvas.open({ ...block, end: canvas.end ?? block.end }).length === 0;
  }

  /** How many masks this step must reveal, for the block to be done within its steps. */
  #quotaOf(masks: number): number {
    const left = this.#steps - this.#step;
    if (left <= 1) return masks;
    if (this.#traits.count === 'fixed' || this.#run.job.settings.threshold > 0)
      return Math.ceil(masks / left);
    const time = (step: number): number => 1 - (step / this.#steps) * (1 - LAST_TIME);
    return Math.floor(masks * (1 - time(this.#step + 1) / time(this.#step)));
  }

  /** Those above the threshold, and as many of the next best as the quota needs. A tie goes to the earlier. */
  #revealed(predictions: Prediction[]): Prediction[] {
    const { threshold, reveal } = this.#run.job.settings;
    const isSure = ({ drawnProbability }: Prediction): boolean =>
      threshold > 0 && drawnProbability >= threshold;
    const sure = predictions.filter(isSure);
    const rest = predictions
      .filter((prediction) => !isSure(prediction))
      .map((prediction) => ({ prediction, score: this.#score(prediction, reveal) }))
      .sort((first, second) => second.score - first.score)
      .slice(0, Math.max(0, this.#quota - sure.length));
    return [...sure, ...rest.map(({ prediction }) => prediction)];
  }

  #score(prediction: Prediction, reveal: NonNullable<CanvasSettings['reveal']>): number {
    switch (reveal) {
      case 'confidence':
        return prediction.drawnProbability;
      case 'margin':
        return prediction.margin;
      case 'entropy':
        return -prediction.entropy;
      case 'random':
        return this.#run.noise.uniforms(1)[0] ?? 0;
    }
  }
}
