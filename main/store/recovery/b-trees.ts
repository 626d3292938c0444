import { PAGE_SIZE, type Pages } from './pages.ts';

// SQLite's b-trees and records. Nothing here trusts a byte: a read that leaves its page throws a RangeError, which
// costs the one cell that it was for.

const [INDEX_INTERIOR, TABLE_INTERIOR, INDEX_LEAF, TABLE_LEAF] = [2, 5, 10, 13];
const FILE_HEADER = 100;
/** 64 GB. A number above it is rubbish, whereas one past the end of the file may be of a page that was cut off. */
const MAX_PAGES = 2 ** 24;
const OVERFLOW_SIZE = PAGE_SIZE - 4;
/** How much of a record stays in its b-tree page. The rest goes to a chain of overflow pages. */
const MIN_LOCAL = Math.floor(((PAGE_SIZE - 12) * 32) / 255) - 23;
const MAX_LOCAL = { table: PAGE_SIZE - 35, index: Math.floor(((PAGE_SIZE - 12) * 64) / 255) - 23 };
/** By serial type: null, six widths of integer, a float, and the constants 0 and 1. */
const NUMBER_SIZES = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0];

/** A text that ends in these was overwritten or cut off there. */
const ZEROS = Buffer.alloc(4);
export const CUT_MARK = '\n\n[The rest was lost when the database was damaged.]';

export type Value = null | number | bigint | string | Buffer;
type Kind = keyof typeof MAX_LOCAL;

/** A row of a table, or an entry of an index. */
export interface Cell {
  rowid: number;
  /** A letter for each value: Null, Integer, Float, Text or Blob. */
  shape: string;
  /** A row is torn if its end is lost. Its text is then kept as far as it goes. */
  read: () => { values: Value[]; isTorn: boolean };
}

/** The pages that hold a tree's cells, in order, and whether the walk found all of them. */
export function walkTree(pages: Pages, root: number, kind: Kind): { found: number[]; isWhole: boolean } {
  const [interior, leaf] = kind === 'table' ? [TABLE_INTERIOR, TABLE_LEAF] : [INDEX_INTERIOR, INDEX_LEAF];
  const found: number[] = [];
  let isWhole = true;
  // A Set visits what is added to it on the way, and nothing twice.
  const reached = new Set([root]);
  for (const page of reached) {
    const { bytes, type, offsets, lastChild } = readNode(pages, page);
    if (type === leaf || (type === interior && kind === 'index')) found.push(page);
    if (type === leaf) continue;
    if (type !== interior) isWhole = false;
    else {
      const children = offsets.map((offset) => orUndefined(() => bytes.readUInt32BE(offset)) ?? 0);
      for (const child of [...children, lastChild]) {
        if (reached.has(child)) isWhole = false;
        reached.add(child);
      }
    }
  }
  return { found, isWhole };
}

/** Every page that holds rows, whether or not a tree still leads to it. Free pages may hold deleted rows, and are left out. */
export function listLeaves(pages: Pages): number[] {
  const all = Array.from({ length: pages.count }, (_, index) => index + 1);
  const free = new Set(all.flatMap((page) => readFreeList(pages, page)));
  return all.filter((page) => !free.has(page) && readNode(pages, page).type === TABLE_LEAF);
}

/**
 * The free pages that a page lists, if it is a trunk of the free list. Trunks are known by their look, since the header
 * that leads to them may be lost: the next trunk, a count, and that many different pages.
 */
function readFreeList(pages: Pages, page: number): number[] {
  const bytes = pages.read(page);
  const length = bytes.readUInt32BE(4);
  if (bytes.readUInt32BE(0) >= MAX_PAGES || length > PAGE_SIZE / 4 - 2) return [];
  const listed = Array.from({ length }, (_, index) => bytes.readUInt32BE(8 + 4 * index));
  return listed.every((other) => other > 1 && other < MAX_PAGES) && new Set(listed).size === length
    ? listed
    : [];
}

/** The cells of a page that `walkTree` or `listLeaves` gave. One that cannot be read is undefined. */
export function readCells(pages: Pages, page: number): (Cell | undefined)[] {
  const { bytes, type, offsets } = readNode(pages, page);
  const kind = type === TABLE_LEAF ? 'table' : 'index';
  const childSize = type === INDEX_INTERIOR ? 4 : 0;
  return offsets.map((offset) =>
    orUndefined(() => readCell(pages, new Cursor(bytes, offset + childSize), kind)),
  );
}

