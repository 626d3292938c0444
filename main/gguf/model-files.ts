import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { partsOf, stemOf, type Shards } from './split.ts';

/** The files that make up a model. */
export interface ModelFiles {
  weights: Shards;
  /** What drafts tokens for the model to verify. */
  drafter?: Shards;
  /** What turns images into the model's input. The engine does not load it, nor any adapter. */
  projector?: string;
  adapters?: string[];
}

export type Role = 'weights' | 'drafter' | 'projector' | 'adapter' | 'imatrix';

/** How publishers name the GGUFs that accompany a model. */
const ROLES_BY_NAME: [RegExp, Role][] = [
  [/mmproj/i, 'projector'],
  [/(^|[/._-])imatrix([._-][a-z]+)?\.gguf$/i, 'imatrix'],
  [/(^|\/)(mtp|eagle3|dflash)[/-]/i, 'drafter'],
];

const ROLES_BY_TYPE = new Map<unknown, Role>([
  ['mmproj', 'projector'],
  ['adapter', 'adapter'],
  ['imatrix', 'imatrix'],
]);

/** What the names of one model's quantisations and projectors differ by. */
const VARIANT_WORDS = /(?<![a-z0-9])(mmproj|model|(ud-)?[it]?q\d\w*|b?fp?\d\d|mxfp4\w*)(?![a-z0-9])|[-._]/gi;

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

/** Whether a file on disk is worth reading as a model. Its header has the last word, and a drafter is listed as one. */
export function mayBeModel(name: string): boolean {
  const role = roleByName(name);
  return role !== null && role !== 'projector';
}

export function pathsOf({ weights, drafter, projector, adapters }: ModelFiles): string[] {
  return [weights, drafter, projector, adapters].flatMap((paths) => paths ?? []);
}

/** The model whose weights are at `path`, with the projector that lies beside them. */
export function filesAt(path: string): ModelFiles {
  const projector = projectorBeside(path);
  return { weights: partsOf(path), ...(projector !== undefined && { projector }) };
}

/** A projector that names no model, such as `mmproj-F16.gguf`, counts only in a folder that holds one model. */
function projectorBeside(path: string): string | undefined {
  const modelOf = (name: string): string => stemOf(name).replaceAll(VARIANT_WORDS, '').toLowerCase();
  const model = modelOf(basename(path));
  const { projector = [], weights = [] } = Object.groupBy(
    namesIn(dirname(path)),
    (name) => roleByName(name) ?? 'other',
  );
  const unnamed = projector.find((name) => modelOf(name) === '');
  const isAlone = unnamed !== undefined && weights.every((name) => modelOf(name) === model);
  const name = projector.find((other) => modelOf(other) === model) ?? (isAlone ? unnamed : undefined);
  return name && join(dirname(path), name);
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    // Whoever opens the weights says what is wrong with their folder.
    return [];
  }
}

/** What the file system says of each part of a model's file. Null for a part that cannot be found. */
export type FileVersion = ({ inode: number; size: number; mtimeMs: number; ctimeMs: number } | null)[];

export function versionOf(parts: string[]): FileVersion {
  return parts.map((part) => {
    try {
      const { ino: inode, size, mtimeMs, ctimeMs } = statSync(part);
      return { inode, size, mtimeMs, ctimeMs };
    } catch {
      return null;
    }
  });
}
