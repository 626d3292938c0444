import { z } from 'zod';
import type { RemoteKind, RemoteModel } from '../../../contract/remotes.ts';
import type { Address } from './address.ts';

const SILENCE_MS = 10_000;

const OWNERS = new Map<unknown, RemoteKind>([
  ['llamacpp', 'llama-server'],
  ['vllm', 'vllm'],
  ['sglang', 'sglang'],
]);

const length = z.number().positive().optional().catch(undefined);
const listSchema = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      owned_by: z.unknown().optional(),
      max_model_len: length,
      meta: z.object({ n_ctx: length }).nullish().catch(null),
      /** As OpenRouter, Gesso and a recent llama-server write it. */
      architecture: z
        .object({ input_modalities: z.array(z.string()) })
        .nullish()
        .catch(null),
    }),
  ),
});

/** The route on which a server describes its one model, and where that says whether the model can see. */
const DESCRIPTIONS: Partial<Record<RemoteKind, { path: string; vision: z.ZodType<boolean> }>> = {
  'llama-server': {
    path: '../props',
    vision: z
      .object({ modalities: z.object({ vision: z.boolean() }) })
      .transform(({ modalities }) => modalities.vision),
  },
  sglang: {
    path: '../get_model_info',
    vision: z
      .object({ has_image_understanding: z.boolean() })
      .transform((model) => model.has_image_understanding),
  },
};

/** A server's models, and which server it says that it is. */
export async function listModels(
  address: Address,
  signal?: AbortSignal,
): Promise<{ kind: RemoteKind; models: RemoteModel[] }> {
  // Loaded late, to keep start-up light.
  const { Http, KeyError } = await import('./http.ts');
  const http = new Http(address, SILENCE_MS, signal);
  const { data } = await http.json('models', listSchema);
  const kind = OWNERS.get(data[0]?.owned_by) ?? 'generic';
  const description = DESCRIPTIONS[kind];
  const sees = await (description &&
    http.json(description.path, description.vision).catch((error: unknown) => {
      // llama-server lists its models to anybody, so this is where a wrong key shows.
      if (error instanceof KeyError && kind === 'llama-server') throw error;
      return null;
    }));

  const models = data.map(({ id, max_model_len, meta, architecture }) => {
    const isAmbiguous = data.some((other) => other.id !== id && shortName(other.id) === shortName(id));
    return {
      name: `${isAmbiguous ? id : shortName(id)}@${address.name}`,
      engine: address.name,
      id,
      contextLength: max_model_len ?? meta?.n_ctx ?? null,
      vision: architecture?.input_modalities.includes('image') ?? (data.length === 1 ? sees : null) ?? null,
    };
  });
  return { kind, models };
}

/** A model is often known by its repository, or by the whole path of its file. */
function shortName(id: string): string {
  return id.replace(/^.*[/\\](?=.)/, '').replace(/\.gguf$/i, '');
}
