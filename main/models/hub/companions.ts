import { join, normalize, posix } from 'node:path';
import { formatBytes } from '../../../contract/format.ts';
import type { Model } from '../../../contract/models.ts';
import { checkDrafter, checkGguf, readPart } from '../../gguf/check.ts';
import { misfitOf } from '../../gguf/drafters.ts';
import { ggufsNear, sized } from '../../gguf/on-disk.ts';
import { objectionTo, projectorsBeside } from '../../gguf/projectors-beside.ts';
import { projectorTraitsOf, targetTraitsOf } from '../../gguf/projectors.ts';
import { messageOf } from '../../support/errors.ts';
import type { Machine } from '../../support/machine.ts';
import { lackedBy, type Companion } from '../downloaded-companions.ts';
import type { Task } from '../progress.ts';
import type { ModelRecords } from '../records.ts';
import { checkDisk, fits } from '../room.ts';
import type { HubClient } from './client.ts';
import { downloadFiles } from './download.ts';
import { readRemoteHeaders, type RemoteGguf } from './remote-header.ts';
import { withStaging } from './staging.ts';
import { companionBytes, type HubGguf, type Variant } from './variants.ts';

export interface Errand {
  hub: HubClient;
  records: ModelRecords;
  machine: Machine;
  task: Task;
}

/** How one model judges the files that might accompany it. */
interface Judge {
  /** Of a file that would be saved at `path`: the rest of a sentence that says why it will not do, or null. */
  objectionTo(remote: RemoteGguf, path: string): string | null;
  /** Throws unless the file that has arrived is sound. */
  check(path: string): Promise<unknown>;
}

const JUDGES: Record<Companion, (model: Model) => Promise<Judge>> = {
  async projector(model) {
    const target = { ...targetTraitsOf((await readPart(model.path)).metadata), path: model.path };
    const neighbours = ggufsNear(model.path);
    return {
      objectionTo: ({ headers }, path) =>
        objectionTo({ ...projectorTraitsOf(headers), path }, target, neighbours),
      check: readPart,
    };
  },
  async drafter(model) {
    const target = await checkGguf(model.path);
    return {
      objectionTo({ drafting }) {
        if (drafting.kind === 'model') return 'is a whole model.';
        const misfit = misfitOf(drafting, target.drafting);
        return misfit && `cannot draft for this model: ${misfit}.`;
      },
      check: (path) => checkDrafter(path, target),
    };
  },
};

const USES: Record<Companion, string> = {
  projector: 'projector to see images with',
  drafter: 'drafter to speed up its replies',
};

/** The model is in the library by now, so whatever keeps its companions away is only a note. */
export async function withoutFailing(
  model: Model,
  companions: Companion[],
  task: Task,
  work: () => Promise<void>,
): Promise<void> {
  try {
    await work();
  } catch (error) {
    task.signal.throwIfAborted();
    const lack = companions.map((companion) => `no ${USES[companion]}`).join(', and ');
    const buttons = companions.map((companion) => `Find a ${companion}`).join(' or ');
    task.note(
      `${model.name} is ready, but has ${lack}. ${messageOf(error)} To try again, use ${buttons} in its details, or \`gesso pull ${model.name}\`.`,
    );
  }
}

/** Fetches what a model lacks from the repository that it came from as `variant`. The progress goes on from `bytesBefore`. */
export async function addCompanions(
  errand: Errand,
  model: Model,
  variant: Variant,
  bytesBefore = 0,
): Promise<void> {
  const wanted = lackedBy(model).filter((companion) => variant.companions[companion].length > 0);
  const folder = model.path.slice(0, -normalize(variant.path).length);
  for (const [index, companion] of wanted.entries()) {
    await withoutFailing(model, [companion], errand.task, async () => {
      const judge = await JUDGES[companion](model);
      const request = { ...errand, model, companion, judge, folder };
      const gguf = await firstThatFits(request, variant.companions[companion]);
      if (!gguf || !hasMemoryFor(request, gguf)) return;
      await fetchCompanion(request, gguf, {
        bytesBefore,
        bytesAfter: companionBytes(variant, wanted.slice(index + 1)),
      });
      bytesBefore += gguf.bytes;
    });
  }
}

interface Request extends Errand {
  model: Model;
  companion: Companion;
  judge: Judge;
  /** Where the repository's files are kept. */
  folder: string;
}

/** A header is a few megabytes and a companion may be gigabytes, so each is judged before it is downloaded. */
async function firstThatFits(
  { hub, task, companion, judge, folder }: Request,
  offered: HubGguf[],
): Promise<HubGguf | undefined> {
  const refusals: string[] = [];
  for (const gguf of offered) {
    const remote = await readRemoteHeaders(hub, gguf);
    if (typeof remote === 'string') {
      refusals.push(remote);
      continue;
    }
    const objection = judge.objectionTo(remote, join(folder, gguf.path));
    if (objection === null) return gguf;
    refusals.push(`${posix.basename(gguf.path)} ${objection}`);
  }
  task.note(`No ${companion} was downloaded. ${refusals[0] ?? ''}`);
  return undefined;
}

/** A model that is too large anyway is meant for a GPU or for another computer. */
function hasMemoryFor({ machine, task, model, companion }: Request, { path, bytes }: HubGguf): boolean {
  const { fitting: projector } = projectorsBeside(model.path);
  const taken = model.bytes + (projector === undefined ? 0 : sized(projector).bytes);
  if (!fits(machine, model.bytes) || fits(machine, taken + bytes)) return true;
  task.note(
    `The ${companion} ${path} (${formatBytes(bytes)}) is left out: this computer has too little memory for it beside the model.`,
  );
  return false;
}

async function fetchCompanion(
  { hub, records, machine, task, model, companion, judge, folder }: Request,
  { path: key, files }: HubGguf,
  progress: { bytesBefore: number; bytesAfter: number },
): Promise<void> {
  const destination = join(folder, key);
  await withStaging({ modelsFolder: records.folder, repo: hub.repo, key, files, task }, async (staging) => {
    // Whoever held the lock before us may have fetched it for another quantisation.
    if (lackedBy(model).includes(companion)) {
      records.companions.checkPlace(destination);
      const checkRoom = (bytes: number): Promise<void> =>
        checkDisk(machine, records.folder, `Its ${companion}`, bytes);
      await checkRoom(staging.missingBytes);
      await downloadFiles(hub, files, staging.folder, task, { checkDisk: checkRoom, ...progress });
      await judge.check(join(staging.folder, key)).catch(async (error: unknown) => {
        await staging.discard();
        throw new Error(`${key} from ${hub.repo} is damaged.`, { cause: error });
      });
      await records.companions.place(join(staging.folder, key), destination);
      records.removal.dropIfUnused(destination);
    }
    await staging.discard();
  });
}
