import { statSync } from 'node:fs';

/** What the file system says of each part of a model's file. Null for a part that cannot be found. */
export type FileVersion = ({ inode: number; size: number; mtimeMs: number; ctimeMs: number } | null)[];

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
