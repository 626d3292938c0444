import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';

// @huggingface/gguf and node-llama-cpp both accept a cut header, and decode every token of the vocabulary,
// which blocks for seconds on a large one. This reader steps over arrays and knows where the file ends.

export interface TensorInfo {
  name: string;
  type: number;
  elements: number;
  /** Innermost first, so a matrix has its columns and then its rows. */
  shape: number[];
  /** From the start of the tensor data. */
  offset: number;
}

export interface GgufHeader {
  /** Strings, integers and 32-bit floats only. */
  metadata: Map<string, string | number>;
  /** Of each array, only its length is kept. */
  arrayLengths: Map<string, number>;
  /** The one array whose values are kept: the layers of its target that a drafter reads. */
  targetLayers: number[];
  tensors: TensorInfo[];
  dataOffset: number;
}

/** Its message continues a sentence that begins with the file's name. */
export class HeaderError extends Error {}
/** The file is the start of a GGUF, and the rest is missing. */
export class CutShortError extends HeaderError {}

const FIRST_READ_BYTES = 1 << 22;
const LEADING_BYTES = 1 << 16;
const MAX_HEADER_BYTES = 1 << 28;
const DEFAULT_ALIGNMENT = 32;
const MAX_DIMENSIONS = 4;
/** Of tensors, and of keys. The largest models have a few thousand tensors. */
const MAX_ENTRIES = 1 << 16;

const INT32 = 5;
const FLOAT32 = 6;
const STRING = 8;
const ARRAY = 9;
/** The width of each value type, by its number; strings and arrays have none. */
const WIDTHS = [1, 1, 2, 2, 4, 4, 4, 1, undefined, undefined, 8, 8, 8];
const INTEGERS = new Set([0, 1, 2, 3, 4, 10, 11]);

class BeyondBuffer extends Error {
  readonly needed: number;

  constructor(needed: number) {
    super();
    this.needed = needed;
  }
}

