import { lstatSync } from 'node:fs';
import { mkdir, utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf } from '../../support/errors.ts';
import { renameFile } from '../../support/files.ts';
import type { Task } from '../progress.ts';
import type { HubReference } from '../reference.ts';
import type { ModelRecords } from '../records.ts';
import { partsOf } from '../../gguf/split.ts';
import { KEPT } from './download.ts';

interface Request {
  records: ModelRecords;
  task: Task;
  reference: HubReference;
}

/**
 * Moves a model, with all its parts, from `staging` to its repository's folder, and returns its new path.
 * It never takes the place of a file that is not Gesso's.
 */
export async function place(path: string, staging: string, request: Request): Promise<string> {
  const folder = freeFolder(partsOf(path), request);
  await mkdir(dirname(join(folder, path)), { recursive: true });
  const moved: string[] = [];
  try {
    for (const part of partsOf(path)) {
      // A download is known as Gesso's by its time. Where a disk will not set that, the last write's mostly serves.
      await utimes(join(staging, part), new Date(), new Date()).catch(() => undefined);
      // Always by rename: an engine may have the old file mapped, and would crash if it were rewritten.
      await renameFile(join(staging, part), join(folder, part));
      moved.push(part);
    }
  } catch (error) {
    // Left where they are, these parts would be taken for somebody else's, and be downloaded again.
    for (const part of moved) await renameFile(join(folder, part), join(staging, part));
    throw new Error(
      `${path} could not be moved into ${folder} (${messageOf(error)}). Antivirus or another program may have it open. ${KEPT}`,
      { cause: error },
    );
  }
  return join(folder, path);
}

function freeFolder(parts: string[], { records, task, reference: { repo, revision } }: Request): string {
  const own = records.ownFiles();
  const obstacleIn = (folder: string): string | undefined =>
    parts
      .map((part) => join(folder, part))
      .find((path) => !own.has(path) && lstatSync(path, { throwIfNoEntry: false }));

  const usual = join(records.folder, revision === null ? repo : `${repo}@${encodeURIComponent(revision)}`);
  let folder = usual;
  // No repository has a plus in its name.
  for (let number = 2; obstacleIn(folder); number++) folder = `${usual}+${number}`;
  const obstacle = obstacleIn(usual);
  if (obstacle) task.note(`${obstacle} is not Gesso’s to replace, so this download is kept in ${folder}.`);
  return folder;
}
