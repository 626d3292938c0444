import type { CanvasReduction, CanvasRequest } from '../../../../sampler/types.ts';
import { now } from '../../../../support/clock.ts';
import type { Conditioning } from '../../addon/diffusion-gemma.ts';
import type { Block, Canvas, CanvasEvent, CanvasJob } from '../../jobs/canvas-job.ts';
import type { Reuse } from '../../jobs/messages.ts';

/** Work that pauses between forward passes, so that it can be cancelled there. Null is a pause with no news. */
export type Passes<Result> = Generator<CanvasEvent | null, Result, void>;

/** All the chance in one run. */
export interface Noise {
  /** Each in [0, 1). */
  uniforms(count: number): Float64Array;
  /** Each uniform over the vocabulary. */
  tokens(count: number, vocabularySize: number): Int32Array;
}

/** What a job runs on. */
export interface Run {
  job: CanvasJob;
  canvas: Canvas;
  noise: Noise;
}

/** What one step found at one position. */
export interface Prediction {
  index: number;
  argmax: number;
  drawn: number;
  entropy: number;
  confidence: number;
  margin: number;
  drawnProbability: number;
}

/** A reduction, but for its temperature, which is the schedule's. */
export type StepRequest = Pick<CanvasRequest, 'uniforms' | 'backend' | 'check' | 'banned'>;

/** How a family denoises. */
export interface Schedule {
  /** Of the last `forward`. */
  readonly conditioning?: Conditioning;
  /** Keeps what the cache holds of the text before the first block. */
  rewind(first: Block): Reuse;
  begin(block: Block): Passes<void>;
  /** Runs the model over the block. Returns the position that each row of logits predicts. */
  forward(block: Block): Passes<number[]>;
  reduce(request: StepRequest): CanvasReduction;
  /** Puts predictions on the canvas, and returns whether the block is done. Pinned positions have none. */
  accept(block: Block, predictions: Prediction[]): boolean;
}

/** The denoising loop of every family: block after block, step after step, until the reply ends. */
export function* denoise({ job, canvas, noise }: Run, schedule: Schedule): Passes<void> {
  for (const [number, block] of job.blocks.entries()) {
    if (number === 0) yield { type: 'started', ...schedule.rewind(block) };
    yield* schedule.begin(block);
    const start = Math.max(block.start, 0);
    const next = job.blocks[number + 1]?.start ?? canvas.places.length;

    for (let done = false; !done;) {
      const startedAt = now();
      const indices = yield* schedule.forward(block);
      const predictedAt = now();
      const reduction = schedule.reduce({
        uniforms: noise.uniforms(indices.length),
        backend: job.backend,
        banned: job.banned,
        check: job.check,
      });
      const predictions = predictionsOf(reduction, indices).filter(({ index }) => !canvas.isPinned(index));
      done = schedule.accept(block, predictions);
      yield {
        type: 'step',
        start,
        places: canvas.places.slice(start, block.end),
        final: done ? (canvas.end ?? next) : start,
        entropy: meanEntropy(predictions),
        reduction,
        conditioning: schedule.conditioning,
        startedAt,
        predictedAt,
        endedAt: now(),
      };
    }
    if (canvas.end !== null) break;
  }
  yield { type: 'end' };
}

export function meanEntropy(predictions: Prediction[]): number {
  return predictions.reduce((sum, { entropy }) => sum + entropy, 0) / predictions.length;
}

function predictionsOf(reduction: CanvasReduction, indices: number[]): Prediction[] {
  if (reduction.argmax.includes(-1)) {
    throw new Error(
      'The model gave no token a chance: its logits are not numbers. The file or its back end is faulty.',
    );
  }
  return indices.map((index, row) => ({
    index,
    argmax: reduction.argmax[row] ?? -1,
    drawn: reduction.drawn[row] ?? -1,
    entropy: reduction.entropy[row] ?? NaN,
    confidence: reduction.confidence[row] ?? NaN,
    margin: reduction.margin[row] ?? NaN,
    drawnProbability: reduction.drawnProbability[row] ?? NaN,
  }));
}

/** SplitMix32: a counter put through a hash, so that neighbouring seeds share nothing visible. */
export function seededNoise(seed: number): Noise {
  let counter = seed;
  const next = (): number => {
    counter = (counter + 0x9e3779b9) | 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  };
  return {
    uniforms: (count) => Float64Array.from({ length: count }, next),
    tokens: (count, vocabularySize) => Int32Array.from({ length: count }, () => next() * vocabularySize),
  };
}
