import { statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';

/** What the file system says of each part of a model's file. Null for a part that cannot be found. */
export type FileVersion = ({ inode: number; size: number; mtimeMs: number; ctimeMs: number } | null)[];

/**
 * A loaded model maps its file, so a file that was `overwritten` has changed the weights under it. One that was
 * `replaced`, as by a rename, has left them alone.
 */
export type FileChange = 'overwritten' | 'replaced';

export function versionOf(shards: string[]): FileVersion {
  return shards.map((part) => {
    try {
      const { ino: inode, size, mtimeMs, ctimeMs } = statSync(part);
      return { inode, size, mtimeMs, ctimeMs };
    } catch {
      return null;
    }
  });
}

/** A file that was deleted counts as unchanged: its mapping stays as it was. */
export function changeSince(loaded: FileVersion, shards: string[]): FileChange | null {
  const current = versionOf(shards);
  if (current.includes(null) || isDeepStrictEqual(current, loaded)) return null;
  const isOverwritten = current.some((part, index) => {
    const before = loaded[index];
    return (
      part?.inode === before?.inode && (part?.size !== before?.size || part?.mtimeMs !== before?.mtimeMs)
    );
  });
  return isOverwritten ? 'overwritten' : 'replaced';
}
