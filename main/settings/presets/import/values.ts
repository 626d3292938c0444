import { isRecord } from '../../../../contract/is-record.ts';
import { readingsOf } from '../../../../contract/typed-number.ts';

const FLAGS = new Map([
  ...['true', 'yes', 'on', '1'].map((word) => [word, true] as const),
  ...['false', 'no', 'off', '0'].map((word) => [word, false] as const),
]);

export { isRecord };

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
