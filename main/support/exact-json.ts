// JSON.parse rounds numbers to doubles and moves keys such as "2" to the front. The values made here keep both as
// they were written, and JSON.stringify writes them back unchanged.
import { visit } from 'jsonc-parser';
import { isRecord } from '../../contract/is-record.ts';

/** A number that JavaScript would write in another way, such as `1.0`, `1e400` or an id of 19 digits. */
export interface RawNumber {
  readonly rawJSON: string;
}

declare global {
  interface JSON {
    rawJSON(text: string): RawNumber;
    isRawJSON(value: unknown): boolean;
  }
}

export function isRawNumber(value: unknown): value is RawNumber {
  return JSON.isRawJSON(value);
}

export function isJsonObject(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && !isRawNumber(value);
}

/** Like `Object.fromEntries`, but every key keeps its place. Spreading the object loses that order. */
export function orderedObject<Value>(entries: (readonly [string, Value])[]): Record<string, Value> {
  const object = Object.fromEntries(entries);
  if (Object.keys(object).every((key, index) => key === entries[index]?.[0])) return object;
  const keys = [...new Set(entries.map(([key]) => key))];
  return new Proxy(object, { ownKeys: () => keys });
}

/** Like `JSON.parse`. Its values cannot be cloned, so they pass between threads and processes as text. */
export function parseExact(text: string): unknown {
  // For its errors: the visitor reads on past a mistake.
  JSON.parse(text);
  const outer: [string, unknown][][] = [];
  let entries: [string, unknown][] = [];
  const keys = [''];
  const add = (value: unknown): void => void entries.push([keys.at(-1) ?? '', value]);
  const open = (): void => {
    outer.push(entries);
    keys.push('');
    entries = [];
  };
  const close = (value: unknown): void => {
    entries = outer.pop() ?? [];
    keys.pop();
    add(value);
  };
  visit(text, {
    onObjectBegin: open,
    onArrayBegin: open,
    onObjectProperty: (key) => void keys.splice(-1, 1, key),
    onObjectEnd: () => close(orderedObject(entries)),
    onArrayEnd: () => close(entries.map(([, value]) => value)),
    onLiteralValue: (value: unknown, offset, length) => {
      const written = text.slice(offset, offset + length);
      add(typeof value === 'number' && String(value) !== written ? JSON.rawJSON(written) : value);
    },
  });
  return entries[0]?.[1];
}
