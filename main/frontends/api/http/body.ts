import { isAscii } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { formatBytes } from '../../../../contract/format.ts';
import { isRecord } from '../../../../contract/is-record.ts';
import { messageOf } from '../../../support/errors.ts';
import { ApiError } from './errors.ts';
import { Outline, type Placed, type Span } from './outline.ts';
import type { Pace } from './pace.ts';

export { isRecord as isObject };

/** A whole body can hold the largest image in base64. Its images may take many times their size once decoded. */
export const MOST_BYTES = { whole: 80_000_000, besidesImages: 16_000_000, pictures: 256_000_000 };

/** The keys under which the protocols carry an image, or a list of them. */
const IMAGE_KEY = /^"(url|image_url|data|images)"$/;

const sources = new WeakMap<object, () => string>();

/** An object of a body as the client wrote it, with the digits and the order of keys that parsing loses. */
export function sourceOf(object: object): string {
  const source = sources.get(object);
  if (!source) throw new Error('The object is not part of a body.');
  return source();
}

/**
 * The body as a JSON object, whatever its Content-Type says, since `curl -d` sends the wrong one. Its images are
 * parsed one by one after the rest, so that other requests are served in between.
 */
export async function readJson(incoming: IncomingMessage, pace: Pace): Promise<Record<string, unknown>> {
  const outline = new Outline();
  const bytes = await readBytes(incoming, outline, pace);
  const textOf = ({ start, end }: Span): string => bytes.toString('utf8', start, end);
  const keyOf = ({ place }: Placed): string | number =>
    typeof place === 'number' ? place : (JSON.parse(textOf(place)) as string);

  const images = outline.longStrings.filter((string) => isImage(string, bytes));
  const mark = randomUUID();
  const text = new TextDecoder().decode(withStandIns(bytes, images, mark));
  await pace.rest();
  const body = parse(text, images.length === 0);
  if (!isRecord(body)) throw new ApiError('invalid_request', 'The body must be a JSON object.');

  for (const container of outline.containers) {
    if (pace.isDue) await pace.rest();
    const { parent } = container;
    const key = keyOf(container);
    // Under a key that comes twice, the later value is the one that was parsed, and its source is set last.
    const isThere = parent?.value instanceof Object && Object.hasOwn(parent.value, key);
    container.value = parent ? isThere && Reflect.get(parent.value as object, key) : body;
    if (isRecord(container.value)) sources.set(container.value, () => textOf(container));
  }
  for (const image of images) {
    await pace.rest();
    const json = textOf(image);
    await pace.rest();
    const [holder, key, value] = [image.parent?.value, keyOf(image), parse(json, false)];
    if (holder instanceof Object && Reflect.get(holder, key) === `${mark}${image.start}`)
      Reflect.set(holder, key, value);
  }
  return body;
}

async function readBytes(incoming: IncomingMessage, outline: Outline, pace: Pace): Promise<Buffer> {
  const encoding = incoming.headers['content-encoding'] ?? 'identity';
  if (encoding !== 'identity') {
    throw new ApiError('invalid_request', `The body is compressed (${encoding}). Send it as plain JSON.`);
  }
  const chunks: Buffer[] = [];
  let size = 0;
  // Destroying the request would take the connection with it, and the client would never read why.
  for await (const chunk of incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MOST_BYTES.whole) throw tooLarge();
    outline.add(chunk);
    chunks.push(chunk);
    await pace.rest();
  }
  const bytes = Buffer.allocUnsafe(size);
  let filled = 0;
  for (const chunk of chunks) {
    filled += chunk.copy(bytes, filled);
    if (pace.isDue) await pace.rest();
  }
  return bytes;
}

function isImage({ start, end, parent, place }: Placed, bytes: Buffer): boolean {
  const key = typeof place === 'number' ? parent?.place : place;
  if (typeof key !== 'object') return false;
  return IMAGE_KEY.test(bytes.toString('latin1', key.start, key.end)) && isAscii(bytes.subarray(start, end));
}

/** The body with a short string in the place of each image: `mark`, and then where the image starts. */
function withStandIns(bytes: Buffer, images: Span[], mark: string): Buffer {
  const imageBytes = images.reduce((sum, { start, end }) => sum + end - start, 0);
  if (bytes.length - imageBytes > MOST_BYTES.besidesImages) throw tooLarge();
  if (images.length === 0) return bytes;
  const pieces = images.flatMap(({ start }, index) => [
    bytes.subarray(images[index - 1]?.end ?? 0, start),
    Buffer.from(`"${mark}${start}"`),
  ]);
  return Buffer.concat([...pieces, bytes.subarray(images.at(-1)?.end)]);
}

/** A position in only a part of the body would mislead. */
function parse(text: string, isWhole: boolean): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const problem = isWhole ? messageOf(error) : messageOf(error).replace(/ at position .*/, '');
    throw new ApiError('invalid_request', `The body is not valid JSON: ${problem}.`);
  }
}

function tooLarge(): ApiError {
  const [text, whole] = [formatBytes(MOST_BYTES.besidesImages), formatBytes(MOST_BYTES.whole)];
  const message = `The body is larger than the limit of ${text}, or ${whole} with its images.`;
  return new ApiError('request_too_large', message);
}
