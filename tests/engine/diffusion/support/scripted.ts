import type { CanvasSettings } from '../../../../contract/canvas.ts';
import type { Denoiser } from '../../../../main/engine/process/decode/denoising/denoiser.ts';
import type { Prediction } from '../../../../main/engine/process/decode/denoising/loop.ts';
import { MaskedSchedule } from '../../../../main/engine/process/decode/denoising/masked.ts';
import { fullAttention } from '../../../../main/engine/process/decode/denoising/predictors.ts';
import { Prefix } from '../../../../main/engine/process/decode/denoising/prefix.ts';
import { CanvasScheduler } from '../../../../main/engine/process/decode/denoising/scheduler.ts';
import { UniformSchedule } from '../../../../main/engine/process/decode/denoising/uniform.ts';
import type { CanvasJob, StepEvent } from '../../../../main/engine/process/jobs/canvas-job.ts';
import { evenBlocks, wholeCanvases } from '../../../../main/engine/process/prepare/canvas/blocks.ts';
import type { CanvasRequest } from '../../../../main/sampler/types.ts';

export const END = 0;
export const MASK = 999;

/** What the model says of a row at a step. Whatever it leaves out is the same for every row. */
export type Script = (index: number, step: number) => Partial<Prediction>;

const PLAIN = { argmax: 1, drawn: 1, entropy: 1, confidence: 0.5, margin: 0.1, drawnProbability: 0.5 };
const SETTINGS: Required<CanvasSettings> = {
  length: 1,
  steps: 1,
  temperature: 1,
  final_temperature: 1,
  seed: 1,
  entropy_bound: 0.1,
  stop_entropy: 0,
  block_length: 64,
  threshold: 0,
  reveal: 'confidence',
  guidance: 0,
  prefix_cache: false,
};

/** The product's loop and schedules over a model that follows a script, and records what it is given. */
export function scripted(
  family: 'masked' | 'uniform',
  script: Script,
  {
    count,
    stableSteps = 1,
    canvasLength = 4,
  }: { count?: 'timestep'; stableSteps?: number; canvasLength?: number } = {},
) {
  const inputs: number[][] = [];
  const temperatures: number[] = [];
  const conditioning: (number | null)[] = [];
  const encoded: number[] = [];
  let rows: number[] = [];

  const network = {
    vocabularySize: 1000,
    forward(_: number, tokens: Int32Array, wanted: Int32Array) {
      inputs.push([...tokens]);
      rows = [...wanted];
    },
    denoise(tokens: Int32Array, previous: number | null) {
      inputs.push([...tokens]);
      conditioning.push(previous);
      rows = [...tokens.keys()];
      return { peakedRows: 0, tokens: 0, flatRows: 0 };
    },
    keepUnconditional: () => undefined,
    guide: () => undefined,
    reduce({ temperature }: CanvasRequest) {
      const found = rows.map((row) => ({ ...PLAIN, ...script(row, temperatures.length) }));
      const column = (name: keyof typeof PLAIN) => Float64Array.from(found, (row) => row[name]);
      temperatures.push(temperature);
      return {
        kernels: 'reference' as const,
        argmax: Int32Array.from(column('argmax')),
        drawn: Int32Array.from(column('drawn')),
        nanCount: new Int32Array(rows.length),
        entropy: column('entropy'),
        confidence: column('confidence'),
        margin: column('margin'),
        drawnProbability: column('drawnProbability'),
      };
    },
  };
  const prefix = new Prefix({ truncate: () => true, append: (_, tokens) => encoded.push(...tokens) });
  const traits = { family, maskToken: MASK, shift: false, count: count ?? ('fixed' as const) };
  const denoiser: Denoiser = {
    copyReason: null,
    prefix,
    schedule: (run) =>
      family === 'uniform'
        ? new UniformSchedule(run, { network, prefix, batchSize: 64, stableSteps })
        : new MaskedSchedule(run, fullAttention(run, network, traits), traits),
  };

  function job(tokens: number[], changes: CanvasSettings): CanvasJob {
    const template = Int32Array.from(tokens);
    const settings = { ...SETTINGS, ...changes };
    const blocks =
      family === 'uniform'
        ? wholeCanvases(template, canvasLength, 1024)
        : evenBlocks(template, settings.block_length);
    const prompt = { tokens: new Int32Array(), media: [] };
    return {
      id: 0,
      prompt,
      template,
      blocks,
      settings,
      reproducible: false,
      backend: 'cpu',
      check: false,
      endTokens: [END],
      banned: new Int32Array(),
      origin: 'app',
    };
  }

  function run(tokens: number[], changes: CanvasSettings) {
    const steps: StepEvent[] = [];
    const scheduler = new CanvasScheduler(denoiser, (_, event) => {
      if (event.type === 'error') throw new Error(event.message);
      if (event.type === 'step') steps.push(event);
    });
    scheduler.submit(job(tokens, changes));
    while (!scheduler.idle) scheduler.step();
    return steps;
  }
  return { denoiser, job, run, inputs, temperatures, conditioning, encoded };
}
