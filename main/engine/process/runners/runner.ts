// A runner serves the calls to one loaded model, on the text thread. There is one for each kind of model.
import type { Outcome } from '../../../../contract/activity.ts';
import { notAnEmbedder, type EmbeddingInput, type Embeddings } from '../../../inference/embedding.ts';
import type { GenerationRequest } from '../../../inference/generation.ts';
import type { Placed } from '../load/fit.ts';
import type { TextModel } from '../load/load-model.ts';
import type { Decoder } from '../text/decoder.ts';
import type { Vision } from '../text/pictures/vision.ts';
import type { Caller } from '../text/reply.ts';

/** A runner refuses the calls that its kind of model cannot serve. */
export interface Runner {
  readonly model: Placed;
  /** Null for a model that runs on the text thread itself. */
  readonly decoder: Pick<Decoder<never, never>, 'occupancy' | 'standBy' | 'forget' | 'flush'> | null;
  /** Only for a model that can see. */
  readonly vision?: Vision;
  /** The processor time that the preparing threads have used. */
  readonly preparingMs: number;
  generate(request: GenerationRequest, caller: Caller): Promise<void>;
  /** The length of the request's whole prompt, whether or not it fits. Null if `signal` aborts first. */
  countTokens(request: GenerationRequest, signal: AbortSignal): Promise<number | null>;
  embed(inputs: EmbeddingInput[], signal: AbortSignal): AsyncIterable<Embeddings>;
}

/** What the runners of the two kinds of model that write text share. */
export abstract class TextRunner<Job, Event extends { type: string }> {
  readonly model: TextModel;
  readonly decoder: Decoder<Job, Event>;

  constructor(model: TextModel, decoder: Decoder<Job, Event>) {
    this.model = model;
    this.decoder = decoder;
  }

  get preparingMs(): number {
    return this.model.preparer.processorMs;
  }

  /** What is true of the model, with the kernels that have run so far. */
  protected get outcomes(): Outcome[] {
    return [...this.model.outcomes, ...this.model.kernels.outcomes()];
  }

  embed(): never {
    throw notAnEmbedder(this.model.name);
  }
}
