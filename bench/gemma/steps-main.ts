// Loads DiffusionGemma, times the steps of the job that is its argument, and sends its parent the run.
import { globSync } from 'node:fs';
import { join } from 'node:path';
import type { Conditioning, NativeDiffusionGemma } from '../../main/engine/process/addon/diffusion-gemma.ts';
import { canvasOutcomes } from '../../main/sampler/outcomes.ts';
import type { CanvasReduction } from '../../main/sampler/types.ts';
import { ROOT } from '../../main/support/installation.ts';
import { WIDTH } from '../../tests/native/diffusion-gemma/support/full-size.ts';
import { encodeAll } from '../../tests/native/diffusion-gemma/support/loop.ts';
import { seededRandom } from '../../tests/sampler/support/peer.ts';
import { timed } from '../support/interleave.ts';
import { median } from '../support/statistics.ts';
import { loadOurs, loadPeer, openLibraryOf } from './load.ts';
import { loadProbes, type Probes, type Profile } from './probes.ts';
import type { Case, Job, Run, Timing } from './steps.ts';

/** That of a canvas's first step. */
const USUAL_TEMPERATURE = 0.8;
const BISECTIONS = 10;

const random = seededRandom(1);

function noise(model: NativeDiffusionGemma, length: number): Int32Array {
  return Int32Array.from({ length }, () => random() * model.vocabularySize);
}

/** A canvas whose draws are the next step's input. Its first step has been taken. */
class Canvas {
  temperature = USUAL_TEMPERATURE;
  conditioning: Conditioning | undefined;
  readonly #model: NativeDiffusionGemma;
  readonly #uniforms: Float64Array;
  #last: CanvasReduction;

  constructor(model: NativeDiffusionGemma) {
    this.#model = model;
    this.#uniforms = Float64Array.from({ length: model.canvasLength }, random);
    model.denoise(noise(model, model.canvasLength), null);
    this.#last = this.reduce();
  }

  get entropy(): number {
    return this.#last.entropy.reduce((sum, each) => sum + each) / this.#uniforms.length;
  }

  denoise(): void {
    this.conditioning = this.#model.denoise(this.#last.drawn, this.temperature);
  }

  reduce(): CanvasReduction {
    this.#last = this.#model.reduce({
      temperature: this.temperature,
      uniforms: this.#uniforms,
      backend: 'auto',
    });
    if (this.#last.nanCount.some(Boolean) || !Number.isFinite(this.entropy))
      throw new Error("DiffusionGemma's logits are not all finite.");
    return this.#last;
  }

  /** Lowers the temperature until the rows have this mean entropy. */
  coolTo(entropy: number): void {
    for (let change = this.temperature / 2, round = 0; round < BISECTIONS; change /= 2, round++) {
      this.temperature += this.entropy > entropy ? -change : change;
      this.reduce();
    }
  }
}

/** The median of each part. A piece is a graph of its own, which has to warm up too. */
function profileOf(canvas: Canvas, model: NativeDiffusionGemma, probes: Probes, { steps }: Job): Profile {
  const profiles = Array.from({ length: steps.warmUp + Math.ceil(steps.timed / 4) }, () => {
    const profile = probes.profile(WIDTH, model.vocabularySize, () => {
      canvas.denoise();
    });
    profile.parts.reduction = timed(() => canvas.reduce());
    return profile;
  }).slice(steps.warmUp);
  const typical = (part: string): number => median(profiles.map(({ parts }) => parts[part] ?? 0));
  return {
    parts: Object.fromEntries(Object.keys(profiles[0]?.parts ?? {}).map((part) => [part, typical(part)])),
    expertsUsed: median(profiles.map(({ expertsUsed }) => expertsUsed)),
  };
}

function timeCase(kind: Case, model: NativeDiffusionGemma, job: Job, probes?: Probes): Timing {
  const canvas = new Canvas(model);
  if (kind.rows === 'peaked') canvas.coolTo(job.peakedEntropy);
  const steps = Array.from({ length: job.steps.warmUp + job.steps.timed }, () => ({
    forward: timed(() => {
      canvas.denoise();
    }),
    reduction: timed(() => canvas.reduce()),
  })).slice(job.steps.warmUp);
  const [outcome] = canvasOutcomes(canvas.reduce(), model.copyReason === null ? 'in-place' : 'copied');
  return {
    ...kind,
    steps: steps.map(({ forward, reduction }) => forward + reduction),
    reduction: {
      inStep: median(steps.map(({ reduction }) => reduction)),
      alone: median(Array.from({ length: 4 * steps.length }, () => timed(() => canvas.reduce()))),
      dispatch: outcome?.kind ?? '',
    },
    temperature: canvas.temperature,
    entropy: canvas.entropy,
    conditioning: canvas.conditioning,
    profile: probes && profileOf(canvas, model, probes, job),
  };
}

const job = JSON.parse(process.argv[2] ?? '') as Job;
const library = await openLibraryOf(job.peer?.checkout ?? ROOT, job.options.gpuLayers !== 0);
const llamaCpp = library.llama.llamaCppRelease.release;

// The probes know the private tables of one release of llama.cpp.
const probes = job.profiledRelease === llamaCpp ? await loadProbes() : undefined;
for (const ggml of globSync('{lib,}ggml.*{so,dylib,dll}', { cwd: library.folder }).slice(0, 1))
  probes?.watchBackends(join(library.folder, ggml));

const { model, batchSize, room, placement } = job.peer
  ? loadPeer(job, job.peer)
  : await loadOurs(job, library);
const timings = job.cases.map((kind) => {
  encodeAll(model, noise(model, kind.promptTokens - model.length), batchSize);
  return timeCase(kind, model, job, probes);
});
model.close();
process.send?.({ llamaCpp, placement: placement(), room, timings } satisfies Run, () => process.exit());
