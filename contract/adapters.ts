import { z } from 'zod';
import { parseNumber } from './typed-number.ts';

export const MOST_ADAPTERS = 8;
const LARGEST_SCALE = 10;

/** On any system, since a preset may come from another. */
export const ABSOLUTE_PATH = /^([/\\]|[a-z]:[/\\])/i;

const scaleSchema = z
  .number({ error: `must be a number from -${LARGEST_SCALE} to ${LARGEST_SCALE}` })
  .min(-LARGEST_SCALE)
  .max(LARGEST_SCALE);

/** A LoRA adapter: a GGUF file or a PEFT folder, and how strongly it applies. At 0 it is not loaded. */
export const adapterSchema = z.strictObject({
  path: z.string().max(4096).regex(ABSOLUTE_PATH, { error: 'must give the whole path of each adapter' }),
  scale: scaleSchema,
});
export type Adapter = z.infer<typeof adapterSchema>;

export const adaptersSchema = z
  .array(adapterSchema)
  .max(MOST_ADAPTERS, { error: `must not make more than ${MOST_ADAPTERS} adapters` })
  .refine((adapters) => new Set(adapters.map(({ path }) => path)).size === adapters.length, {
    error: 'must not name an adapter twice',
  });

/** An error completes "The scale …". */
export function parseScale(text: string): z.ZodSafeParseResult<number> {
  return parseNumber(text, scaleSchema);
}

export function adapterName({ path }: Pick<Adapter, 'path'>): string {
  return path.split(/[/\\]/).findLast(Boolean) ?? path;
}

export function describeAdapters(adapters: readonly Adapter[]): string {
  return adapters.map((adapter) => `${adapterName(adapter)} at ${adapter.scale}`).join(', ') || 'none';
}
