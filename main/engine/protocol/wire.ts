// How a message crosses between main and the engine, as docs/architecture.md describes. Main may be Electron, whose V8
// serialises in a format that the engine's Node refuses. JSON is the same in both, and keeps lone surrogates, which
// the UTF-8 of CBOR and MessagePack loses. What JSON cannot hold is listed beside it, and bytes follow it as they are.

/** The engine's file descriptor for the pipe, which carries both directions. */
export const WIRE_FD = 3;

/** The length of the JSON, and then that of the bytes. */
const HEADER_BYTES = 8;

const ARRAYS = {
  Int8Array,
  Uint8Array,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
};

type Path = (string | number)[];

/** A value that is null in the JSON. `name` is the value's own spelling or, with a length in bytes, its class. */
type Extra = [path: Path, name: string, byteLength?: number];

/** A message's frame. It throws for a value that could not be read back, such as a Map or a function. */
export function encodeFrame(message: unknown): Buffer {
  const extras: Extra[] = [];
  const arrays: Uint8Array[] = [];
  const path: Path = [];

  /** Copies only the objects that hold an extra. */
  const asJson = (value: unknown): unknown => {
    if (value === undefined || typeof value === 'number') {
      extras.push([[...path], Object.is(value, -0) ? '-0' : String(value)]);
      return null;
    }
    const name = Buffer.isBuffer(value) ? 'Buffer' : Object.prototype.toString.call(value).slice(8, -1);
    if (ArrayBuffer.isView(value) && (name === 'Buffer' || name in ARRAYS)) {
      extras.push([[...path], name, value.byteLength]);
      arrays.push(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
      return null;
    }
    if (name !== 'Object' && name !== 'Array')
      throw new TypeError(`The ${name} at ${path.join('.')} cannot cross between main and the engine.`);
    const given = value as Record<string | number, unknown>;
    let json = given;
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(given)) {
      const member = given[key];
      if (isJsonScalar(member)) continue;
      path.push(key);
      const spelt = asJson(member);
      path.pop();
      if (spelt === member) continue;
      if (json === given) json = (Array.isArray(value) ? value.slice() : { ...given }) as typeof given;
      json[key] = spelt;
    }
    return json;
  };

  const json = JSON.stringify([isJsonScalar(message) ? message : asJson(message), ...extras]);
  const jsonLength = Buffer.byteLength(json);
  const bytesLength = arrays.reduce((sum, { length }) => sum + length, 0);
  const frame = Buffer.allocUnsafe(HEADER_BYTES + jsonLength + bytesLength);
  frame.writeUInt32LE(bytesLength, frame.writeUInt32LE(jsonLength));
  let offset = HEADER_BYTES + frame.write(json, HEADER_BYTES);
  for (const array of arrays) {
    frame.set(array, offset);
    offset += array.length;
  }
  return frame;
}

/** A listener for a stream's `data`, which gives each message to `receive` however the stream cuts the frames. */
export function frameReader(receive: (message: unknown) => void): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let held = 0;
  let needed = HEADER_BYTES;
  return (chunk) => {
    chunks.push(chunk);
    // A long frame's chunks are joined once, when the last has come.
    if ((held += chunk.length) < needed) return;
    let rest = chunks.length === 1 ? chunk : Buffer.concat(chunks);
    while (rest.length >= (needed = frameLength(rest))) {
      receive(decodeFrame(rest));
      rest = rest.subarray(needed);
    }
    held = rest.length;
    chunks = held > 0 ? [rest] : [];
  };
}

/** As far as it can be told from these first bytes. */
function frameLength(start: Buffer): number {
  return HEADER_BYTES + (start.length < HEADER_BYTES ? 0 : start.readUInt32LE(0) + start.readUInt32LE(4));
}

function decodeFrame(frame: Buffer): unknown {
  let offset = HEADER_BYTES + frame.readUInt32LE(0);
  const root = JSON.parse(frame.toString('utf8', HEADER_BYTES, offset)) as unknown[];
  for (const [path, name, byteLength] of root.slice(1) as Extra[]) {
    let value: unknown = name === 'undefined' ? undefined : Number(name);
    if (byteLength !== undefined) {
      // A copy, since an array must be aligned and should not keep the rest of the frame alive.
      const { buffer } = new Uint8Array(frame.subarray(offset, (offset += byteLength)));
      value = name === 'Buffer' ? Buffer.from(buffer) : new ARRAYS[name as keyof typeof ARRAYS](buffer);
    }
    const holder = [0, ...path]
      .slice(0, -1)
      .reduce<object>((parent, key) => Reflect.get(parent, key) as object, root);
    Reflect.set(holder, path.at(-1) ?? 0, value);
  }
  return root[0];
}

function isJsonScalar(value: unknown): boolean {
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  return value === null || typeof value === 'string' || typeof value === 'boolean';
}
