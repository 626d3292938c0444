import { globSync, statSync } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from '../../support/errors.ts';
import { digestOf, withLock } from '../lock.ts';
import { Task } from '../progress.ts';
import type { HubFile } from './snapshot.ts';

const DOWNLOADS = '.downloads';
const LOCKS = '.locks';

/** Where files wait until all of them have been verified. Nothing in it is ever listed as a model. */
export interface Staging {
  folder: string;
  /** What has yet to be downloaded. */
  missingBytes: number;
  discard(): Promise<void>;
}

interface Request {
  modelsFolder: string;
  repo: string;
  /** Tells this download from the repository's others. */
  key: string;
  files: HubFile[];
  task: Task;
}

/**
 * Runs `work` as the only user of a download's folder. The folder is named for the files' hashes, so a resumed
 * download can never mix two versions, and a commit that leaves these files alone loses nothing.
 */
export async function withStaging<T>(request: Request, work: (staging: Staging) => Promise<T>): Promise<T> {
  const { modelsFolder, repo, key, files, task } = request;
  const name = digestOf(repo.toLowerCase(), key);
  const root = join(modelsFolder, DOWNLOADS, name);
  const version = digestOf(...files.map(({ path, hash }) => `${path} ${hash.hex}`));
  const folder = join(root, version);

  task.onStaged?.(name);
  return withLock(join(modelsFolder, LOCKS, name), task, async () => {
    await mkdir(folder, { recursive: true });
    for (const other of await readdir(root, { withFileTypes: true })) {
      if (other.name === version || !other.isDirectory()) continue;
      task.note(`${repo} has changed since this download began, so it starts again.`);
      await rm(join(root, other.name), { recursive: true });
    }
    const missingBytes = files.reduce((sum, { path, bytes }) => {
      return sum + bytes - (statSync(join(folder, path), { throwIfNoEntry: false })?.size ?? 0);
    }, 0);
    return work({ folder, missingBytes, discard: () => rm(root, { recursive: true, force: true }) });
  });
}

/** Deletes what a download has fetched, unless another one is at work in that folder. */
export async function discardStaging(modelsFolder: string, name: string): Promise<void> {
  // Cancelled from the start, so that it takes a free lock and waits for no other.
  const task = new Task({ signal: AbortSignal.abort() });
  try {
    await withLock(join(modelsFolder, LOCKS, name), task, () =>
      rm(join(modelsFolder, DOWNLOADS, name), { recursive: true, force: true }),
    );
  } catch (error) {
    if (!hasCode(error, 'ABORT_ERR')) throw error;
  }
}

/** What downloads that were stopped, or still run, take up. */
export function unfinishedDownloads(modelsFolder: string): { folder: string; bytes: number } {
  const folder = join(modelsFolder, DOWNLOADS);
  const bytes = globSync('**', { cwd: folder })
    .map((path) => statSync(join(folder, path), { throwIfNoEntry: false }))
    .reduce((sum, status) => sum + (status?.isFile() ? status.size : 0), 0);
  return { folder, bytes };
}
