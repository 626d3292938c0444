import { z } from 'zod';
import { isObject, sourceOf } from './body.ts';
import { ApiError, invalid } from './errors.ts';
import type { Pace } from './pace.ts';

/** The most of each thing in one request. A text that is not here is limited by the size of the body. */
export const MOST = {
  messages: 20_000,
  images: 500,
  tools: 512,
  calls: 1024,
  name: 1024,
  description: 100_000,
  schema: 2_000_000,
  grammar: 1_000_000,
  prediction: 1_000_000,
};

const atMost = (most: number, what: string): { error: string; abort: true } => ({
  error: `must have at most ${most.toLocaleString('en-US')} ${what}`,
  abort: true,
});

export function textUpTo(most: number): z.ZodString {
  return z.string().max(most, atMost(most, 'characters'));
}

export function listUpTo<Item extends z.ZodType>(most: number, item: Item): z.ZodArray<Item> {
  return z.array(item).max(most, atMost(most, 'entries'));
}

/** Without `abortEarly`, zod writes an issue for each of half a million wrong values. */
const FIRST_FAULT = { reportInput: true, abortEarly: true };

/** The name or id of a model, a tool or a call. */
export const name = textUpTo(MOST.name);

/** An object that is passed on as the text that the client wrote. */
export const jsonText = z.custom<object>(isObject, { error: 'must be an object' }).transform(sourceOf);
export const schemaText = jsonText.pipe(textUpTo(MOST.schema));

/** A field that only labels a request, or bills it, on a hosted service. It is accepted and changes no reply. */
export const label = z.unknown().optional();

/** A field that a reply would be wrong without. `problem` ends a sentence that begins with its name. */
export function refused(problem: string): z.ZodOptional<z.ZodNever> {
  return z.never({ error: problem }).optional();
}

/** Content that is a text, or a list of parts. */
export function textOr<Part extends z.ZodType>(part: Part): z.ZodUnion<[z.ZodString, z.ZodArray<Part>]> {
  return z.union([z.string(), z.array(part)], { error: 'must be text, or a list of parts' });
}

export function joinText(content: string | { text: string }[] | null | undefined): string {
  return typeof content === 'string' ? content : (content ?? []).map(({ text }) => text).join('\n');
}

/**
 * Checks a body, in which null stands for a field left out. `unused` are the fields, at any depth, that the
 * schema does not know, so the schema must keep the shape of what it is given.
 */
export async function parseBody<T>(
  schema: z.ZodType<T>,
  body: Record<string, unknown>,
  pace: Pace,
): Promise<{ fields: T; unused: string[] }> {
  const given = withoutNulls(body);
  await pace.rest();
  const parsed = schema.safeParse(given, FIRST_FAULT);
  if (!parsed.success) {
    const [first] = parsed.error.issues;
    throw first ? describe(first, []) : parsed.error;
  }
  const unused = new Set<string>();
  for (const field of dropped(given, parsed.data, '')) {
    if (field !== undefined) unused.add(field);
    if (pace.isDue) await pace.rest();
  }
  return { fields: parsed.data, unused: [...unused] };
}

/** Deletes the nulls in place, since copying a large object takes long. */
export function withoutNulls(object: Record<string, unknown>): Record<string, unknown> {
  for (const key of Object.keys(object)) if (object[key] === null) Reflect.deleteProperty(object, key);
  return object;
}

/** It also yields undefined for each object, so that its reader can rest in a long body that drops nothing. */
function* dropped(given: unknown, kept: unknown, path: string): Generator<string | undefined> {
  if (Array.isArray(given) && Array.isArray(kept)) {
    for (let index = 0; index < given.length; index++) {
      if (given[index] !== kept[index]) yield* dropped(given[index], kept[index], `${path}[]`);
    }
  } else if (given !== kept && isObject(given) && isObject(kept)) {
    yield undefined;
    for (const key of Object.keys(given)) {
      const field = path === '' ? key : `${path}.${key}`;
      if (Object.hasOwn(kept, key)) yield* dropped(given[key], kept[key], field);
      else if (given[key] !== null) yield field;
    }
  }
}

function describe(issue: z.core.$ZodIssue, within: PropertyKey[]): ApiError {
  const path = [...within, ...issue.path];
  if (issue.code === 'invalid_union') {
    // The form that the client meant is the one that got furthest.
    const [furthest] = issue.errors
      .flatMap((form) => form.slice(0, 1))
      .sort((a, b) => progress(b) - progress(a));
    if (furthest && progress(furthest) > 0) return describe(furthest, path);
  }
  const field = z.core.toDotPath(path);
  if (issue.input === undefined) return invalid(field, 'is required');
  // Our own messages end a sentence that starts with the field, and zod's stand alone.
  if (/^[a-z]/.test(issue.message)) return invalid(field, issue.message);
  return new ApiError('invalid_request', `${field}: ${issue.message}.`, field);
}

/** A form whose `type` did not even match got nowhere. */
function progress(issue: z.core.$ZodIssue): number {
  const isAnotherType = issue.path.length === 1 && issue.path[0] === 'type';
  if (isAnotherType) return issue.code === 'invalid_union' ? 0.5 : 0;
  return issue.path.length + (issue.code === 'too_big' ? 1 : 0);
}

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
