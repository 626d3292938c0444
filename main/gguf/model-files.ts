import { basename, dirname, join } from 'node:path';
import { draftersBeside } from './drafters-beside.ts';
import { modelNamedBy } from './names.ts';
import { namesIn } from './on-disk.ts';
import { partsOf, type Shards } from './split.ts';

/** The files that make up a model. */
export interface ModelFiles {
  weights: Shards;
  /** What drafts tokens for the model to verify. */
  drafter?: Shards;
  /** What turns images into the model's input. The engine does not load it. */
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
  const { fitting } = draftersBeside(path);
  const projector = projectorBeside(path);
  return {
    weights: partsOf(path),
    ...(fitting && { drafter: partsOf(fitting.path) }),
    ...(projector !== undefined && { projector }),
  };
}

/** A projector that names no model, such as `mmproj-F16.gguf`, counts only in a folder that holds one model. */
function projectorBeside(path: string): string | undefined {
  const { projector = [], weights = [] } = Object.groupBy(
    namesIn(dirname(path)),
    (name) => roleByName(name) ?? 'other',
  );
  if (projector.length === 0) return undefined;
  const model = modelNamedBy(basename(path));
  const unnamed = projector.find((name) => modelNamedBy(name) === '');
  const isAlone = unnamed !== undefined && weights.every((name) => modelNamedBy(name) === model);
  const name = projector.find((other) => modelNamedBy(other) === model) ?? (isAlone ? unnamed : undefined);
  return name && join(dirname(path), name);
}
