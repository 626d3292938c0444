import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { readHeaderSync, readLeadingMetadata } from './header.ts';
import { claimOf, mayBeDrafter, mayBeProjector, nameOneModel, rankProjectors } from './names.ts';
import { ggufsNear, headerReader, sized, untilChanged } from './on-disk.ts';
import { projectorMisfitOf, projectorTraitsOf, targetTraitsOf, type TargetTraits } from './projectors.ts';
import { partsOf, stemOf } from './split.ts';

const projectorAt = headerReader(projectorTraitsOf);

/** Each launch lists the library, so a vocabulary of megabytes is read only if the model's shape comes after it. */
const targetAt = untilChanged((path): TargetTraits | null => {
  try {
    if (!statSync(path).isFile()) return null;
    const leading = targetTraitsOf(readLeadingMetadata(path));
    return leading.width > 0 ? leading : targetTraitsOf(readHeaderSync(path).metadata);
  } catch {
    // Whoever opens the weights says what is wrong with them.
    return null;
  }
});

interface Beside {
  fitting?: string;
  /** Why each better one was passed over. */
  unused: string[];
}

/** The best projector among `near` that is whole, fits a model, and cannot be taken for a neighbour's. */
export function projectorsBeside(modelPath: string, near = ggufsNear(modelPath)): Beside {
  const [first] = partsOf(modelPath);
  const candidates = near.filter(mayBeProjector).map(sized);
  const target = candidates.length > 0 && targetAt(first);
  const unused: string[] = [];
  if (!target) return { unused };

  const neighbours = near.filter((path) => !mayBeProjector(path) && !mayBeDrafter(path));
  for (const { path } of rankProjectors(candidates, first, neighbours)) {
    const objection = objectionTo(path, { ...target, path: first }, neighbours);
    if (objection === null) return { fitting: path, unused };
    unused.push(`${basename(path)} ${objection}`);
  }
  return { unused };
}

/** The projector that another app has paired with a model, if it is whole and fits. */
export function pairedProjector(modelPath: string, path: string): Beside {
  const target = targetAt(modelPath);
  if (!target) return { unused: [] };
  const objection = misfitAt(path, target, true);
  return objection === null ? { fitting: path, unused: [] } : { unused: [`${path} ${objection}`] };
}

function misfitAt(path: string, target: TargetTraits, isNamed: boolean): string | null {
  const projector = projectorAt(path);
  if (typeof projector === 'string') return projector;
  const misfit = projectorMisfitOf(projector, target, isNamed);
  return misfit && `cannot serve this model: ${misfit}.`;
}

/** The rest of a sentence that says why a projector is not taken to be this model's. */
function objectionTo(
  path: string,
  model: TargetTraits & { path: string },
  neighbours: string[],
): string | null {
  const projector = projectorAt(path);
  if (typeof projector === 'string') return projector;
  const claim = claimOf(path, model.path);
  const isNamed = claim === 'full' || (model.title !== null && projector.title === model.title);
  const misfit = misfitAt(path, model, isNamed);
  if (misfit !== null || isNamed) return misfit;

  const cure = `If it is this model’s, name it mmproj-${stemOf(basename(model.path))}.gguf.`;
  if (claim === 'other') return `is named for another model. ${cure}`;
  const rival = neighbours.find((neighbour) => {
    if (nameOneModel(neighbour, model.path) || claimOf(path, neighbour) === 'other') return false;
    const other = targetAt(neighbour);
    const isAnother = other !== null && (other.title === null || other.title !== model.title);
    return isAnother && misfitAt(path, other, false) === null;
  });
  return rival === undefined ? null : `may as well belong to ${basename(rival)}. ${cure}`;
}
