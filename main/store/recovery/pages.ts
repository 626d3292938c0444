import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { hasCode } from '../../support/errors.ts';
import { sizeOf } from '../sqlite/files.ts';

// The pages of a database, read without SQLite, which gives up at the first damage. Its own recovery extension is not
// part of the library that we use. The layout is that of https://sqlite.org/fileformat2.html.

/** SQLite's default, which every Gesso has used. The header's word for it may be what was damaged. */
export const PAGE_SIZE = 4096;

const LOG_HEADER = 32;
const FRAME_HEADER = 24;
const FRAME_SIZE = FRAME_HEADER + PAGE_SIZE;

/** The database as of its last commit: the file, with the pages of the write-ahead log laid over it. */
export class Pages {
  readonly count: number;
  /** Whether a part of the log is unreadable, so that some pages are older than the rest. */
  readonly hasStalePages: boolean;
  readonly #file: BlockFile;
  readonly #log: BlockFile;
  readonly #logged: Map<number, number>;

  /** No connection of this process may have the file open: on POSIX, closing it here would drop their locks. */
  constructor(path: string) {
    this.#file = new BlockFile(path);
    this.#log = new BlockFile(`${path}-wal`);
    const { offsets, isBroken } = indexLog(this.#log);
    this.#logged = offsets;
    this.hasStalePages = isBroken;
    this.count = offsets.keys().reduce((a, b) => Math.max(a, b), Math.ceil(this.#file.size / PAGE_SIZE));
  }

  /** Pages count from 1. What cannot be read comes as zeros. */
  read(page: number): Buffer {
    const offset = this.#logged.get(page);
    if (offset !== undefined) return this.#log.read(offset, PAGE_SIZE);
    return page < 1 ? Buffer.alloc(PAGE_SIZE) : this.#file.read((page - 1) * PAGE_SIZE, PAGE_SIZE);
  }

  close(): void {
    this.#file.close();
    this.#log.close();
  }
}

/** Whether there are commits beyond a damaged part of the log. SQLite would drop them without a word. */
export function isLogBroken(path: string): boolean {
  const log = new BlockFile(`${path}-wal`);
  try {
    return indexLog(log).isBroken;
  } finally {
    log.close();
  }
}

/** Finds each page's last committed frame, and steps over the frames that fail their checksum. */
function indexLog(log: BlockFile): { offsets: Map<number, number>; isBroken: boolean } {
  const offsets = new Map<number, number>();
  const uncommitted = new Map<number, number>();
  const header = log.read(0, LOG_HEADER);
  let previous = header.subarray(24);
  let hasGap =
    !checksum(Buffer.alloc(8), header.subarray(0, 24)).equals(previous) || header.readUInt32BE(0) === 0;
  // The salt tells this log's frames from those that an earlier one left further on in the file.
  let salt = hasGap ? undefined : header.subarray(16, 24);
  let isBroken = false;
  for (let offset = LOG_HEADER; offset + FRAME_SIZE <= log.size; offset += FRAME_SIZE) {
    const frame = log.read(offset, FRAME_SIZE);
    const [page, stated] = [frame.readUInt32BE(0), frame.subarray(16, FRAME_HEADER)];
    const sum = checksum(checksum(previous, frame.subarray(0, 8)), frame.subarray(FRAME_HEADER));
    previous = stated;
    if (
      page === 0 ||
      !sum.equals(stated) ||
      !(salt ??= frame.subarray(8, 16)).equals(frame.subarray(8, 16))
    ) {
      hasGap = true;
      continue;
    }
    uncommitted.set(page, offset + FRAME_HEADER);
    if (frame.readUInt32BE(4) === 0) continue;
    for (const [committed, start] of uncommitted) offsets.set(committed, start);
    uncommitted.clear();
    isBroken = hasGap;
  }
  return { offsets, isBroken };
}

/** The log's running checksum, as a little-endian processor computes it. */
function checksum(seed: Buffer, bytes: Buffer): Buffer {
  let [first, second] = [seed.readUInt32BE(0), seed.readUInt32BE(4)];
  for (let at = 0; at < bytes.length; at += 8) {
    first = (first + bytes.readUInt32LE(at) + second) >>> 0;
    second = (second + bytes.readUInt32LE(at + 4) + first) >>> 0;
  }
  const sum = Buffer.alloc(8);
  sum.writeUInt32BE(second, sum.writeUInt32BE(first));
  return sum;
}

/** A file that may be missing, short or on bad sectors. All of those read as zeros. */
class BlockFile {
  readonly size: number;
  readonly #descriptor: number | undefined;

  constructor(path: string) {
    this.size = sizeOf(path);
    this.#descriptor = existsSync(path) ? openSync(path, 'r') : undefined;
  }

  read(position: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    try {
      if (this.#descriptor !== undefined) readSync(this.#descriptor, bytes, { position });
    } catch (error) {
      if (!hasCode(error, 'EIO')) throw error;
    }
    return bytes;
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
  }
}
