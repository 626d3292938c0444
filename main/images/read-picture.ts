import { subtle } from 'node:crypto';
import { formatBytes } from '../../contract/format.ts';
import { MAX_IMAGE_BYTES, type Picture } from '../../contract/images.ts';
import { RequestError } from '../inference/request-error.ts';
import { unlessAborted } from '../support/unless-aborted.ts';
import { DecoderProcess } from './decoder-process.ts';
import { imageFormat, isReadable } from './formats.ts';
import type { Decoded } from './protocol.ts';

/** API clients send every picture of a conversation again with each turn, so the last ones read are remembered. */
const REMEMBERED_BYTES = 64_000_000;

const decoder = new DecoderProcess();
/** By the hash of the file, the least recently used first. */
const remembered = new Map<string, Decoded>();
let queue: Promise<unknown> = Promise.resolve();

/**
 * The picture in a PNG, JPEG, WebP, GIF or HEIC file, scaled down to any `side` that is given. A refusal is a
 * RequestError that begins with `name`.
 */
export async function readPicture(
  bytes: Uint8Array,
  name: string,
  signal?: AbortSignal,
  side?: number,
): Promise<Picture> {
  try {
    return (await decodeImage(bytes, signal, side)).picture;
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    throw new RequestError('invalid', `${name} cannot be read. ${error.message}`);
  }
}

/** The same with its notes, for a caller that names the file itself. */
export async function decodeImage(bytes: Uint8Array, signal?: AbortSignal, side?: number): Promise<Decoded> {
  const format = imageFormat(bytes);
  if (bytes.length === 0) refuse('It is empty.');
  if (format === undefined) refuse('It is not a PNG, JPEG, WebP, GIF or HEIC image.');
  if (!isReadable(format)) refuse(`Gesso does not read ${format} images. Save it as PNG or JPEG.`);
  if (bytes.length > MAX_IMAGE_BYTES)
    refuse(`It is over ${formatBytes(MAX_IMAGE_BYTES)}, the limit for an image. Save a smaller copy.`);

  const digest = await subtle.digest('SHA-256', bytes);
  const key = `${Buffer.from(digest).toString('hex')} ${side}`;
  const decode = async (): Promise<Decoded> => {
    const answer = remembered.get(key) ?? (await decoder.decode({ bytes, format, side }, signal));
    if ('refusal' in answer) refuse(answer.refusal);
    remember(key, answer);
    return answer;
  };
  if (remembered.has(key)) return decode();
  // One at a time, which bounds the memory, and lets a second copy of a file find the first one's result.
  const turn = queue.then(decode);
  queue = turn.catch(() => undefined);
  const decoded = await unlessAborted(turn, signal);
  if (!decoded) throw signal?.reason;
  return decoded;
}

function remember(key: string, decoded: Decoded): void {
  remembered.delete(key);
  remembered.set(key, decoded);
  let bytes = remembered.values().reduce((sum, { picture }) => sum + picture.bytes.length, 0);
  for (const [oldest, { picture }] of remembered) {
    if (bytes <= REMEMBERED_BYTES) return;
    remembered.delete(oldest);
    bytes -= picture.bytes.length;
  }
}

function refuse(reason: string): never {
  throw new RequestError('invalid', reason);
}
