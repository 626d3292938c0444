import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import {
  GGMLQuantizationType,
  gguf,
  type GGUFTypedMetadata,
  GGUFValueType,
  serializeGgufMetadata,
} from '@huggingface/gguf';
import type { Metadata } from '../../../../main/models/convert/formats/gguf-writer.ts';

/** The values and bytes in one block of each type. The importer's writer knows only the types that it makes. */
export const BLOCKS = {
  F32: { values: 1, bytes: 4 },
  F16: { values: 1, bytes: 2 },
  I32: { values: 1, bytes: 4 },
  Q4_0: { values: 32, bytes: 18 },
  Q5_0: { values: 32, bytes: 22 },
  Q8_0: { values: 32, bytes: 34 },
  MXFP4: { values: 32, bytes: 17 },
  IQ4_XS: { values: 256, bytes: 136 },
  Q4_K: { values: 256, bytes: 144 },
  Q5_K: { values: 256, bytes: 176 },
  Q6_K: { values: 256, bytes: 210 },
};

export type StoredType = keyof typeof BLOCKS;

export interface RawTensor {
  type: StoredType;
  /** Innermost first, as ggml counts. */
  shape: number[];
  pieces: Iterable<Uint8Array>;
}

export interface RawGguf {
  metadata: Metadata;
  tensors: Map<string, RawTensor>;
}

const ALIGNMENT = 32;
const padding = (bytes: number) => new Uint8Array((ALIGNMENT - (bytes % ALIGNMENT)) % ALIGNMENT);
const uint32 = (value: number) => new Uint8Array(Uint32Array.of(value).buffer);
const uint64 = (value: number) => new Uint8Array(BigUint64Array.of(BigInt(value)).buffer);

export function storedBytes({ type, shape }: Omit<RawTensor, 'pieces'>) {
  return (shape.reduce((product, length) => product * length) / BLOCKS[type].values) * BLOCKS[type].bytes;
}

export async function readRawGguf(path: string): Promise<RawGguf> {
  const file = readFileSync(path);
  const header = await gguf(path, { allowLocalFile: true, typedMetadata: true });
  const tensors = header.tensorInfos.map(({ name, dtype, shape, offset }) => {
    const tensor = { type: GGMLQuantizationType[dtype] as StoredType, shape: shape.map(Number) };
    const start = Number(header.tensorDataOffset + offset);
    return [name, { ...tensor, pieces: [file.subarray(start, start + storedBytes(tensor))] }] as const;
  });
  const keys = Object.entries(header.typedMetadata).filter(([key]) => key.includes('.'));
  return { metadata: Object.fromEntries(keys) as Metadata, tensors: new Map(tensors) };
}

export function writeRawGguf(path: string, { metadata, tensors }: RawGguf) {
  const keys = Object.entries(metadata).filter(([, value]) => value !== undefined);
  const counts = {
    version: { type: GGUFValueType.UINT32, value: 3 },
    tensor_count: { type: GGUFValueType.UINT64, value: BigInt(tensors.size) },
    kv_count: { type: GGUFValueType.UINT64, value: BigInt(keys.length) },
  };
  const parts = [
    serializeGgufMetadata({ ...counts, ...Object.fromEntries(keys) } as GGUFTypedMetadata, { alignment: 1 }),
  ];
  let offset = 0;
  for (const [name, tensor] of tensors) {
    parts.push(
      uint64(name.length),
      Buffer.from(name),
      uint32(tensor.shape.length),
      ...tensor.shape.map(uint64),
    );
    parts.push(uint32(GGMLQuantizationType[tensor.type]), uint64(offset));
    offset += storedBytes(tensor) + padding(storedBytes(tensor)).length;
  }

  const header = Buffer.concat(parts);
  const file = openSync(path, 'w');
  try {
    writeFileSync(file, Buffer.concat([header, padding(header.length)]));
    for (const tensor of tensors.values()) {
      for (const piece of tensor.pieces) writeFileSync(file, piece);
      writeFileSync(file, padding(storedBytes(tensor)));
    }
  } finally {
    closeSync(file);
  }
}