function readNode(
  pages: Pages,
  page: number,
): { bytes: Buffer; type: number; offsets: number[]; lastChild: number } {
  const bytes = pages.read(page);
  const start = page === 1 ? FILE_HEADER : 0;
  const type = bytes.readUInt8(start);
  const first = start + (type < INDEX_LEAF ? 12 : 8);
  const length = Math.min(bytes.readUInt16BE(start + 3), (PAGE_SIZE - first) >> 1);
  const offsets = Array.from({ length }, (_, index) => bytes.readUInt16BE(first + 2 * index));
  return { bytes, type, offsets, lastChild: bytes.readUInt32BE(start + 8) };
}

function readCell(pages: Pages, cursor: Cursor, kind: Kind): Cell | undefined {
  const size = cursor.varint();
  const rowid = kind === 'table' ? cursor.varint() : 0;
  const spilled = MIN_LOCAL + ((size - MIN_LOCAL) % OVERFLOW_SIZE);
  const local = cursor.take(
    size <= MAX_LOCAL[kind] ? size : spilled <= MAX_LOCAL[kind] ? spilled : MIN_LOCAL,
  );
  const overflow = local.length < size ? cursor.take(4).readUInt32BE() : 0;

  const header = new Cursor(local, 0);
  const headerSize = header.varint();
  const types: number[] = [];
  while (header.at < headerSize) types.push(header.varint());
  const statedSize = types.reduce((sum, type) => sum + sizeOfType(type), headerSize);
  if (statedSize !== size || types.length === 0 || !Number.isSafeInteger(rowid)) return undefined;
  return {
    rowid,
    shape: types.map(letterOf).join(''),
    read: () =>
      decode(
        types,
        Buffer.concat([local.subarray(headerSize), ...readOverflow(pages, overflow, size - local.length)]),
      ),
  };
}

/** Ends early at a page that does not link on as it should. */
function* readOverflow(pages: Pages, first: number, size: number): Generator<Buffer> {
  const seen = new Set<number>();
  for (
    let page = first, left = size;
    left > 0 && page <= pages.count && !seen.has(page);
    left -= OVERFLOW_SIZE
  ) {
    seen.add(page);
    const bytes = pages.read(page);
    page = bytes.readUInt32BE(0);
    if (left > OVERFLOW_SIZE ? page === 0 || page >= MAX_PAGES : page !== 0) return;
    yield bytes.subarray(4, 4 + left);
  }
}

function decode(types: number[], body: Buffer): ReturnType<Cell['read']> {
  let at = 0;
  const fields = types.map((type) => ({ type, bytes: body.subarray(at, (at += sizeOfType(type))) }));
  const isTorn =
    body.length < at ||
    fields.some(({ type, bytes }) => letterOf(type) === 'T' && bytes.subarray(-ZEROS.length).equals(ZEROS));
  let mark = CUT_MARK;
  const values = fields.map(({ type, bytes }): Value => {
    if (letterOf(type) !== 'T') return decodeBinary(type, bytes);
    const kept = isTorn ? bytes.subarray(0, bytes.findLastIndex(Boolean) + 1) : bytes;
    if (kept.length === sizeOfType(type)) return kept.toString();
    const text = kept.toString() + mark;
    mark = '';
    return text;
  });
  return { values, isTorn };
}

function decodeBinary(type: number, bytes: Buffer): Value {
  const isCut = bytes.length < sizeOfType(type);
  if (type === 0) return null;
  if (type >= 12) return isCut ? null : bytes;
  if (type >= 8) return type - 8;
  if (isCut) return 0;
  return type === 7
    ? bytes.readDoubleBE()
    : type === 6
      ? bytes.readBigInt64BE()
      : bytes.readIntBE(0, bytes.length);
}

/** NaN for the two serial types that are reserved. */
function sizeOfType(type: number): number {
  return type >= 12 ? Math.floor((type - 12) / 2) : (NUMBER_SIZES[type] ?? NaN);
}

function letterOf(type: number): string {
  if (type >= 12) return type % 2 === 0 ? 'B' : 'T';
  return type === 0 ? 'N' : type === 7 ? 'F' : 'I';
}

function orUndefined<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

class Cursor {
  readonly #bytes: Buffer;
  at: number;

  constructor(bytes: Buffer, at: number) {
    this.#bytes = bytes;
    this.at = at;
  }

  varint(): number {
    let value = 0;
    for (let length = 1; length < 9; length++) {
      const byte = this.#bytes.readUInt8(this.at++);
      value = value * 128 + (byte & 0x7f);
      if (byte < 0x80) return value;
    }
    return value * 256 + this.#bytes.readUInt8(this.at++);
  }

  take(length: number): Buffer {
    if (this.at + length > this.#bytes.length) throw new RangeError('The cell runs past its page.');
    return this.#bytes.subarray(this.at, (this.at += length));
  }
}
