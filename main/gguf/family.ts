import type { Family } from '../../contract/canvas.ts';
import type { GgufHeader } from './header.ts';

/** Architectures that exist for diffusion alone. */
const BY_ARCHITECTURE = new Map<string, Family>([
  ['diffusion-gemma', 'uniform'],
  ['llada', 'masked'],
  ['llada-moe', 'masked'],
  ['dream', 'masked'],
  ['rnd1', 'masked'],
]);

/** The importer writes this where a model shares its architecture with others that make text another way. */
export const FAMILY_KEY = 'gesso.diffusion.family';

export function familyOf(architecture: string, metadata: GgufHeader['metadata']): Family {
  const declared = metadata.get(FAMILY_KEY);
  if (declared === 'block' || declared === 'masked' || declared === 'masked-lm') return declared;
  return BY_ARCHITECTURE.get(architecture) ?? 'autoregressive';
}

/** llama.cpp's `pooling_type`s. With 0, which is none, a file is no embedding model. */
const POOLINGS = [undefined, 'mean', 'cls', 'last', 'rank'] as const;
export type Pooling = NonNullable<(typeof POOLINGS)[number]>;

export function poolingOf(architecture: string, metadata: GgufHeader['metadata']): Pooling | undefined {
  return POOLINGS[Number(metadata.get(`${architecture}.pooling_type`))];
}

/** Whether a model writes text token by token: it neither denoises nor embeds. */
export function writesTokens({ family, pooling }: { family: Family; pooling?: Pooling }): boolean {
  return family === 'autoregressive' && pooling === undefined;
}
