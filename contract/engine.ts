import { z } from 'zod';

export const DEFAULT_IDLE_MINUTES = 30;
export const DEFAULT_PROMPT_CACHE_MB = 4096;

const MAX_TEMPLATE_LENGTH = 200_000;

/** How the context's keys or values are stored, by llama.cpp's names. */
export const cacheTypeSchema = z.enum([
  'f32',
  'f16',
  'bf16',
  'q8_0',
  'q5_1',
  'q5_0',
  'q4_1',
  'q4_0',
  'iq4_nl',
]);
export type CacheType = z.infer<typeof cacheTypeSchema>;

/** How to load a model. Whatever is left out is chosen to fit the machine. */
export const loadOptionsSchema = z.strictObject({
  contextLength: z.int().min(64).max(4_194_304).optional(),
  gpuLayers: z.int().min(0).optional(),
  threads: z.int().min(1).max(512).optional(),
  /** Which CPUs the threads are pinned to. */
  affinity: z
    .string()
    .regex(/^(off|compact|node:(0|[1-9]\d*)|numa-split)$/, {
      error: 'must be off, compact, node:N (as in node:0) or numa-split',
    })
    .optional(),
  flashAttention: z.boolean().optional(),
  /** Of the keys and of the values. Each is f16 unless it is set. */
  cacheTypeK: cacheTypeSchema.optional(),
  cacheTypeV: cacheTypeSchema.optional(),
  /** Jinja, in place of the file's own chat template. */
  chatTemplate: z.string().min(1).max(MAX_TEMPLATE_LENGTH).optional(),
  /** How many requests are answered at once. */
  parallel: z.int().min(1).max(64).optional(),
  /** Whether tokens are guessed ahead. On unless it is turned off. */
  speculation: z.boolean().optional(),
  /** A small model with the same vocabulary, to make the guesses: a library name or a path. */
  draftModel: z.string().min(1).optional(),
  /** The most disk space for prompts that have been read. 0 keeps none. */
  promptCacheMb: z.int().min(0).optional(),
  /** Whether prompts that came through the API are kept on disk too. Off unless it is turned on. */
  promptCacheApi: z.boolean().optional(),
  /** How long the model stays loaded without a request. 0 is until its memory is needed. */
  idleMinutes: z.number().min(0).max(10_080).optional(),
  /** Forces a sampler back end, as GESSO_SAMPLER does. */
  sampler: z.enum(['reference', 'cpu', 'accelerate', 'metal', 'cuda']).optional(),
});
export type LoadOptions = z.infer<typeof loadOptionsSchema>;

/** Options to set, and options to give back to whatever lies below. */
export const loadChangeSchema = z.object({
  set: loadOptionsSchema.optional(),
  reset: z.array(loadOptionsSchema.keyof()).optional(),
});
export type LoadChange = z.infer<typeof loadChangeSchema>;

export function isQuantised(type: CacheType): boolean {
  return type.includes('q');
}

/** Why these options cannot go together, as a clause. Left to itself, llama.cpp turns flash attention on. */
export function cacheConflict({ cacheTypeV = 'f16', flashAttention }: LoadOptions): string | null {
  if (flashAttention !== false || !isQuantised(cacheTypeV)) return null;
  return `a ${cacheTypeV} value cache needs flash attention, which is turned off. Turn it on, or keep the values in f16`;
}

/** Where a loaded model runs. */
export const placementSchema = z.object({
  backend: z.enum(['cpu', 'metal', 'cuda', 'vulkan']),
  gpuLayers: z.number(),
  totalLayers: z.number(),
  contextLength: z.number(),
  threads: z.number(),
  logits: z.enum(['in-place', 'copied']),
});
export type Placement = z.infer<typeof placementSchema>;

/** `model` is always a library name. */
export const engineStatusSchema = z.discriminatedUnion('state', [
  z.object({ state: z.literal('idle') }),
  z.object({ state: z.literal('loading'), model: z.string(), progress: z.number() }),
  z.object({ state: z.literal('ready'), model: z.string(), placement: placementSchema }),
  z.object({ state: z.literal('failed'), model: z.string(), error: z.string() }),
]);
export type EngineStatus = z.infer<typeof engineStatusSchema>;

/** Bytes of main memory and of the GPU's. */
export const memorySchema = z.object({ ram: z.number(), vram: z.number() });
export type Memory = z.infer<typeof memorySchema>;

export const residentModelSchema = z.object({
  name: z.string(),
  state: z.enum(['loading', 'ready']),
  progress: z.number(),
  /** The models that must finish their replies to make room for it. */
  waitingFor: z.array(z.string()),
  placement: placementSchema.nullable(),
  /** As estimated: weights, context, working memory and the process itself. */
  memory: memorySchema,
  requests: z.number(),
  /** When it goes if nothing more is asked of it, in milliseconds since the epoch. */
  unloadsAt: z.number().nullable(),
});
export type ResidentModel = z.infer<typeof residentModelSchema>;

/** A model's coming or going. `evicted` is for another's sake, `replaced` for other options, `unloaded` by request. */
export const swapSchema = z.object({
  /** Rises by one per swap. */
  id: z.number(),
  time: z.number(),
  model: z.string(),
  kind: z.enum(['waiting', 'loaded', 'idle', 'evicted', 'replaced', 'unloaded', 'failed']),
  message: z.string(),
});
export type Swap = z.infer<typeof swapSchema>;

export const residencySchema = z.object({
  models: z.array(residentModelSchema),
  /** The latest, oldest first. */
  swaps: z.array(swapSchema),
});
export type Residency = z.infer<typeof residencySchema>;

export const finishReasonSchema = z.enum(['stop', 'length', 'cancelled']);
export type FinishReason = z.infer<typeof finishReasonSchema>;

export const usageSchema = z.object({
  prompt_tokens: z.number(),
  /** The part of the prompt that the model already held and did not read again. */
  cached_tokens: z.number(),
  completion_tokens: z.number(),
});
export type Usage = z.infer<typeof usageSchema>;

export const timingsSchema = z.object({
  /** From the start of the request to its first token. */
  prompt_ms: z.number(),
  /** From the first token to the last: it spans `completion_tokens - 1` steps, sampling included. */
  decode_ms: z.number(),
  sample_ms: z.number(),
  /** The forward passes within `decode_ms`. Like the next, it is known only for a local model. */
  forward_ms: z.number().optional(),
  /** Making text of the tokens, which happens beside the next pass. */
  text_ms: z.number().optional(),
});
export type Timings = z.infer<typeof timingsSchema>;
