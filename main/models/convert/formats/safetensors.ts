import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { basename } from 'node:path';
import { z } from 'zod';
import { formatBytes } from '../../../../contract/format.ts';
import { refuseDeepJson, refuseLfsPointer, validate } from './files.ts';

export const BYTES_PER_VALUE = { BF16: 2, F16: 2, F32: 4 } as const;
export type SourceType = keyof typeof BYTES_PER_VALUE;

/** A tensor whose bytes are known to lie within its file. */
export interface StoredTensor {
  path: string;
  type: SourceType;
  shape: number[];
  offset: number;
  byteLength: number;
}

const LENGTH_BYTES = 8;
/** Room for 100,000 tensors in one file. */
const MAX_HEADER_BYTES = 16_000_000;

const count = z.int().nonnegative();
const entry = z.object({ dtype: z.string(), shape: z.array(count), data_offsets: z.tuple([count, count]) });
const header = z.preprocess(
  (json) =>
    json instanceof Object && !Array.isArray(json)
      ? new Map(Object.entries(json).filter(([key]) => key !== '__metadata__'))
      : json,
  z.map(z.string(), entry),
);

/** The tensors in a safetensors file, by name. Nothing that the header claims is taken on trust. */
export function readSafetensors(path: string): Map<string, StoredTensor> {
  const file = basename(path);
  const { json, dataStart, size } = readHeader(path);
  const entries = [...validate(file, header, json)].sort(
    ([, { data_offsets: a }], [, { data_offsets: b }]) => a[0] - b[0] || a[1] - b[1],
  );
  const tensors = new Map<string, StoredTensor>();
  let offset = dataStart;
  for (const [
    name,
    {
      dtype,
      shape,
      data_offsets: [start, end],
    },
  ] of entries) {
    if (!isSourceType(dtype)) {
      throw new Error(
        `${name} in ${file} is stored as ${dtype}, and only BF16, F16 and F32 can be imported. ` +
          'If the model is already quantised, use the original or a GGUF version.',
      );
    }
    const byteLength = shape.reduce((product: number, length) => product * length, BYTES_PER_VALUE[dtype]);
    if (end - start !== byteLength) throw damaged(file, `the size of ${name} does not match its shape`);
    if (dataStart + start !== offset)
      throw damaged(file, `${name} does not start where the last tensor ends`);
    tensors.set(name, { path, type: dtype, shape, offset, byteLength });
    offset += byteLength;
  }
  if (offset > size) throw damaged(file, `it is cut short, and lacks its last ${formatBytes(offset - size)}`);
  if (offset < size) throw damaged(file, `it has ${formatBytes(size - offset)} after its last tensor`);
  return tensors;
}

/** Yields a tensor's bytes in pieces of `pieceBytes`. Each piece is overwritten by the next. */
export function* readPieces(tensor: StoredTensor, pieceBytes: number): Generator<Uint8Array<ArrayBuffer>> {
  const buffer = new Uint8Array(Math.min(pieceBytes, tensor.byteLength));
  const descriptor = openSync(tensor.path, 'r');
  try {
    for (let done = 0; done < tensor.byteLength; done += buffer.length) {
      const piece = buffer.subarray(0, tensor.byteLength - done);
      if (!fill(descriptor, piece, tensor.offset + done)) {
        throw damaged(basename(tensor.path), 'it became shorter while it was being read');
      }
      yield piece;
    }
  } finally {
    closeSync(descriptor);
  }
}

function readHeader(path: string): { json: unknown; dataStart: number; size: number } {
  const file = basename(path);
  const descriptor = openSync(path, 'r');
  try {
    const prefix = Buffer.alloc(LENGTH_BYTES);
    if (!fill(descriptor, prefix, 0)) throw damaged(file, 'it is empty, or too short to hold a header');
    refuseLfsPointer(file, prefix.toString('latin1'));
    const length = Number(prefix.readBigUInt64LE());
    if (length > MAX_HEADER_BYTES)
      throw damaged(file, 'its header is too large, or it is not a safetensors file');
    const text = Buffer.alloc(length);
    if (!fill(descriptor, text, LENGTH_BYTES)) throw damaged(file, 'it is cut short within its header');
    return {
      json: parseHeader(file, text.toString()),
      dataStart: LENGTH_BYTES + length,
      size: fstatSync(descriptor).size,
    };
  } finally {
    closeSync(descriptor);
  }
}

function parseHeader(file: string, text: string): unknown {
  refuseDeepJson(file, text);
  try {
    return JSON.parse(text);
  } catch {
    throw damaged(file, 'its header is not JSON');
  }
}

/** False if the file ends first. */
function fill(descriptor: number, bytes: Uint8Array, position: number): boolean {
  for (let done = 0; done < bytes.length;) {
    const read = readSync(descriptor, bytes, done, bytes.length - done, position + done);
    if (read === 0) return false;
    done += read;
  }
  return true;
}

function isSourceType(dtype: string): dtype is SourceType {
  return Object.hasOwn(BYTES_PER_VALUE, dtype);
}

function damaged(file: string, reason: string): Error {
  return new Error(`${file} is damaged: ${reason}. Download it again.`);
}
