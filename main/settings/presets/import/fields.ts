import { isRecord } from '../../../../contract/is-record.ts';
import { asFlag, asNumber, asText, isEmpty, shown, shownKey, squeeze } from './values.ts';

type Entry = readonly [key: string, value: unknown];

/**
 * One object of a file, however its keys and values are spelt. It remembers what has been read, so that
 * the rest can be named. A value of the wrong kind throws: no guess at it would be safe.
 */
export class Fields {
  readonly #entries = new Map<string, Entry>();
  readonly #read = new Set<string>();

  constructor(entries: Iterable<Entry>) {
    for (const entry of entries) {
      const earlier = this.#entries.get(squeeze(entry[0]));
      if (earlier && JSON.stringify(earlier[1]) !== JSON.stringify(entry[1])) {
        throw new Error(
          `It gives two values for ${shownKey(entry[0])}: ${shown(earlier[1])} and ${shown(entry[1])}. Remove one.`,
        );
      }
      this.#entries.set(squeeze(entry[0]), entry);
    }
  }

  static of(name: string, value: unknown): Fields {
    if (isRecord(value)) return new Fields(Object.entries(value));
    if (isEmpty(value)) return new Fields([]);
    throw wrongKind(name, value, 'a group of settings');
  }

  has(...keys: string[]): boolean {
    return keys.some((key) => this.#entries.has(squeeze(key)));
  }

  /** Undefined for null too. */
  peek(key: string): unknown {
    return this.#entries.get(squeeze(key))?.[1] ?? undefined;
  }

  take(key: string): unknown {
    this.#read.add(squeeze(key));
    return this.peek(key);
  }

  number(key: string): number | undefined {
    return this.#as(key, asNumber, 'a number, such as 0.5 or 1024');
  }

  flag(key: string): boolean | undefined {
    return this.#as(key, asFlag, 'true or false');
  }

  text(key: string): string | undefined {
    return this.#as(key, asText, 'text');
  }

  /** A lone value is a list of one. */
  list(key: string): unknown[] | undefined {
    const value = this.take(key);
    return value === undefined ? undefined : [value].flat();
  }

  /** Without the empty ones. */
  texts(key: string): string[] | undefined {
    const texts = this.list(key)?.map((item) => {
      const text = asText(item ?? '');
      if (text === undefined) throw wrongKind(key, item, 'text');
      return text;
    });
    return texts?.filter((text) => text !== '');
  }

  section(key: string): Fields {
    return Fields.of(key, this.take(key));
  }

  /** What has not been read, as the file spells it. */
  rest(): Entry[] {
    return [...this.#entries].filter(([key]) => !this.#read.has(key)).map(([, entry]) => entry);
  }

  #as<T>(key: string, convert: (value: unknown) => T | undefined, kind: string): T | undefined {
    const value = this.take(key);
    const converted = convert(value);
    if (converted === undefined && !isEmpty(value)) throw wrongKind(key, value, kind);
    return converted;
  }
}

export function wrongKind(key: string, value: unknown, kind: string): Error {
  return new Error(`${shownKey(key)} is ${shown(value)}, but must be ${kind}.`);
}
