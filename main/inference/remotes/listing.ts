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
    }),
  ),
});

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
  if (kind === 'llama-server') {
    // It lists its models to anybody, so the key is tried on a route that asks for it.
    await http.json('../props', z.unknown()).catch((error: unknown) => {
      if (error instanceof KeyError) throw error;
    });
  }

  const models = data.map(({ id, max_model_len, meta }) => {
    const isAmbiguous = data.some((other) => other.id !== id && shortName(other.id) === shortName(id));
    const name = `${isAmbiguous ? id : shortName(id)}@${address.name}`;
    return { name, engine: address.name, id, contextLength: max_model_len ?? meta?.n_ctx ?? null };
  });
  return { kind, models };
}

/** A model is often known by its repository, or by the whole path of its file. */
function shortName(id: string): string {
  return id.replace(/^.*[/\\](?=.)/, '').replace(/\.gguf$/i, '');
}
