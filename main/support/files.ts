import fs from 'stubborn-fs';

// On Windows, antivirus and the search indexer open a file that has just been written, and a rename is refused
// until they have closed it.

/** A scan of several gigabytes takes a while. */
const PATIENCE_MS = 30_000;
/** Nothing else runs on the thread meanwhile, and only small files are renamed this way. */
const BLOCKING_PATIENCE_MS = 2000;

/** As `rename`, but tries again while the system refuses. */
export function renameFile(from: string, to: string): Promise<void> {
  return fs.retry.rename({ timeout: PATIENCE_MS })(from, to);
}

export function renameFileSync(from: string, to: string): void {
  fs.retry.renameSync({ timeout: BLOCKING_PATIENCE_MS })(from, to);
}

/** The modes of what only its owner may read. */
export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;
