// Reads another app's JSON, in which any field may be missing or of the wrong type.
import { isRecord } from '../../../contract/is-record.ts';

export type Fields = Partial<Record<string, unknown>>;

export const SECOND = 1000;
/** The year 9999. */
const MAX_TIME = 253_402_300_799_000;

/** Anything but an object reads as one with no fields, so that a bad field costs nothing but itself. */
export function fieldsOf(value: unknown): Fields {
  return isRecord(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function stringOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

/** In milliseconds since the epoch, from a number of `unitMs` or a date in ISO 8601. */
export function timeOf(value: unknown, unitMs: number): number | undefined {
  const isDate = typeof value === 'string' && /^\d{4}-\d\d-\d\dT/.test(value);
  const number = typeof value === 'string' || typeof value === 'number' ? Number(value) : NaN;
  // Jan has written both seconds and milliseconds, and so do tools that rewrite ChatGPT's export.
  const time = isDate ? Date.parse(value) : Math.round(number * unitMs > MAX_TIME ? number : number * unitMs);
  return time > 0 && time <= MAX_TIME ? time : undefined;
}
