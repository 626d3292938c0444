import { statSync } from 'node:fs';
import { basename } from 'node:path';
import type { Model, ModelProjector } from '../../contract/models.ts';
import { isDrafterFile } from './drafters-beside.ts';
import { readHeaderSync, readLeadingMetadata } from './header.ts';
import { claimOf, mayBeProjector, nameOneModel, rankProjectors } from './names.ts';
import { ggufsNear, headerReader, sized, untilChanged } from './on-disk.ts';
import {
  projectorMisfitOf,
  projectorTraitsOf,
  targetTraitsOf,
  type ProjectorTraits,
  type TargetTraits,
} from './projectors.ts';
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

type At<Traits> = Traits & { path: string };

/** The best projector among `near` that is whole, fits a model, and cannot be taken for a neighbour's. */
export function projectorsBeside(modelPath: string, near = ggufsNear(modelPath)): Beside {
  const [first] = partsOf(modelPath);
  const candidates = near.filter(mayBeProjector).map(sized);
  const target = candidates.length > 0 && targetAt(first);
  const unused: string[] = [];
  if (!target) return { unused };

  for (const { path } of rankProjectors(candidates, first, modelsAmong(near))) {
    const projector = projectorAt(path);
    const objection =
      typeof projector === 'string'
        ? projector
        : objectionTo({ ...projector, path }, { ...target, path: first }, near);
    if (objection === null) return { fitting: path, unused };
    unused.push(`${basename(path)} ${objection}`);
  }
  return { unused };
}

/** What there is to say of the projector of a model in the library. */
export function projectorOf({ path, projector }: Pick<Model, 'path' | 'projector'>): ModelProjector {
  if (projector !== undefined) return { ...sized(projector), unused: [] };
  return { path: null, bytes: 0, unused: projectorsBeside(path).unused };
}

/** The projector that another app has paired with a model, if it is whole and fits. */
export function pairedProjector(modelPath: string, path: string): Beside {
  const [target, projector] = [targetAt(modelPath), projectorAt(path)];
  if (!target) return { unused: [] };
  const objection = typeof projector === 'string' ? projector : misfitOf(projector, target, true);
  return objection === null ? { fitting: path, unused: [] } : { unused: [`${path} ${objection}`] };
}

/** The rest of a sentence that says why a projector is not taken to be this model's, with `near` beside them. */
export function objectionTo(
  projector: At<ProjectorTraits>,
  model: At<TargetTraits>,
  near: string[],
): string | null {
  const claim = claimOf(projector.path, model.path);
  const isNamed = claim === 'full' || (model.title !== null && projector.title === model.title);
  const misfit = misfitOf(projector, model, isNamed);
  if (misfit !== null || isNamed) return misfit;

  const cure = `If it is this model’s, name it mmproj-${stemOf(basename(model.path))}.gguf.`;
  if (claim === 'other') return `is named for another model. ${cure}`;
  const rival = modelsAmong(near).find((path) => {
    if (nameOneModel(path, model.path) || claimOf(projector.path, path) === 'other') return false;
    const other = targetAt(path);
    const isAnother = other !== null && (other.title === null || other.title !== model.title);
    return isAnother && misfitOf(projector, other, false) === null;
  });
  return rival === undefined ? null : `may as well belong to ${basename(rival)}. ${cure}`;
}

/** A whole model with a head may be named like a drafter. */
function modelsAmong(near: string[]): string[] {
  return near.filter((path) => !mayBeProjector(path) && !isDrafterFile(path));
}

function misfitOf(projector: ProjectorTraits, target: TargetTraits, isNamed: boolean): string | null {
  const misfit = projectorMisfitOf(projector, target, isNamed);
  return misfit && `cannot serve this model: ${misfit}.`;
}
