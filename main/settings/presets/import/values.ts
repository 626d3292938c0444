import { isRecord } from '../../../../contract/is-record.ts';
import { readingsOf } from '../../../../contract/typed-number.ts';

const FLAGS = new Map([
  ...['true', 'yes', 'on', '1'].map((word) => [word, true] as const),
  ...['false', 'no', 'off', '0'].map((word) => [word, false] as const),
]);

/** A number, quoted or not. Like the two below, it gives undefined for anything else. */
export function asNumber(value: unknown): number | undefined {
  if (typeof value === 'number') return value;
  if (typeof value !== 'string') return undefined;
  const readings = readingsOf(value);
  return readings.length === 1 ? readings[0] : undefined;
}

export function asFlag(value: unknown): boolean | undefined {
  return FLAGS.get(asText(value)?.trim().toLowerCase() ?? '');
}

export function asText(value: unknown): string | undefined {
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  return typeof value === 'string' ? value.toWellFormed() : undefined;
}

/** Whether a value says nothing at all. */
export function isEmpty(value: unknown): boolean {
  if (typeof value === 'string') return value.trim() === '';
  if (Array.isArray(value)) return value.every(isEmpty);
  return value === null || value === undefined || (isRecord(value) && Object.keys(value).length === 0);
}

/** One spelling for `top_k`, `topK` and `Top-K`. */
export function squeeze(name: string): string {
  return name.toLowerCase().replaceAll(/[\s_-]/g, '');
}

/** Lists and objects within one another. The deepest real format, with a JSON schema inside it, needs about 12. */
export const MAX_DEPTH = 32;

export function tooDeep(): Error {
  return new Error(`It nests more than ${MAX_DEPTH} levels deep, which no preset does.`);
}

const SHOWN_LENGTH = 60;

/** A value from a file, fit for one line of a message: short, and with no control character. */
export function shown(value: unknown): string {
  const text = typeof value === 'number' ? String(value) : JSON.stringify(value ?? null);
  const short = text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}…` : text;
  return short.toWellFormed().replaceAll(/\p{Cc}/gu, '\uFFFD');
}

/** The same for a key, which needs quotes only if it is odd. */
export function shownKey(key: string): string {
  return /^[\w.]{1,60}$/.test(key) ? key : shown(key);
}
