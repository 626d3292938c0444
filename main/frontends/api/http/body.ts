import type { IncomingMessage } from 'node:http';
import { formatBytes } from '../../../../contract/format.ts';
import { isRecord } from '../../../../contract/is-record.ts';
import { messageOf } from '../../../support/errors.ts';
import { ApiError } from './errors.ts';
import type { Pace } from './pace.ts';

export { isRecord as isObject };

export const LIMITS = { bytes: 16_000_000, depth: 64, values: 500_000, fields: 200_000, containers: 100_000 };
const COUNTED = { values: 'values', fields: 'fields', containers: 'objects and lists' };

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('"\\,:[]{}');

interface Span {
  start: number;
  end: number;
}

/** An object or a list in the body's bytes. */
interface Container extends Span {
  isList: boolean;
  /** How many of its items come before the one being read. */
  commas: number;
  parent: Container | undefined;
  /** Its index in the parent, or where its key is written. */
  place: number | Span;
  value?: unknown;
}

const sources = new WeakMap<object, () => string>();

/** An object of a body as the client wrote it, with the digits and the order of keys that parsing loses. */
export function sourceOf(object: object): string {
  const source = sources.get(object);
  if (!source) throw new Error('The object is not part of a body.');
  return source();
}

/** The body as a JSON object, whatever its Content-Type says, since `curl -d` sends the wrong one. */
export async function readJson(incoming: IncomingMessage, pace: Pace): Promise<Record<string, unknown>> {
  const outline = new Outline();
  const bytes = await readBytes(incoming, async (chunk) => {
    outline.add(chunk);
    await pace.rest();
  });
  const text = new TextDecoder().decode(bytes);
  await pace.rest();
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch (error) {
    throw new ApiError('invalid_request', `The body is not valid JSON: ${messageOf(error)}.`);
  }
  if (!isRecord(body)) throw new ApiError('invalid_request', 'The body must be a JSON object.');

  const textOf = ({ start, end }: Span): string => bytes.toString('utf8', start, end);
  for (const container of outline.containers) {
    if (pace.isDue) await pace.rest();
    const { parent, place } = container;
    const key = typeof place === 'number' ? place : (JSON.parse(textOf(place)) as string);
    // Under a key that comes twice, the later value is the one that was parsed, and its source is set last.
    const isThere = parent?.value instanceof Object && Object.hasOwn(parent.value, key);
    container.value = parent ? isThere && Reflect.get(parent.value as object, key) : body;
    if (isRecord(container.value)) sources.set(container.value, () => textOf(container));
  }
  return body;
}

async function readBytes(
  incoming: IncomingMessage,
  inspect: (chunk: Buffer) => Promise<void>,
): Promise<Buffer> {
  const encoding = incoming.headers['content-encoding'] ?? 'identity';
  if (encoding !== 'identity') {
    throw new ApiError('invalid_request', `The body is compressed (${encoding}). Send it as plain JSON.`);
  }
  const chunks: Buffer[] = [];
  let size = 0;
  // Destroying the request would take the connection with it, and the client would never read why.
  for await (const chunk of incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > LIMITS.bytes) {
      throw new ApiError(
        'request_too_large',
        `The body is larger than the limit of ${formatBytes(LIMITS.bytes)}.`,
      );
    }
    await inspect(chunk);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Finds a body's containers as its bytes come, and refuses one whose parsing would hold up every other request. */
class Outline {
  readonly containers: Container[] = [];
  readonly #open: Container[] = [];
  readonly #counts = { values: 1, fields: 0, containers: 0 };
  #lastString: Span = { start: 0, end: 0 };
  #quoted = false;
  /** Where the next chunk starts, and the next byte to look at: an escaped one is skipped. */
  #offset = 0;
  #next = 0;

  add(chunk: Buffer): void {
    const offset = this.#offset;
    let index = this.#next - offset;
    for (; index < chunk.length; index++) {
      const byte = chunk[index];
      if (byte === QUOTE) {
        this.#quoted = !this.#quoted;
        if (this.#quoted) this.#lastString = { start: offset + index, end: 0 };
        else this.#lastString.end = offset + index + 1;
      } else if (byte === BACKSLASH) index++;
      else if (!this.#quoted) this.#sign(byte, offset + index);
    }
    this.#next = offset + index;
    this.#offset += chunk.length;
  }

  #sign(byte: number | undefined, at: number): void {
    const parent = this.#open.at(-1);
    if (byte === COLON) this.#count('fields');
    else if (byte === COMMA) {
      this.#count('values');
      if (parent) parent.commas++;
    } else if (parent && (byte === CLOSE_LIST || byte === CLOSE_OBJECT)) {
      parent.end = at + 1;
      this.#open.pop();
    } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      this.#count('containers');
      const place = parent?.isList === false ? this.#lastString : (parent?.commas ?? 0);
      const container = { start: at, end: at, isList: byte === OPEN_LIST, commas: 0, parent, place };
      this.containers.push(container);
      if (this.#open.push(container) <= LIMITS.depth) return;
      throw new ApiError(
        'invalid_request',
        `The body is nested deeper than the limit of ${LIMITS.depth} levels.`,
      );
    }
  }

  #count(kind: keyof typeof COUNTED): void {
    if (++this.#counts[kind] <= LIMITS[kind]) return;
    const limit = LIMITS[kind].toLocaleString('en-US');
    throw new ApiError(
      'request_too_large',
      `The body holds more than the limit of ${limit} ${COUNTED[kind]}.`,
    );
  }
}
