import type { Model } from '../../contract/models.ts';
import { draftersBeside } from './drafters-beside.ts';
import { projectorsBeside } from './projectors-beside.ts';
import { partsOf, type Shards } from './split.ts';

/** The files that make up a model. */
export interface ModelFiles {
  weights: Shards;
  /** What drafts tokens for the model to verify. */
  drafter?: Shards;
  /** What turns images into the model's input. The engine loads it at the first image. */
  projector?: string;
}

export type Role = 'weights' | 'drafter' | 'projector' | 'adapter' | 'imatrix';

/** How publishers name the GGUFs that accompany a model. */
const ROLES_BY_NAME: [RegExp, Role][] = [
  [/mmproj/i, 'projector'],
  [/(^|[/._-])imatrix([._-][a-z]+)?\.gguf$/i, 'imatrix'],
  [/(^|\/)(mtp|eagle3|dflash|dspark)[/-]/i, 'drafter'],
];

const ROLES_BY_TYPE = new Map<unknown, Role>([
  ['mmproj', 'projector'],
  ['adapter', 'adapter'],
  ['imatrix', 'imatrix'],
]);

/** What a file is, going by its name or its path in a repository. Null if it is no GGUF. */
export function roleByName(name: string): Role | null {
  if (!/\.gguf$/i.test(name)) return null;
  return ROLES_BY_NAME.find(([pattern]) => pattern.test(name))?.[1] ?? 'weights';
}

/** What a GGUF says that it is. */
export function roleByHeader(metadata: ReadonlyMap<string, unknown>): Role {
  if (metadata.get('general.architecture') === 'clip') return 'projector';
  return ROLES_BY_TYPE.get(metadata.get('general.type')) ?? 'weights';
}

/** Whether a file on disk is worth reading as a model. Its header has the last word. */
export function mayBeModel(name: string): boolean {
  const role = roleByName(name);
  return role !== null && role !== 'projector';
}

export function pathsOf({ weights, drafter, projector }: ModelFiles): string[] {
  return [weights, drafter, projector].flatMap((paths) => paths ?? []);
}

/** The model whose weights are at `path`, with the drafter and the projector that lie beside them. */
export function filesAt(path: string): ModelFiles {
  return filesOf({ path, projector: projectorsBeside(path).fitting });
}

/** The same for a model of the library, which knows its projector. */
export function filesOf({ path, projector }: Pick<Model, 'path' | 'projector'>): ModelFiles {
  const { fitting } = draftersBeside(path);
  return {
    weights: partsOf(path),
    ...(fitting && { drafter: partsOf(fitting.path) }),
    ...(projector !== undefined && { projector }),
  };
}
