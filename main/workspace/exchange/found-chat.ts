import type { Omission } from '../../../contract/chat-files.ts';
import { isRecord } from '../../../contract/is-record.ts';
import type { ChatTree } from '../../store/tables/chat-trees.ts';
import { titleFrom } from '../recording/title.ts';

/** A chat as a file has it. */
export interface FoundChat {
  tree: ChatTree;
  /** The text of its attachments, by id. */
  texts: Map<string, string>;
}

/** Counts one thing that is left out. */
export type LeaveOut = (kind: Omission) => void;

export type Fields = Partial<Record<string, unknown>>;

export const SECOND = 1000;

const MAX_TITLE_LENGTH = 500;
/** The year 9999. */
const MAX_TIME = 253_402_300_799_000;

/** Anything but an object reads as one with no fields, so that a bad field costs nothing but itself. */
export function fieldsOf(value: unknown): Fields {
  return isRecord(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function textOf(value: unknown): string {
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

export function titleOf(value: unknown, messages: { content: string }[]): string {
  const given = textOf(value)
    .slice(0, MAX_TITLE_LENGTH)
    .replaceAll(/\p{Cc}+/gu, ' ')
    .trim()
    .toWellFormed();
  const opening = (messages[0]?.content ?? '').slice(0, MAX_TITLE_LENGTH);
  return given || titleFrom(opening) || 'Untitled';
}
