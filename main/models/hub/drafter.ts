import { lstatSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join, normalize, posix } from 'node:path';
import { formatBytes } from '../../../contract/format.ts';
import type { Model } from '../../../contract/models.ts';
import { checkDrafter, checkGguf } from '../../gguf/check.ts';
import { misfitOf, type DraftTraits } from '../../gguf/drafters.ts';
import { partsOf } from '../../gguf/split.ts';
import { messageOf } from '../../support/errors.ts';
import { renameFile } from '../../support/files.ts';
import type { Machine } from '../../support/machine.ts';
import { lacksDrafter } from '../downloaded-drafters.ts';
import type { Task } from '../progress.ts';
import type { ModelRecords } from '../records.ts';
import { checkDisk, fits } from '../room.ts';
import type { HubClient } from './client.ts';
import { downloadFiles } from './download.ts';
import { readRemoteHeaders } from './remote-header.ts';
import { withStaging } from './staging.ts';
import type { HubGguf, Variant } from './variants.ts';

export interface Errand {
  hub: HubClient;
  records: ModelRecords;
  machine: Machine;
  task: Task;
}

/** The model is in the library by now, so whatever keeps its drafter away is only a note. */
export async function withoutFailing(model: Model, task: Task, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    task.signal.throwIfAborted();
    task.note(
      `${model.name} is ready, but has no drafter to speed up its replies. ${messageOf(error)} To try again, use Find a drafter in its details, or \`gesso pull ${model.name}\`.`,
    );
  }
}

/**
 * Fetches the best of a repository's drafters that fits a model which came from it as `variant`.
 * The progress goes on from `bytesBefore`.
 */
export async function addDrafter(
  errand: Errand,
  model: Model,
  variant: Variant,
  bytesBefore = 0,
): Promise<void> {
  const { hub, records, machine, task } = errand;
  const target = await checkGguf(model.path);
  const drafter = await firstThatFits(errand, variant.drafters, target.drafting);
  if (!drafter) return;
  if (fits(machine, model.bytes) && !fits(machine, model.bytes + drafter.bytes)) {
    task.note(
      `The drafter ${drafter.path} (${formatBytes(drafter.bytes)}) is left out: this computer has too little memory for it beside the model.`,
    );
    return;
  }

  const folder = model.path.slice(0, -normalize(variant.path).length);
  const destination = join(folder, drafter.path);
  const { path: key, files } = drafter;
  await withStaging({ modelsFolder: records.folder, repo: hub.repo, key, files, task }, async (staging) => {
    // Whoever held the lock before us may have fetched it for another quantisation.
    if (lacksDrafter(model)) {
      const isTaken = partsOf(destination).some((part) => lstatSync(part, { throwIfNoEntry: false }));
      if (isTaken && !records.drafters.mayReplace(destination))
        throw new Error(`${destination} is in the way, and is not Gesso’s to replace.`);

      const checkRoom = (bytes: number): Promise<void> =>
        checkDisk(machine, records.folder, 'Its drafter', bytes);
      await checkRoom(staging.missingBytes);
      await downloadFiles(hub, files, staging.folder, task, { checkDisk: checkRoom, bytesBefore });
      await checkDrafter(join(staging.folder, key), target).catch(async (error: unknown) => {
        await staging.discard();
        throw new Error(`${key} from ${hub.repo} is damaged.`, { cause: error });
      });
      // Recorded first, since a rename keeps a file's size and time: at no moment is it taken for the user's.
      records.drafters.record(destination, join(staging.folder, key));
      await mkdir(dirname(destination), { recursive: true });
      for (const part of partsOf(key)) await renameFile(join(staging.folder, part), join(folder, part));
      records.removal.dropIfUnused(destination);
    }
    await staging.discard();
  });
}

/** A header is a few megabytes and a drafter may be gigabytes, so each is judged before it is downloaded. */
async function firstThatFits(
  { hub, task }: Errand,
  drafters: HubGguf[],
  target: DraftTraits,
): Promise<HubGguf | undefined> {
  const refusals: string[] = [];
  for (const drafter of drafters) {
    const read = await readRemoteHeaders(hub, drafter);
    if (typeof read === 'string') {
      refusals.push(read);
    } else if (read.drafting.kind !== 'model') {
      const misfit = misfitOf(read.drafting, target);
      if (misfit === null) return drafter;
      refusals.push(`${posix.basename(drafter.path)} cannot draft for this model: ${misfit}.`);
    }
  }
  if (refusals[0] !== undefined) task.note(`No drafter was downloaded. ${refusals[0]}`);
  return undefined;
}
