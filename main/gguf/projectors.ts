import { familyOf, poolingOf, writesTokens } from './family.ts';
import type { GgufHeader } from './header.ts';

// What headers say about whether a projector was made for a model. llama.cpp compares only their widths, which many
// models share, and a model with another's projector describes a picture that is not there.

/** The converters of these kinds wrote something else under `projection_dim`. */
const EARLY_KINDS = ['mlp', 'ldp', 'ldpv2', 'resampler', 'adapter'];

/** The kinds of projector that only one family of models has. */
const ARCHITECTURES_BY_KIND: [kind: RegExp, architecture: RegExp][] = [
  [/^gemma3$/, /^gemma3$/],
  [/^gemma3nv$/, /^gemma3n$/],
  [/^gemma4u?v$/, /^gemma4$/],
  [/^qwen2(\.5)?vl_merger$/, /^qwen2vl$/],
  [/^qwen3vl_merger$/, /^qwen(3vl|35|4exp)/],
];

export interface ProjectorTraits {
  /** llama.cpp's name for its design. Null for a file with no encoder of images, such as one for sound alone. */
  kind: string | null;
  /** Of the embeddings that it gives. Null if its header does not say. */
  width: number | null;
  /** What the file calls itself, which the converter takes from the model. */
  title: string | null;
}

/** What of a model decides which projectors fit it. */
export interface TargetTraits {
  architecture: string;
  writesTokens: boolean;
  width: number;
  title: string | null;
}

function titleIn(metadata: GgufHeader['metadata']): string | null {
  return String(metadata.get('general.name') ?? '').toLowerCase() || null;
}

export function projectorTraitsOf([first]: readonly GgufHeader[]): ProjectorTraits {
  if (!first) throw new RangeError('A GGUF has at least one part.');
  const { metadata, tensors } = first;
  const kind = String(
    metadata.get('clip.vision.projector_type') ?? metadata.get('clip.projector_type') ?? 'mlp',
  );
  const width = EARLY_KINDS.includes(kind)
    ? tensors.find(({ name }) => name === 'mm.2.bias')?.elements
    : metadata.get('clip.vision.projection_dim');
  return {
    kind: metadata.has('clip.vision.embedding_length') ? kind : null,
    width: Number(width) || null,
    title: titleIn(metadata),
  };
}

export function targetTraitsOf(metadata: GgufHeader['metadata']): TargetTraits {
  const architecture = String(metadata.get('general.architecture'));
  const kind = { family: familyOf(architecture, metadata), pooling: poolingOf(architecture, metadata) };
  return {
    architecture,
    writesTokens: writesTokens(kind),
    width: Number(metadata.get(`${architecture}.embedding_length`) ?? 0),
    title: titleIn(metadata),
  };
}

/**
 * Why a projector cannot serve `target`, as a clause. Null if nothing in their headers says so. New models borrow old
 * designs, so the kind is not held against a projector that `isNamed` for this very model.
 */
export function projectorMisfitOf(
  { kind, width }: ProjectorTraits,
  target: TargetTraits,
  isNamed: boolean,
): string | null {
  if (kind === null) return 'it holds no encoder of images';
  if (!target.writesTokens) return 'only a model that writes token by token can be shown images';
  if (width !== null && width !== target.width)
    return `it gives embeddings of width ${width}, and the model’s have width ${target.width}`;
  const [, architectures] = ARCHITECTURES_BY_KIND.find(([kinds]) => kinds.test(kind)) ?? [];
  return isNamed || (architectures?.test(target.architecture) ?? true)
    ? null
    : `it is of the kind ${kind}, which is not made for the architecture ${target.architecture}`;
}
