import { messageOf } from '../../../../support/errors.ts';
import type { Occupancy } from '../../../protocol/calls.ts';
import { Canvas, type CanvasEvent, type CanvasJob } from '../../jobs/canvas-job.ts';
import type { Failure } from '../../jobs/messages.ts';
import { inSameScope, Queue } from '../../jobs/queue.ts';
import type { Denoiser } from './denoiser.ts';
import { denoise, seededNoise, type Noise, type Passes } from './loop.ts';

type Emit = (id: number, event: CanvasEvent | Failure) => void;

/** A canvas needs the whole model, so jobs are denoised one after another, a forward pass at each step. */
export class CanvasScheduler {
  readonly #denoiser: Denoiser;
  readonly #emit: Emit;
  readonly #noiseFor: (seed: number) => Noise;
  readonly #queue = new Queue<CanvasJob>();
  #running: { id: number; passes: Passes<void> } | undefined;
  /** Whose text the denoiser's prefix holds. */
  #scope: Pick<CanvasJob, 'origin'> = { origin: 'app' };

  constructor(denoiser: Denoiser, emit: Emit, noiseFor = seededNoise) {
    this.#denoiser = denoiser;
    this.#emit = emit;
    this.#noiseFor = noiseFor;
  }

  get idle(): boolean {
    return !this.#running && this.#queue.entries.length === 0;
  }

  get occupancy(): Occupancy {
    return { slots: 1, busy: this.#running ? 1 : 0, queued: this.#queue.entries.length };
  }

  submit(job: CanvasJob): void {
    this.#queue.add(job, this.#running ? 0 : 1);
  }

  cancel(id: number): void {
    this.#queue.remove(id);
    if (this.#running?.id === id) this.#running = undefined;
  }

  step(): void {
    const [next] = this.#queue.entries;
    if (!this.#running && next) {
      this.#queue.remove(next.id);
      this.#running = { id: next.id, passes: this.#passesOf(next) };
    }
    if (!this.#running) return;
    const { id, passes } = this.#running;
    try {
      const { value: event } = passes.next();
      if (event) this.#emit(id, event);
      if (event?.type === 'end') this.cancel(id);
    } catch (error) {
      // After a failed pass there is no telling what the KV cache holds.
      this.#denoiser.prefix?.clear();
      this.cancel(id);
      this.#emit(id, { type: 'error', message: messageOf(error) });
    }
  }

  *#passesOf(job: CanvasJob): Passes<void> {
    // Logits depend on how their prefix was batched, so a reply that must repeat starts from nothing.
    if (job.reproducible || !inSameScope(job, this.#scope)) this.#denoiser.prefix?.clear();
    this.#scope = { origin: job.origin };
    const run = { job, canvas: new Canvas(job), noise: this.#noiseFor(job.settings.seed) };
    yield* denoise(run, this.#denoiser.schedule(run));
  }
}
