import { deserialize, serialize } from 'node:v8';

// Main may run in Electron, whose V8 is newer than the engine's and labels what it serialises as format 16.
// The engine's Node refuses any label above 15, so Node's own 'advanced' channel cannot join the two.
// The formats differ only for buffers over 4 GB. Messages are relabelled, and cross the plain channel as text.
const NEWER_FORMAT = 16;
const COMMON_FORMAT = 15;
const FORMAT_OFFSET = 1;

/** A message between main and the engine, as it is sent. Typed arrays, `undefined` and infinities survive. */
export function pack(message: unknown): string {
  const bytes = serialize(message);
  if (bytes[FORMAT_OFFSET] === NEWER_FORMAT) bytes[FORMAT_OFFSET] = COMMON_FORMAT;
  return bytes.toString('base64');
}

export function unpack(text: string): unknown {
  return deserialize(Buffer.from(text, 'base64'));
}
