import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { DrafterKind, ModelDrafter } from '../../contract/models.ts';
import { draftTraitsOf, misfitOf, MTP_ARCHITECTURES, type DraftTraits } from './drafters.ts';
import { checkExtents } from './extents.ts';
import { HeaderError, readHeaderSync } from './header.ts';
import { homesOf, isDrafterFolder, mayBeDrafter, rankDrafters } from './names.ts';
import { namesIn, untilChanged, versionOf } from './on-disk.ts';
import { partsOf } from './split.ts';

/** A file's traits, or else the rest of a sentence that says why it has none. */
const traitsAt = untilChanged((path): DraftTraits | string => {
  try {
    const headers = partsOf(path).map((part) => {
      const status = statSync(part);
      if (!status.isFile()) throw new HeaderError('is not an ordinary file.');
      const header = readHeaderSync(part);
      checkExtents(header, status.size);
      return header;
    });
    return draftTraitsOf(headers);
  } catch (error) {
    return error instanceof HeaderError ? error.message : 'cannot be read, or lacks one of its parts.';
  }
}, partsOf);

/** Whether this is a drafter that cannot run alone. Only a file whose name suggests so is opened. */
export function isDrafterFile(path: string): boolean {
  const traits = mayBeDrafter(path) && traitsAt(path);
  return typeof traits === 'object' && traits.kind !== 'model';
}

/** The first parts of the GGUFs where a model's drafters may lie. */
export function ggufsNear(path: string): string[] {
  const inside = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));
  return homesOf(path)
    .flatMap(inside)
    .flatMap((entry) => (isDrafterFolder(basename(entry)) ? inside(entry) : entry))
    .filter((file) => !isDrafterFolder(basename(file)) && partsOf(file)[0] === file);
}

interface Beside {
  fitting?: { path: string; kind: DrafterKind };
  /** Why each better one was passed over. */
  unused: string[];
}

/** The best drafter near a model that is whole and fits it. */
export function draftersBeside(modelPath: string): Beside {
  const [first] = partsOf(modelPath);
  const near = ggufsNear(first);
  const candidates = near
    .filter((path) => path !== first && mayBeDrafter(path))
    .map((path) => ({
      path,
      bytes: versionOf(partsOf(path)).reduce((sum, part) => sum + (part?.size ?? 0), 0),
    }));
  const unused: string[] = [];
  if (candidates.length === 0) return { unused };

  const neighbours = near.filter((path) => !mayBeDrafter(path));
  for (const { path } of rankDrafters(candidates, first, neighbours)) {
    const drafter = traitsAt(path);
    if (typeof drafter === 'string') {
      unused.push(`${basename(path)} ${drafter}`);
      continue;
    }
    if (drafter.kind === 'model') continue;
    const target = traitsAt(first);
    if (typeof target === 'string') break;
    if (drafter.kind === 'mtp' && target.hasHead) continue;
    const misfit = misfitOf(drafter, target);
    if (misfit === null) return { fitting: { path, kind: drafter.kind }, unused };
    unused.push(`${basename(path)} cannot draft for this model: ${misfit}.`);
  }
  return { unused };
}

/** The drafter that a model has without being given one: a file beside it, or else its own head. */
export function drafterOf({ path, architecture }: { path: string; architecture: string }): ModelDrafter {
  const { fitting, unused } = draftersBeside(path);
  if (fitting) return { ...fitting, unused };
  const traits = MTP_ARCHITECTURES.includes(architecture) && traitsAt(path);
  return { kind: typeof traits === 'object' && traits.hasHead ? 'mtp' : null, path: null, unused };
}
