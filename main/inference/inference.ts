import type { Placement } from '../../contract/engine.ts';
import type { EmbeddingInput, Embeddings } from './embedding.ts';
import type {
  GenerationEvent,
  GenerationRequest,
  LocalModel,
  ModelChoice,
  RemoteChoice,
} from './generation.ts';

/** What answers requests for one kind of model. Its errors are fit to show. */
export interface Backend<Model> {
  /** The events end with `done`, also when the signal aborts. */
  generate(
    model: Model,
    request: GenerationRequest,
    signal?: AbortSignal,
  ): AsyncGenerator<GenerationEvent, void>;
  /** The tokens in the request's whole prompt. */
  countTokens(model: Model, request: GenerationRequest, signal?: AbortSignal): Promise<number>;
  embed(model: Model, inputs: EmbeddingInput[], signal?: AbortSignal): Promise<Embeddings>;
}

export interface LocalBackend extends Backend<LocalModel> {
  /** Loads a model ahead of its first request. */
  load(model: LocalModel): Promise<Placement>;
  /** Where a model runs, if it is loaded with these very options. */
  placementOf(model: LocalModel): Placement | null;
}

/** Gives each request to the backend of its model. Events go from that backend to the caller with no step between. */
export class Inference implements Backend<ModelChoice> {
  readonly #local: LocalBackend;
  readonly #remote: Backend<RemoteChoice>;

  constructor(local: LocalBackend, remote: Backend<RemoteChoice>) {
    this.#local = local;
    this.#remote = remote;
  }

  generate(
    model: ModelChoice,
    request: GenerationRequest,
    signal?: AbortSignal,
  ): AsyncGenerator<GenerationEvent, void> {
    return this.#backendOf(model).generate(model, request, signal);
  }

  countTokens(model: ModelChoice, request: GenerationRequest, signal?: AbortSignal): Promise<number> {
    return this.#backendOf(model).countTokens(model, request, signal);
  }

  embed(model: ModelChoice, inputs: EmbeddingInput[], signal?: AbortSignal): Promise<Embeddings> {
    return this.#backendOf(model).embed(model, inputs, signal);
  }

  /** A remote model needs no load, and has no placement. */
  async load(model: ModelChoice): Promise<Placement | null> {
    return model.kind === 'local' ? this.#local.load(model) : null;
  }

  placementOf(model: ModelChoice): Placement | null {
    return model.kind === 'local' ? this.#local.placementOf(model) : null;
  }

  #backendOf(model: ModelChoice): Backend<LocalModel | RemoteChoice> {
    return model.kind === 'local' ? this.#local : this.#remote;
  }
}
