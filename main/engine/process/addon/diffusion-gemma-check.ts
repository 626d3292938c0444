import { join } from 'node:path';
import expected from '../../../../resources/diffusion-gemma-check.json' with { type: 'json' };
import type { CanvasReduction } from '../../../sampler/types.ts';
import { messageOf } from '../../../support/errors.ts';
import { ROOT } from '../../../support/installation.ts';
import { loadAddon } from './addon.ts';
import type { DiffusionGemmaLayout } from './diffusion-gemma.ts';

/** A random model with the published head sizes. The expected results are those of transformers. */
export const CHECK_MODEL = join(ROOT, 'resources', 'diffusion-gemma-check.gguf');

const BATCH_SIZE = 64;
/** Back ends round differently, which may turn a close call. A fault in the graph turns most of them. */
const LEAST_AGREEMENT = 0.75;
/** The mean over a canvas, in nats. Eight-bit activations and half-precision products give up to half of this. */
const LARGEST_ENTROPY_ERROR = 0.1;

type CheckLayout = Pick<DiffusionGemmaLayout, 'gpuLayers' | 'flashAttention'>;

/** How far one step is from transformers'. */
export interface StepError {
  rows: number;
  /** The rows whose likeliest token is right. */
  agreeing: number;
  /** The mean error, in nats. */
  entropy: number;
}

/** Returns why the GPU's back end cannot be trusted with DiffusionGemma, as a clause, or null if it can. */
export function checkDiffusionGemmaOnGpu(flashAttention?: boolean): string | null {
  return checkDiffusionGemma(CHECK_MODEL, { ...wholeOnGpu(), flashAttention });
}

export function checkDiffusionGemma(path: string, layout: CheckLayout): string | null {
  try {
    const steps = runCheckModel(path, layout);
    const failed = steps.findIndex((step) => !isClose(step));
    if (failed < 0) return null;
    const limits = `${LEAST_AGREEMENT * 100}% of the tokens and ${LARGEST_ENTROPY_ERROR} nats would pass`;
    return `a test model gave wrong results at step ${failed + 1} (${describeErrors(steps)}; ${limits})`;
  } catch (error) {
    return `a test model could not be run: ${messageOf(error).replace(/\.$/, '')}`;
  }
}

/** Runs a tiny model: a prompt longer than the window, a first step, and a second by each route of self-conditioning. */
export function runCheckModel(path = CHECK_MODEL, layout: CheckLayout = wholeOnGpu()): StepError[] {
  const prompt = Int32Array.from(expected.prompt);
  const options = { ...layout, contextLength: 2 * prompt.length, batchSize: BATCH_SIZE, threads: 1 };
  const model = new (loadAddon().DiffusionGemma)(path, options);
  try {
    while (model.length < prompt.length)
      model.encode(prompt.subarray(model.length, model.length + BATCH_SIZE));
    const denoise = (canvas: number[], index: number): void => {
      model.denoise(Int32Array.from(canvas), expected.steps[index - 1]?.temperature ?? null);
    };
    const errorOf = (step: (typeof expected.steps)[number]): StepError => {
      const uniforms = new Float64Array(step.canvas.length);
      return compare(model.reduce({ temperature: step.temperature, uniforms, backend: 'reference' }), step);
    };
    const errors = expected.steps.map((step, index) => {
      denoise(step.canvas, index);
      return errorOf(step);
    });
    // This model's rows are all peaked. With no reduction between the steps, they count as flat.
    for (const [index, { canvas }] of expected.steps.entries()) denoise(canvas, index);
    return [...errors, ...expected.steps.slice(-1).map(errorOf)];
  } finally {
    model.close();
  }
}

export function describeErrors(steps: StepError[]): string {
  const describe = ({ rows, agreeing, entropy }: StepError): string =>
    `${agreeing} of ${rows} tokens right and entropies off by ${entropy.toFixed(3)} nats`;
  return steps.map(describe).join(', then ');
}

function wholeOnGpu(): CheckLayout {
  return { gpuLayers: loadAddon().describeDiffusionGemma(CHECK_MODEL).layers };
}

function isClose({ rows, agreeing, entropy }: StepError): boolean {
  return agreeing >= LEAST_AGREEMENT * rows && entropy <= LARGEST_ENTROPY_ERROR;
}

function compare(found: CanvasReduction, wanted: { argmax: number[]; entropy: number[] }): StepError {
  const rows = wanted.argmax.length;
  const agreeing = wanted.argmax.filter((token, row) => token === found.argmax[row]).length;
  const errors = wanted.entropy.map((entropy, row) => Math.abs(entropy - (found.entropy[row] ?? NaN)));
  return { rows, agreeing, entropy: errors.reduce((sum, each) => sum + each) / rows };
}
