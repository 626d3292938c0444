import type { NativeDiffusionGemma } from '../../../../main/engine/process/addon/diffusion-gemma.ts';

export function encodeAll(model: NativeDiffusionGemma, tokens: ArrayLike<number>, chunk = 64) {
  const all = Int32Array.from(tokens);
  for (let start = 0; start < all.length; start += chunk) model.encode(all.subarray(start, start + chunk));
}

export interface Noise {
  /** Random ids: the initial canvas at step 0, and after that what fills the positions that were not accepted. */
  ids(step: number): ArrayLike<number>;
  uniforms(step: number): ArrayLike<number>;
}

/** The published algorithm and defaults for one canvas, kept apart from the product's loop. Yields each step. */
export function* denoiseCanvas(model: NativeDiffusionGemma, noise: Noise, steps = 48) {
  let canvas = Int32Array.from(noise.ids(0));
  let previous: { temperature: number; argmax: Int32Array } | undefined;
  for (let step = 0; step < steps; step++) {
    const temperature = 0.4 + (0.4 * (steps - step)) / steps;
    model.denoise(canvas, previous?.temperature ?? null);
    const uniforms = Float64Array.from(noise.uniforms(step));
    const { argmax, drawn, entropy } = model.reduce({ temperature, uniforms, backend: 'cpu' });
    const meanEntropy = entropy.reduce((sum, each) => sum + each) / entropy.length;
    yield { canvas: [...canvas], argmax: [...argmax], meanEntropy };
    if (meanEntropy < 0.005 && previous?.argmax.join() === argmax.join()) return;

    canvas = Int32Array.from(noise.ids(step + 1));
    let spent = 0;
    for (const [row, cost] of [...entropy.entries()].sort((first, second) => first[1] - second[1])) {
      if (spent <= 0.1) canvas.set(drawn.subarray(row, row + 1), row);
      spent += cost;
    }
    previous = { temperature, argmax };
  }
}
