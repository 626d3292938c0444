import type { Timings } from '../../../contract/engine.ts';
import type { GenerationEvent } from '../../inference/generation.ts';
import type { LoadedModel } from './load/load-model.ts';

/** Where one request's time goes, as the text thread sees it. */
export class Profile {
  #forwardMs: number | undefined;
  #textMs = 0;

  /** The same model, with its decode thread's events timed on their way to the reply. */
  watch(model: LoadedModel): LoadedModel {
    if ('denoiser' in model) {
      const run: typeof model.denoiser.run = (...job) => this.#time(model.denoiser.run(...job));
      return { ...model, denoiser: { run } };
    }
    return { ...model, decoder: { run: (...job) => this.#time(model.decoder.run(...job)) } };
  }

  /** Passes events on, and adds its figures to the last. Sending is no part of making text. */
  emitter(emit: (event: GenerationEvent) => void): (event: GenerationEvent) => void {
    return (event) => {
      if (event.type === 'done') {
        emit({ ...event, result: { ...event.result, timings: this.#complete(event.result.timings) } });
        return;
      }
      const started = performance.now();
      emit(event);
      if (event.type === 'parts' || event.type === 'frame') this.#textMs -= performance.now() - started;
    };
  }

  async *#time<Event extends { type: string }>(events: AsyncIterable<Event>): AsyncGenerator<Event, void> {
    for await (const event of events) {
      // The pass before the first token is the prompt's.
      if ('forwardMs' in event)
        this.#forwardMs = this.#forwardMs === undefined ? 0 : this.#forwardMs + Number(event.forwardMs);
      const started = performance.now();
      yield event;
      this.#textMs += performance.now() - started;
    }
  }

  /** A denoising step is a forward pass and a reduction, and only the reduction is timed. */
  #complete(timings: Timings): Timings {
    const forward = this.#forwardMs ?? timings.decode_ms - timings.sample_ms;
    return { ...timings, forward_ms: Math.max(0, forward), text_ms: Math.max(0, this.#textMs) };
  }
}
