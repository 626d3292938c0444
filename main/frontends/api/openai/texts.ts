import { z } from 'zod';

const MAX_TOKEN = 2 ** 31 - 1;

const isText = (value: unknown): boolean => typeof value === 'string';
const isToken = (value: unknown): boolean =>
  Number.isInteger(value) && Number(value) >= 0 && Number(value) <= MAX_TOKEN;
const isListOf = (value: unknown, isItem: (item: unknown) => boolean): boolean =>
  Array.isArray(value) && value.length > 0 && value.every(isItem);

/** One text or several, each as a string or as token ids. A schema for each id would take too long over 500,000. */
export const texts = z.custom<string | string[] | number[] | number[][]>(
  (value) =>
    isText(value) ||
    [isText, isToken, (item: unknown) => isListOf(item, isToken)].some((isItem) => isListOf(value, isItem)),
  { error: 'must be a text, a list of token ids, or a list of either, and no list may be empty' },
);

export function listOf(given: z.infer<typeof texts>): (string | number[])[] {
  return typeof given === 'string' || isTokens(given) ? [given] : given;
}

function isTokens(list: unknown[]): list is number[] {
  return typeof list[0] === 'number';
}
