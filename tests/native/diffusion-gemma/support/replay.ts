import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { NativeDiffusionGemma } from '../../../../main/engine/process/addon/diffusion-gemma.ts';
import { FIXTURES, GOLDEN } from '../../../support/diffusion-gemma.ts';
import { denoiseCanvas, encodeAll } from './loop.ts';

/** The raw logits of transformers as little-endian floats: steps x positions x vocabulary. */
const LOGITS = new Float32Array(Uint8Array.from(readFileSync(join(FIXTURES, 'golden-logits.bin'))).buffer);

/**
 * The largest error allowed in any logit, where logits have a spread of about 6. The cache and ggml's gelu are in
 * half precision, its flash attention also sums in it, and with quantised weights it rounds activations to 8 bits.
 */
export const TOLERANCE = { plain: 0.05, flash: 0.15, gpu: 0.3, quantised: 2 };

export function largestDifference(found: Float32Array, wanted: Float32Array) {
  if (found.length !== wanted.length) return NaN;
  return found.reduce((most, value, index) => Math.max(most, Math.abs(value - (wanted[index] ?? NaN))), 0);
}

interface Replay {
  logitsOf: (model: NativeDiffusionGemma) => Float32Array;
  chunk?: number;
  prompt?: number[];
  /** Without a reduction, every row takes the dense route. */
  reduces?: boolean;
  /** Stands between each step's temperature and the next step's conditioning. */
  conditioning?: (temperature: number) => number | null;
}

/** Gives the model the canvases that transformers saw. Returns each step's largest error in a logit. */
export function logitErrors(model: NativeDiffusionGemma, replay: Replay) {
  const {
    logitsOf,
    chunk,
    reduces = true,
    prompt = GOLDEN.prompt,
    conditioning = (temperature) => temperature,
  } = replay;
  const errors: number[] = [];
  encodeAll(model, prompt, chunk);
  for (const steps of GOLDEN.canvases) {
    let previous = null;
    for (const { canvas, temperature } of steps) {
      model.denoise(Int32Array.from(canvas), previous);
      previous = conditioning(temperature);
      if (reduces) model.reduce({ temperature, uniforms: new Float64Array(canvas.length), backend: 'auto' });
      const size = canvas.length * model.vocabularySize;
      errors.push(
        largestDifference(logitsOf(model), LOGITS.subarray(errors.length * size, (errors.length + 1) * size)),
      );
    }
    encodeAll(model, steps.at(-1)?.argmax ?? [], chunk);
  }
  return errors;
}

/** Gives the model only the noise that transformers had. Returns the canvases that it comes to, and the result. */
export function generateWithGoldenNoise(model: NativeDiffusionGemma) {
  const canvases: number[][] = [];
  const tokens: number[] = [];
  encodeAll(model, GOLDEN.prompt);
  for (const golden of GOLDEN.canvases) {
    const noise = {
      ids: (step: number) => (step === 0 ? golden[0]?.canvas : golden[step - 1]?.noise) ?? [],
      uniforms: (step: number) => golden[step]?.uniforms ?? [],
    };
    const steps = [...denoiseCanvas(model, noise, GOLDEN.settings.steps)];
    const finished = steps.at(-1)?.argmax ?? [];
    canvases.push(...steps.map((step) => step.canvas));
    tokens.push(...finished);
    encodeAll(model, finished);
  }
  return { canvases, tokens };
}
