import { existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Model } from '../../contract/models.ts';
import { isCutShort } from '../gguf/extents.ts';
import { partsOf } from '../gguf/split.ts';

// The models folder, or a folder in it, may be a link to one that another app fills with files of the same names.

/** Covers the check between a download's last write and its record, and a disk that keeps coarse times. */
const SAME_MOMENT_MS = 60_000;

interface Download {
  path: string;
  bytes: number;
  addedAt: number;
}

/** The files of a model that are Gesso's to replace and delete. A drafter or a projector has a receipt. */
export function ownedFiles({ path, managed }: Pick<Model, 'path' | 'managed'>): string[] {
  return managed ? partsOf(path) : [];
}

/** Null if there is no such file, or it cannot be reached. */
export function realPathOf(path: string): string | null {
  return existsSync(path) ? realpathSync(path) : null;
}

/** A file's size and time, in the whole seconds that a copy of the data folder keeps. Null if there is no such file. */
export function stampOf(path: string): string | null {
  const status = realPathOf(path) === null ? undefined : statSync(path);
  return status ? `${status.size}@${Math.floor(status.mtimeMs / 1000)}` : null;
}

/** The real path of the folder that only Gesso fills. If the models folder is a link, nothing has this path. */
export function privateFolder(modelsFolder: string): string {
  const home = dirname(modelsFolder);
  return join(existsSync(home) ? realpathSync.native(home) : home, basename(modelsFolder));
}

/**
 * Whether whatever lies at a download's path is Gesso's to replace and delete. Behind a link it must be unchanged,
 * or be what is left of the download, which is of no use to another app.
 */
export function isOwnDownload({ path, bytes, addedAt }: Download, modelsFolder: string): boolean {
  try {
    if (!isBehindLink(path, modelsFolder)) return true;
    const parts = partsOf(path).map((part) => ({ part, status: statSync(part, { throwIfNoEntry: false }) }));
    const size = parts.reduce((sum, { status }) => sum + (status?.size ?? 0), 0);
    const whole = parts.flatMap(({ part, status }) =>
      !status || (size < bytes && isCutShort(part, status.size)) ? [] : status,
    );
    if (whole.length === 0) return true;
    const writtenAt = Math.max(...whole.map(({ mtimeMs }) => mtimeMs));
    return (size === bytes || whole.length < parts.length) && Math.abs(writtenAt - addedAt) < SAME_MOMENT_MS;
  } catch {
    return false;
  }
}

function isBehindLink(path: string, modelsFolder: string): boolean {
  for (let folder = dirname(path); folder.startsWith(modelsFolder); folder = dirname(folder)) {
    if (lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink()) return true;
  }
  return false;
}
