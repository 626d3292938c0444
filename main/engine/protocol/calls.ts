import type { Outcome } from '../../../contract/activity.ts';
import type { Family } from '../../../contract/canvas.ts';
import type { LoadPlan, Memory, Placement } from '../../../contract/engine.ts';
import type { DraftTraits } from '../../gguf/drafters.ts';
import type { Pooling } from '../../gguf/family.ts';
import type { EmbeddingInput, Embeddings } from '../../inference/embedding.ts';
import type { GenerationEvent, GenerationRequest, LocalModel } from '../../inference/generation.ts';
import type { RequestErrorCode } from '../../inference/request-error.ts';
import type { Replay, ReplayInput } from '../../sampler/types.ts';
import type { Diagnosis } from './diagnosis.ts';

/** What main can ask of the engine process. A process loads one model, once. */
export interface Calls {
  diagnose: { input: null; event: Diagnosis };
  /** What `load` would take, from the header alone. */
  measure: { input: ModelToLoad; event: Footprint };
  /** The whole estimate, for the user to see. Unlike `measure`, it answers for a model that does not fit. */
  plan: { input: ModelToLoad; event: LoadPlan };
  load: { input: ModelToLoad; event: LoadEvent };
  generate: { input: GenerationRequest; event: GenerationEvent };
  count: { input: GenerationRequest; event: number };
  /** An embedding model has no slots, and sends no event. */
  slots: { input: null; event: Occupancy };
  /** Pauses all work until the call is cancelled. Its events only show that the process lives. */
  standBy: { input: null; event: boolean };
  /** Takes the ids of erased chats. The call ends once none of their text can be reused or reach the disk. */
  forget: { input: string[]; event: never };
  /** One step of a trace, taken again. It needs no model. */
  replay: { input: ReplayInput; event: Replay };
  /** An event for each input, since one message with them all would hold up main. */
  embed: { input: EmbeddingInput[]; event: Embeddings };
}

export interface ModelToLoad extends LocalModel {
  family: Family;
  /** Makes it an embedding model. */
  pooling?: Pooling;
  /** What the drafter's header says. With no `files.drafter`, the drafter is the model's own MTP head. */
  drafter?: DraftTraits;
  adapters?: AdapterToLoad[];
  /** Where prompts are kept between runs. Without it they are not. */
  cacheFolder?: string;
  findingsPath?: string;
  headerFolder?: string;
  neighbours?: Neighbours;
}

/** A LoRA adapter in GGUF that is known to fit the model. */
export interface AdapterToLoad {
  path: string;
  scale: number;
  bytes: number;
}

/** How many requests a model can answer at once, how many it is answering, and how many wait. */
export interface Occupancy {
  slots: number;
  busy: number;
  queued: number;
}

/** What a model takes of the machine, and what the machine has for all models together. */
export interface Footprint {
  memory: Memory;
  /** The GPU's memory that other programs leave to Gesso, within the GPU's own limit. */
  gpuRoom: number;
  /** Whether the GPU's memory is part of main memory. */
  unified: boolean;
  /** The threads that it keeps busy while it answers: 0 when it runs on a GPU alone. */
  busyThreads: number;
  /** How many threads the machine can run at once. */
  cores: number;
}

/** The GPU memory of Gesso's other models: those that will stay, and those that would go if need be. */
export interface Neighbours {
  staying: number;
  leaving: number;
}

/** What the engine process has done since it started, by which the watchdog tells a hang from slow work. */
export interface Effort {
  /** Without that of the text and preparing threads, which go on counting tokens beside a decode thread that hangs. */
  processorMs: number;
  /** Page faults and reads that waited for a disk, as when a model is larger than the memory. */
  diskReads: number;
}

export type LoadEvent =
  | { type: 'planned'; footprint: Footprint }
  | { type: 'progress'; fraction: number }
  | { type: 'loaded'; placement: Placement };

export type Call = {
  [Method in keyof Calls]: { type: 'call'; id: number; method: Method; input: Calls[Method]['input'] };
}[keyof Calls];

export type CallEvent = Calls[keyof Calls]['event'];

/** `pulse` is answered in kind. `retire` has the process cancel every call, save what is worth keeping, and end. */
export type ToEngine = Call | { type: 'cancel'; id: number } | { type: 'pulse' } | { type: 'retire' };

/** A call is answered by any number of events, then by one `end` or one `error`. */
export type Answer =
  | { type: 'event'; id: number; event: CallEvent }
  | { type: 'end'; id: number }
  | { type: 'error'; id: number; message: string; code?: RequestErrorCode };

export type FromEngine =
  Answer | { type: 'pulse'; effort: Effort } | { type: 'outcomes'; outcomes: Outcome[] };
