import { closeSync, fsyncSync, openSync, writeFileSync } from 'node:fs';
import {
  GGMLQuantizationType,
  type GGUFTypedMetadata,
  GGUFValueType,
  serializeGgufMetadata,
} from '@huggingface/gguf';
import { encodedBytes, type TargetType } from './encodings.ts';

/** llama.cpp refuses a value of the wrong type, so each one states its own. */
export interface Value {
  type: GGUFValueType;
  subType?: GGUFValueType;
  value: string | number | boolean | string[] | number[];
}

/** An undefined value is left out. */
export type Metadata = Record<string, Value | undefined>;

export interface Tensor {
  name: string;
  /** Outermost first, as in safetensors. */
  shape: readonly number[];
  type: TargetType;
  /** Each piece is written before the next is asked for. */
  pieces: Iterable<Uint8Array>;
}

type Maker<T> = (value: T | null | undefined) => Value | undefined;

function maker<T extends Value['value']>(type: GGUFValueType, subType?: GGUFValueType): Maker<T> {
  return (value) => (value === null || value === undefined ? undefined : { type, subType, value });
}

export const typed = {
  string: maker<string>(GGUFValueType.STRING),
  boolean: maker<boolean>(GGUFValueType.BOOL),
  uint32: maker<number>(GGUFValueType.UINT32),
  int32: maker<number>(GGUFValueType.INT32),
  float32: maker<number>(GGUFValueType.FLOAT32),
  strings: maker<string[]>(GGUFValueType.ARRAY, GGUFValueType.STRING),
  int32s: maker<number[]>(GGUFValueType.ARRAY, GGUFValueType.INT32),
  float32s: maker<number[]>(GGUFValueType.ARRAY, GGUFValueType.FLOAT32),
};

const ALIGNMENT = 32;

/** Writes a GGUF file front to back, and returns once it is on the disk. */
export function writeGguf(path: string, metadata: Metadata, tensors: Tensor[]): void {
  const header = Buffer.concat([serializeMetadata(metadata, tensors.length), ...describeTensors(tensors)]);
  const descriptor = openSync(path, 'w');
  try {
    writeAligned(descriptor, [header]);
    for (const tensor of tensors) writeAligned(descriptor, tensor.pieces);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function serializeMetadata(metadata: Metadata, tensorCount: number): Uint8Array {
  const entries = Object.entries(metadata).filter(([, value]) => value !== undefined);
  const all = {
    version: { type: GGUFValueType.UINT32, value: 3 },
    tensor_count: { type: GGUFValueType.UINT64, value: BigInt(tensorCount) },
    kv_count: { type: GGUFValueType.UINT64, value: BigInt(entries.length) },
    ...Object.fromEntries(entries),
  };
  // The tensors' descriptions follow with no padding.
  return serializeGgufMetadata(all as GGUFTypedMetadata, { alignment: 1 });
}

function describeTensors(tensors: Tensor[]): Buffer[] {
  let offset = 0;
  return tensors.map(({ name, shape, type }) => {
    const nameBytes = Buffer.byteLength(name);
    const description = Buffer.alloc(8 + nameBytes + 4 + 8 * shape.length + 4 + 8);
    let at = description.writeBigUInt64LE(BigInt(nameBytes));
    at += description.write(name, at);
    at = description.writeUInt32LE(shape.length, at);
    for (const length of shape.toReversed()) at = description.writeBigUInt64LE(BigInt(length), at);
    at = description.writeUInt32LE(GGMLQuantizationType[type], at);
    description.writeBigUInt64LE(BigInt(offset), at);
    const bytes = encodedBytes(
      type,
      shape.reduce((product, length) => product * length),
    );
    offset += bytes + paddingAfter(bytes);
    return description;
  });
}

function writeAligned(descriptor: number, pieces: Iterable<Uint8Array>): void {
  let written = 0;
  for (const piece of pieces) {
    writeFileSync(descriptor, piece);
    written += piece.length;
  }
  writeFileSync(descriptor, new Uint8Array(paddingAfter(written)));
}

function paddingAfter(bytes: number): number {
  return (ALIGNMENT - (bytes % ALIGNMENT)) % ALIGNMENT;
}
