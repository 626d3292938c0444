import { setImmediate } from 'node:timers/promises';
import { isJsonObject, parseExact } from '../../../support/exact-json.ts';

const STRETCH_MS = 10;

/** The thread that reads and answers a request also streams everyone's tokens, so long work on one is cut up. */
export class Pace {
  #restedAt = performance.now();

  get isDue(): boolean {
    return performance.now() - this.#restedAt > STRETCH_MS;
  }

  /** Lets other requests run, if this one has had the thread for long enough. */
  async rest(): Promise<void> {
    if (!this.isDue) return;
    await setImmediate();
    this.#restedAt = performance.now();
  }

  /** What `JSON.stringify` writes, in pieces that each took one stretch. */
  async *json(value: object): AsyncGenerator<string, void> {
    let pieces: string[] = [];
    for (const piece of piecesOf(value)) {
      pieces.push(piece);
      if (!this.isDue) continue;
      yield pieces.join('');
      pieces = [];
      await this.rest();
    }
    yield pieces.join('');
  }
}

/** Stands in an answer for a value that is only made when its turn comes to be written. */
export function deferred(make: () => unknown): object {
  return { toJSON: make };
}

/** JSON text that goes into an answer as a value. */
class Written {
  readonly json: string;

  constructor(json: string) {
    this.json = json;
  }

  toJSON(): unknown {
    return parseExact(this.json);
  }
}

export function asWritten(json: string | null | undefined): object | null | undefined {
  return typeof json === 'string' ? new Written(json) : json;
}

function* piecesOf(value: unknown): Generator<string, void> {
  // A line break would end an event of a stream, and in JSON it can only be white space.
  if (value instanceof Written) yield value.json.replaceAll(/[\r\n]/g, '');
  else if (Array.isArray(value) && typeof value[0] === 'object') {
    for (const [index, item] of value.entries()) {
      yield index === 0 ? '[' : ',';
      yield* piecesOf(item);
    }
    yield ']';
  } else if (isJsonObject(value) && typeof value.toJSON !== 'function') {
    const entries = Object.entries(value).filter(([, each]) => each !== undefined);
    yield '{';
    for (const [index, [key, each]] of entries.entries()) {
      yield `${index === 0 ? '' : ','}${JSON.stringify(key)}:`;
      yield* piecesOf(each);
    }
    yield '}';
  } else yield JSON.stringify(value ?? null);
}
