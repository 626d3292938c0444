import type { NativeDiffusionGemma } from '../../main/engine/process/addon/diffusion-gemma.ts';
import { canvasOutcomes } from '../../main/sampler/outcomes.ts';
import { seededRandom } from '../../tests/sampler/support/peer.ts';
import { median } from '../support/statistics.ts';
import type { Row } from '../support/suite.ts';
import type { GpuBenchAddon } from './native.ts';
import { timed } from './race.ts';

const PROMPT_LENGTH = 256;
const TEMPERATURE = 0.8;
const STEPS = 24;
/** The first steps build graphs and test the sampler. */
const WARM_UP_STEPS = 4;

interface Step {
  forward: number;
  sampling: number;
  dispatch: string;
}

/** Each step's draws are the next one's canvas. */
function takeSteps(model: NativeDiffusionGemma, canvas: Int32Array, random: () => number): Step[] {
  return Array.from({ length: WARM_UP_STEPS + STEPS }, () => {
    const uniforms = Float64Array.from(canvas, random);
    const started = performance.now();
    model.denoise(canvas, TEMPERATURE);
    const denoised = performance.now();
    const reduction = model.reduce({ temperature: TEMPERATURE, uniforms, backend: 'auto' });
    const sampling = performance.now() - denoised;
    canvas.set(reduction.drawn);
    const [outcome] = canvasOutcomes(reduction, model.copyReason === null ? 'in-place' : 'copied');
    return { forward: denoised - started, sampling, dispatch: outcome?.kind ?? '' };
  }).slice(WARM_UP_STEPS);
}

/** Steps of a DiffusionGemma that lies wholly on the GPU. `bandwidth` is in bytes a millisecond, where known. */
export function canvasRows(
  bench: GpuBenchAddon,
  path: string,
  threads: number,
  bandwidth: number | null,
): Row[] {
  const { layers, canvasLength, vocabularySize } = bench.describeDiffusionGemma(path);
  const model = new bench.DiffusionGemma(path, {
    contextLength: 1024,
    gpuLayers: layers,
    batchSize: PROMPT_LENGTH,
    threads,
  });
  const random = seededRandom(1);
  const noise = (length: number): Int32Array => Int32Array.from({ length }, () => random() * vocabularySize);
  model.encode(noise(PROMPT_LENGTH));
  const canvas = noise(canvasLength);
  const experts = bench.expertsUsed(() => {
    model.denoise(canvas, null);
  });
  const steps = takeSteps(model, canvas, random);
  const uniforms = Float64Array.from(canvas, random);
  const reductions = Array.from({ length: 4 * STEPS }, () =>
    timed(() => model.reduce({ temperature: TEMPERATURE, uniforms, backend: 'auto' })),
  );
  if (!bench.logitsAreFinite(model)) throw new Error("DiffusionGemma's logits are not all finite.");
  model.close();

  const sampling = median(steps.map((step) => step.sampling));
  const whole = median(steps.map((step) => step.forward + step.sampling));
  const alone = { peer: null, peer_name: null, speedup: null, dispatch: steps[0]?.dispatch ?? '' };
  const reading = bandwidth && (canvasLength * vocabularySize * Float32Array.BYTES_PER_ELEMENT) / bandwidth;
  const reductionRow = (where: string, ours: number): Row => ({
    ...alone,
    name: `canvas ${canvasLength} x ${vocabularySize}, ${where}`,
    unit: 'ms',
    ours,
    ...(reading && {
      peer: reading,
      peer_name: 'reading it',
      speedup: reading / ours,
      note: `at the ${Math.round(bandwidth / 1e6)} GB/s of the driver's own copy`,
    }),
  });
  return [
    reductionRow('alone', median(reductions)),
    reductionRow('in a step', sampling),
    {
      ...alone,
      name: `DiffusionGemma step, ${experts.length} blocks`,
      unit: 'ms',
      ours: whole,
      note: `random weights, finite logits; ${Math.min(...experts)} to ${Math.max(...experts)} experts in use in a block`,
    },
    { ...alone, name: "sampling's share of that step", unit: '%', ours: (100 * sampling) / whole },
  ];
}