class Cursor {
  position = 0;
  readonly #bytes: Buffer;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  /** Steps over `length` bytes, and returns where they start. */
  skip(length: number): number {
    const start = this.position;
    this.position += length;
    if (this.position > this.#bytes.length) throw new BeyondBuffer(this.position);
    return start;
  }

  unsigned(width: number): number {
    const start = this.skip(width);
    if (width < 8) return this.#bytes.readUIntLE(start, width);
    return this.#bytes.readUInt32LE(start) + this.#bytes.readUInt32LE(start + 4) * 2 ** 32;
  }

  int32(): number {
    return this.#bytes.readInt32LE(this.skip(4));
  }

  float32(): number {
    return this.#bytes.readFloatLE(this.skip(4));
  }

  /** A vocabulary has up to a million strings, and each launch steps over them before any code is warm. */
  skipStrings(count: number): void {
    const { buffer, byteOffset, length } = this.#bytes;
    const view = new DataView(buffer, byteOffset, length);
    let end = this.position;
    for (; count > 0 && end + 8 <= length; count--)
      end += 8 + view.getUint32(end, true) + view.getUint32(end + 4, true) * 2 ** 32;
    this.skip(end - this.position);
    if (count > 0) this.skip(8);
  }

  string(): string {
    const start = this.skip(this.unsigned(8));
    return this.#bytes.toString('utf8', start, this.position);
  }
}

function damaged(detail: string): HeaderError {
  return new HeaderError(`has a damaged header (${detail}). Download it again.`);
}

function widthOf(type: number): number {
  const width = WIDTHS[type];
  if (width === undefined) throw damaged(`a value of type ${type}`);
  return width;
}

/** Returns its length. */
function skipArray(cursor: Cursor): number {
  const type = cursor.unsigned(4);
  const length = cursor.unsigned(8);
  if (type !== STRING) cursor.skip(length * widthOf(type));
  else if (length * 8 > MAX_HEADER_BYTES) throw damaged('a length that no model has');
  else cursor.skipStrings(length);
  return length;
}

function readLayers(cursor: Cursor): number[] {
  const type = cursor.unsigned(4);
  const length = cursor.unsigned(8);
  if (WIDTHS[type] !== 4 || length > MAX_ENTRIES) throw damaged('a list of layers that no model has');
  return Array.from({ length }, () => cursor.int32());
}

function readMetadata(
  cursor: Cursor,
  count: number,
  metadata: GgufHeader['metadata'] = new Map(),
): Omit<GgufHeader, 'tensors' | 'dataOffset'> {
  const arrayLengths = new Map<string, number>();
  let targetLayers: number[] = [];
  for (let index = 0; index < count; index++) {
    const key = cursor.string();
    if (key === '') throw damaged('a value without a name');
    const type = cursor.unsigned(4);
    if (type === STRING) metadata.set(key, cursor.string());
    else if (type === ARRAY && key.endsWith('.target_layers')) targetLayers = readLayers(cursor);
    else if (type === ARRAY) arrayLengths.set(key, skipArray(cursor));
    else if (type === INT32) metadata.set(key, cursor.int32());
    else if (type === FLOAT32) metadata.set(key, cursor.float32());
    else if (INTEGERS.has(type)) metadata.set(key, cursor.unsigned(widthOf(type)));
    else cursor.skip(widthOf(type));
  }
  return { metadata, arrayLengths, targetLayers };
}

function readTensorInfo(cursor: Cursor): TensorInfo {
  const name = cursor.string();
  if (name === '') throw damaged('a tensor without a name');
  const dimensions = cursor.unsigned(4);
  if (dimensions > MAX_DIMENSIONS) throw damaged(`a tensor of ${dimensions} dimensions`);
  const shape = Array.from({ length: dimensions }, () => cursor.unsigned(8));
  const elements = shape.reduce((product, length) => product * length, 1);
  return { name, shape, elements, type: cursor.unsigned(4), offset: cursor.unsigned(8) };
}

function checkVersion(version: number): void {
  if (version === 2 || version === 3) return;
  const kind = version > 0 && version % 0x10000 === 0 ? 'a big-endian GGUF' : `GGUF version ${version}`;
  throw new HeaderError(`is ${kind}, which Gesso cannot read. Look for another copy of the model.`);
}

function readCounts(cursor: Cursor): { tensorCount: number; keyCount: number } {
  cursor.skip('GGUF'.length);
  checkVersion(cursor.unsigned(4));
  const tensorCount = cursor.unsigned(8);
  const keyCount = cursor.unsigned(8);
  if (Math.max(tensorCount, keyCount) > MAX_ENTRIES) throw damaged('more entries than any model has');
  return { tensorCount, keyCount };
}

function parseHeader(bytes: Buffer): GgufHeader {
  const cursor = new Cursor(bytes);
  const { tensorCount, keyCount } = readCounts(cursor);
  const values = readMetadata(cursor, keyCount);
  const tensors: TensorInfo[] = [];
  while (tensors.length < tensorCount) tensors.push(readTensorInfo(cursor));

  const alignment = values.metadata.get('general.alignment') ?? DEFAULT_ALIGNMENT;
  if (typeof alignment !== 'number' || !Number.isInteger(Math.log2(alignment))) {
    throw damaged('its alignment is not a power of two');
  }
  return { ...values, tensors, dataOffset: Math.ceil(cursor.position / alignment) * alignment };
}

/** The header, or null if it needs a longer prefix of the file. */
export function headerIn(prefix: Buffer, fileBytes: number): GgufHeader | null {
  try {
    return parseHeader(prefix);
  } catch (error) {
    if (!(error instanceof BeyondBuffer)) throw error;
    if (error.needed > MAX_HEADER_BYTES) throw damaged('a length that no model has');
    if (error.needed > fileBytes) {
      throw new CutShortError('is cut short: it ends inside its header. Download it again.');
    }
    return null;
  }
}

/** Reads the header of a file that begins with the GGUF magic, a longer prefix each time until it holds it all. */
export async function readHeader(file: FileHandle, fileBytes: number): Promise<GgufHeader> {
  for (let length = FIRST_READ_BYTES; length <= MAX_HEADER_BYTES; length *= 4) {
    const buffer = Buffer.allocUnsafe(Math.min(length, fileBytes));
    const { bytesRead } = await file.read({ buffer, position: 0 });
    const header = headerIn(buffer.subarray(0, bytesRead), fileBytes);
    if (header) return header;
  }
  throw damaged('a length that no model has');
}

/** The same, for a caller that cannot wait. */
export function readHeaderSync(path: string): GgufHeader {
  const file = openSync(path, 'r');
  try {
    const fileBytes = fstatSync(file).size;
    for (let length = FIRST_READ_BYTES; length <= MAX_HEADER_BYTES; length *= 4) {
      const buffer = Buffer.allocUnsafe(Math.min(length, fileBytes));
      const header = headerIn(buffer.subarray(0, readSync(file, buffer, { position: 0 })), fileBytes);
      if (header) return header;
    }
    throw damaged('a length that no model has');
  } finally {
    closeSync(file);
  }
}

/** The values at the very start of a file. Converters write a model's name and shape there, before its vocabulary. */
export function readLeadingMetadata(path: string): GgufHeader['metadata'] {
  const metadata: GgufHeader['metadata'] = new Map();
  const buffer = Buffer.allocUnsafe(LEADING_BYTES);
  const file = openSync(path, 'r');
  try {
    const cursor = new Cursor(buffer.subarray(0, readSync(file, buffer, { position: 0 })));
    readMetadata(cursor, readCounts(cursor).keyCount, metadata);
  } catch (error) {
    if (!(error instanceof BeyondBuffer)) throw error;
  } finally {
    closeSync(file);
  }
  return metadata;
}
