import { z } from 'zod';

/** Where a loaded model runs. */
export const placementSchema = z.object({
  backend: z.enum(['cpu', 'metal', 'cuda', 'vulkan']),
  gpuLayers: z.number(),
  totalLayers: z.number(),
  contextLength: z.number(),
  threads: z.number(),
  logits: z.enum(['in-place', 'copied']),
  /** The most tokens in one step, for a model that writes token by token. */
  batchSize: z.number().optional(),
  /** For a mixture of experts on a GPU: its layers that have experts, and those that keep them in main memory. */
  expertLayers: z.number().optional(),
  cpuExperts: z.number().optional(),
  expertCacheMb: z.number().optional(),
  /** How many layers each GPU has, as in `25,16`, unless that is left to llama.cpp. */
  tensorSplit: z.string().optional(),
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

/** Where each part of a model's process lies. `weights` are those that are not experts. */
const memoryPartsSchema = z.object({
  weights: memorySchema,
  experts: memorySchema,
  expertCache: memorySchema,
  projector: memorySchema,
  context: memorySchema,
  engine: memorySchema,
});
export type MemoryParts = z.infer<typeof memoryPartsSchema>;

const PART_LABELS: Record<keyof MemoryParts, string> = {
  weights: 'Weights',
  experts: 'Experts',
  expertCache: 'Expert cache',
  projector: 'Projector',
  context: 'Context',
  engine: 'Engine',
};

/** The parts that take any room in those places. */
export function partsIn(
  parts: MemoryParts,
  ...places: (keyof Memory)[]
): { name: keyof MemoryParts; label: string; bytes: number }[] {
  return memoryPartsSchema
    .keyof()
    .options.map((name) => {
      const bytes = places.reduce((total, place) => total + parts[name][place], 0);
      return { name, label: PART_LABELS[name], bytes };
    })
    .filter(({ bytes }) => bytes > 0);
}

/** What loading a model would choose and take here, worked out from its header. A choice has its load option's name. */
export const loadPlanSchema = placementSchema.omit({ logits: true }).extend({
  trainedContextLength: z.number().nullable(),
  /** How many requests it would answer at once. */
  parallel: z.number(),
  /** All that its process would hold with the context full. */
  memory: memorySchema,
  /** The bytes of `memory` that are weights, and those that are the context and its working memory. */
  weights: z.number(),
  context: z.number(),
  parts: memoryPartsSchema,
  /** All main memory, and what is free on the GPU. */
  available: memorySchema,
  /** Whether the GPU's memory is part of main memory. */
  unified: z.boolean(),
  /** Why the load would be refused. */
  problem: z.string().nullable(),
});
export type LoadPlan = z.infer<typeof loadPlanSchema>;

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
  /** Where tokens were drafted. `saved_ms` is what plain steps would have taken, less what these took: it may be negative. */
  speculation: z.object({ drafted: z.number(), accepted: z.number(), saved_ms: z.number() }).optional(),
});
export type Timings = z.infer<typeof timingsSchema>;
