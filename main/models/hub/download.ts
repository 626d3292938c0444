import { createHash, type Hash } from 'node:crypto';
import { mkdir, open, type FileHandle } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Task } from '../progress.ts';
import { DiskError } from '../room.ts';
import type { HubClient } from './client.ts';
import { TransientError } from './failures.ts';
import type { HubFile } from './snapshot.ts';

/** Tries in a row that get no further. Their pauses come to half a minute, enough to change networks. */
const MAX_FAILURES = 8;
/** Well within the disk space that is kept spare. */
const DISK_CHECK_BYTES = 16 << 20;
const READ_BYTES = 4 << 20;

export const KEPT = 'What has arrived is kept, and the next try goes on from there.';

interface Download {
  hub: HubClient;
  task: Task;
  file: HubFile;
  partial: PartialFile;
  report: (phase: 'downloading' | 'verifying') => void;
  /** Throws if the rest no longer fits on the disk. */
  checkRoom: () => Promise<void>;
}

export function totalBytes(files: HubFile[]): number {
  return files.reduce((sum, file) => sum + file.bytes, 0);
}

/** One request for the rest of the file. An answer that cannot be this file is left to fail the hash. */
async function requestRest({ hub, task, file, partial, report, checkRoom }: Download): Promise<void> {
  const range = partial.length > 0 && { range: `bytes=${partial.length}-` };
  const response = await hub.get(file.url, { 'accept-encoding': 'identity', ...range });
  if (response.status === 416) return;
  if (response.headers.get('content-type')?.startsWith('text/html')) {
    throw new Error(
      `A web page arrived in place of ${file.path}. If this network has a sign-in page, sign in and try again.`,
    );
  }
  if (range && response.status !== 206) {
    task.note(`The server cannot resume ${file.path}, so it starts again from the beginning.`);
    await partial.clear();
  }
  for await (const chunk of hub.body(response)) {
    await partial.append(chunk);
    if (partial.length > file.bytes) return;
    report('downloading');
    if (partial.length % DISK_CHECK_BYTES < chunk.length) await checkRoom();
  }
  if (partial.length < file.bytes) throw new TransientError(`The download of ${file.path} ended early.`);
}

async function fetchRest(download: Download): Promise<void> {
  const { hub, file, partial, report } = download;
  // Only a new furthest point forgives failures: a server that restarts and breaks at the same place must not.
  let furthest = partial.length;
  for (let failures = 1; partial.length < file.bytes; failures++) {
    report('downloading');
    try {
      await requestRest(download);
      return;
    } catch (error) {
      if (partial.length > furthest) [furthest, failures] = [partial.length, 1];
      await hub.pauseOrThrow(error, failures, MAX_FAILURES);
    }
  }
}

async function fetchVerified(download: Download): Promise<void> {
  const { hub, task, file, partial, report } = download;
  await partial.readExisting(() => {
    task.signal.throwIfAborted();
    report('verifying');
  });
  await fetchRest(download);
  if (await partial.verify()) return;

  task.note(`${file.path} did not match its checksum, so it is being downloaded afresh.`);
  await partial.clear();
  await fetchRest(download);
  if (await partial.verify()) return;

  await partial.clear();
  throw new Error(
    `${file.path} from ${hub.repo} arrived twice with the wrong ${file.hash.kind === 'sha256' ? 'SHA-256' : 'checksum'}, and was discarded. The hub, or a proxy on the way, serves a damaged copy; try again later.`,
  );
}

/** A plain error, so that the starter is not given up for a smaller one with half of it on the disk. */
function explainInterruption(error: unknown): unknown {
  const willPass = error instanceof TransientError || error instanceof DiskError;
  return willPass ? new Error(`${error.message} ${KEPT}`) : error;
}

interface DownloadOptions {
  /** Asked now and then, since other programs fill the disk too. It throws if `missingBytes` will not fit. */
  checkDisk?: (missingBytes: number) => Promise<void>;
  /** What the same task downloads before and after these files, so that its progress is one bar. */
  bytesBefore?: number;
  bytesAfter?: number;
}

/**
 * Brings `files` into `folder`, going on from whatever is there. When it returns, each one matches its hash.
 * The caller must hold a lock on the folder.
 */
export async function downloadFiles(
  hub: HubClient,
  files: HubFile[],
  folder: string,
  task: Task,
  { checkDisk, bytesBefore = 0, bytesAfter = 0 }: DownloadOptions = {},
): Promise<void> {
  const total = totalBytes(files);
  let finished = 0;
  for (const file of files) {
    const partial = await PartialFile.open(join(folder, file.path), file);
    const report: Download['report'] = (phase) => {
      const completed = Math.min(finished + partial.length, total);
      task.advance(phase, bytesBefore + completed, bytesBefore + total + bytesAfter);
    };
    const checkRoom = async (): Promise<void> => checkDisk?.(total - finished - partial.length);
    try {
      await fetchVerified({ hub, task, file, partial, report, checkRoom });
    } catch (error) {
      throw explainInterruption(error);
    } finally {
      await partial.close();
    }
    finished += file.bytes;
  }
}

function startHash({ hash, bytes }: HubFile): Hash {
  return hash.kind === 'sha256' ? createHash('sha256') : createHash('sha1').update(`blob ${bytes}\0`);
}

/** A file that is being downloaded. The running hash always covers exactly its first `length` bytes. */
class PartialFile {
  length = 0;
  readonly #handle: FileHandle;
  readonly #expected: HubFile;
  #hash: Hash;

  private constructor(handle: FileHandle, expected: HubFile) {
    this.#handle = handle;
    this.#expected = expected;
    this.#hash = startHash(expected);
  }

  static async open(path: string, expected: HubFile): Promise<PartialFile> {
    await mkdir(dirname(path), { recursive: true });
    // Not append mode, in which Windows refuses to truncate.
    await (await open(path, 'a')).close();
    return new PartialFile(await open(path, 'r+'), expected);
  }

  /** Takes in what an earlier run left, a block at a time. */
  async readExisting(onBlock: () => void): Promise<void> {
    const buffer = Buffer.allocUnsafe(READ_BYTES);
    for (;;) {
      const { bytesRead } = await this.#handle.read({ buffer, position: this.length });
      if (bytesRead === 0) return;
      this.#accept(buffer.subarray(0, bytesRead));
      onBlock();
    }
  }

  async append(chunk: Uint8Array): Promise<void> {
    for (let rest = chunk; rest.length > 0;) {
      const { bytesWritten } = await this.#handle.write(rest, 0, rest.length, this.length);
      this.#accept(rest.subarray(0, bytesWritten));
      rest = rest.subarray(bytesWritten);
    }
  }

  async clear(): Promise<void> {
    await this.#handle.truncate(0);
    this.#hash = startHash(this.#expected);
    this.length = 0;
  }

  /** Whether this is the whole, right file. If so it is flushed, so that a power cut cannot undo the verdict. */
  async verify(): Promise<boolean> {
    if (this.#hash.copy().digest('hex') !== this.#expected.hash.hex) return false;
    await this.#handle.sync();
    return true;
  }

  async close(): Promise<void> {
    await this.#handle.close();
  }

  #accept(bytes: Uint8Array): void {
    this.#hash.update(bytes);
    this.length += bytes.length;
  }
}
