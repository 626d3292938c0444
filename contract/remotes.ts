import { z } from 'zod';

/** Which server it is decides what it is sent. `generic` gets only what OpenAI's own API has. */
export const remoteKindSchema = z.enum(['llama-server', 'vllm', 'sglang', 'generic']);
export type RemoteKind = z.infer<typeof remoteKindSchema>;

export const REMOTE_KIND_TITLES: Record<RemoteKind, string> = {
  'llama-server': 'llama-server',
  vllm: 'vLLM',
  sglang: 'SGLang',
  generic: 'OpenAI-compatible',
};

export const remoteModelSchema = z.object({
  /** `MODEL@ENGINE`, which no library name can be. */
  name: z.string(),
  engine: z.string(),
  /** What the server calls it. */
  id: z.string(),
  contextLength: z.number().nullable(),
  /** Whether it can see. Null if its server does not say, and pictures are then sent. */
  vision: z.boolean().nullable().default(null),
});
export type RemoteModel = z.infer<typeof remoteModelSchema>;

/** All that leaves main of a remote engine. Its key never does. */
export const remoteEngineSchema = z.object({
  name: z.string(),
  /** What `/chat/completions` is appended to. */
  url: z.string(),
  kind: remoteKindSchema,
  hasKey: z.boolean(),
  /** As of the last time that it answered. */
  models: z.array(remoteModelSchema),
  /** Why it did not answer when it was last asked for them. */
  problem: z.string().nullable(),
});
export type RemoteEngine = z.infer<typeof remoteEngineSchema>;

export const newRemoteSchema = z.object({
  url: z.string(),
  /** By default the host's name. */
  name: z.string().optional(),
  key: z.string().optional(),
  /** By default what the server says that it is. */
  kind: remoteKindSchema.optional(),
});
export type NewRemote = z.infer<typeof newRemoteSchema>;
