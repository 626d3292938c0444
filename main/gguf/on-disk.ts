import { readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { checkExtents } from './extents.ts';
import { HeaderError, readHeaderSync, type GgufHeader } from './header.ts';
import { homesOf, isDrafterFolder, type Sized } from './names.ts';
import { partsOf } from './split.ts';

// What the disk says of a model's files. Every request asks, so an answer is kept until its files change.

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

/** The coarsest clock of a file system is FAT's. A second change within one tick leaves the time as it was. */
const TICK_MS = 2000;

/** Remembers what `read` makes of a path for as long as the files that `partsOf` gives stay the same. */
export function untilChanged<T>(
  read: (path: string) => T,
  partsOf = (path: string): string[] => [path],
): (path: string) => T {
  const known = new Map<string, { stamp: string; value: T }>();
  return (path) => {
    const version = versionOf(partsOf(path));
    const stamp = JSON.stringify(version);
    const last = known.get(path);
    if (last?.stamp === stamp) return last.value;
    const isSettled = version.every((part) => !part || Math.abs(Date.now() - part.mtimeMs) > TICK_MS);
    const value = read(path);
    if (isSettled) known.set(path, { stamp, value });
    return value;
  };
}

/** The names of a folder's GGUFs and folders of drafters, in order. A hidden file is a Mac's note about another. */
const namesIn = untilChanged((folder): readonly string[] => {
  try {
    return readdirSync(folder)
      .filter((name) => /^[^.].*\.gguf$/i.test(name) || isDrafterFolder(name))
      .sort();
  } catch {
    // Whoever opens the weights says what is wrong with their folder.
    return [];
  }
});

/** The first parts of the GGUFs where a model's drafters and projectors may lie. */
export function ggufsNear(path: string): string[] {
  const inside = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));
  return homesOf(path)
    .flatMap(inside)
    .flatMap((entry) => (isDrafterFolder(basename(entry)) ? inside(entry) : entry))
    .filter((file) => !isDrafterFolder(basename(file)) && partsOf(file)[0] === file);
}

/** Of all its parts together. */
export function sized(path: string): Sized {
  return { path, bytes: versionOf(partsOf(path)).reduce((sum, part) => sum + (part?.size ?? 0), 0) };
}

/** Makes a reader of what a whole file's headers say. For any other file it gives the rest of a sentence that says why not. */
export function headerReader<Traits extends object>(
  traitsOf: (parts: GgufHeader[]) => Traits,
): (path: string) => Traits | string {
  return untilChanged((path) => {
    try {
      return traitsOf(
        partsOf(path).map((part) => {
          const status = statSync(part);
          if (!status.isFile()) throw new HeaderError('is not an ordinary file.');
          const header = readHeaderSync(part);
          checkExtents(header, status.size);
          return header;
        }),
      );
    } catch (error) {
      return error instanceof HeaderError ? error.message : 'cannot be read, or lacks one of its parts.';
    }
  }, partsOf);
}
