import { basename } from 'node:path';
import type { DrafterKind, ModelDrafter } from '../../contract/models.ts';
import { draftTraitsOf, misfitOf, MTP_ARCHITECTURES } from './drafters.ts';
import { mayBeDrafter, rankDrafters } from './names.ts';
import { ggufsNear, headerReader, sized } from './on-disk.ts';
import { partsOf } from './split.ts';

const traitsAt = headerReader(draftTraitsOf);

/** Whether this is a drafter that cannot run alone. Only a file whose name suggests so is opened. */
export function isDrafterFile(path: string): boolean {
  const traits = mayBeDrafter(path) && traitsAt(path);
  return typeof traits === 'object' && traits.kind !== 'model';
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
  const candidates = near.filter((path) => path !== first && mayBeDrafter(path)).map(sized);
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
