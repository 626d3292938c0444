export interface RawTensor {
  dtype: string;
  shape: number[];
  bytes: Uint8Array;
}

export function toBytes(dtype: string, values: Float32Array) {
  if (dtype === 'F16') return new Uint8Array(new Float16Array(values).buffer);
  if (dtype === 'BF16')
    return new Uint8Array(new Uint16Array(new Uint32Array(values.buffer).map((bits) => bits >>> 16)).buffer);
  return new Uint8Array(values.buffer);
}

export function headerOf(tensors: Map<string, RawTensor>) {
  let end = 0;
  return Object.fromEntries(
    [...tensors].map(([name, { dtype, shape, bytes }]) => [
      name,
      { dtype, shape, data_offsets: [end, (end += bytes.length)] },
    ]),
  );
}

/** A safetensors file, with a truthful header unless one is given. */
export function safetensorsOf(
  tensors: Map<string, RawTensor>,
  header: unknown = { __metadata__: { format: 'pt' }, ...headerOf(tensors) },
) {
  const json = Buffer.from(JSON.stringify(header));
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(json.length));
  return Buffer.concat([length, json, ...[...tensors.values()].map(({ bytes }) => bytes)]);
}
