import { formatBytes } from '../../contract/format.ts';
import { MAX_IMAGE_BYTES, type Picture } from '../../contract/images.ts';
import { RequestError } from '../inference/request-error.ts';
import { unlessAborted } from '../support/unless-aborted.ts';
import { DecoderProcess } from './decoder-process.ts';
import { imageFormat, isReadable } from './formats.ts';
import type { Decoded } from './protocol.ts';

const decoder = new DecoderProcess();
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

  // One at a time, which bounds the memory.
  const turn = queue.then(() => decoder.decode({ bytes, format, side }, signal));
  // The queue must not hold on to the picture.
  queue = turn.then(Boolean, Boolean);
  const answer = await unlessAborted(turn, signal);
  if (!answer) throw signal?.reason;
  if ('refusal' in answer) refuse(answer.refusal);
  return answer;
}

function refuse(reason: string): never {
  throw new RequestError('invalid', reason);
}
