import {
  ANY_TEXT,
  both,
  either,
  exactly,
  Inexpressible,
  not,
  oneOf,
  times,
  type Language,
} from '../grammar/language.ts';
import { matching, matchingWhole } from '../grammar/pattern.ts';
import { ANY_CHARACTER } from '../grammar/ranges.ts';
import type { SchemaDocument } from './document.ts';
import { NUMBER_FORMATS, PATTERN_NAME, PURPOSE, STRING_FORMATS } from './formats.ts';
import { countsOf, valuesOf, type Branch } from './keywords.ts';

/** pydantic limits every URL to 2,083 characters, which takes too many states. A shorter limit keeps a reply valid. */
const URL_FORMAT = /^[ui]ri/;
const LONGEST_STRICT_URL = 400;

/** The texts of a language whose length, in code points, is within bounds. */
export interface Texts {
  language: Language;
  min: number;
  max: number;
  /** In place of the usual limit on their automaton. */
  mostStates?: number;
}

export const anyLength = (language: Language): Texts => ({ language, min: 0, max: Infinity });

export function languageOf({ language, min, max }: Texts): Language {
  return min === 0 && max === Infinity ? language : both([language, times(oneOf(ANY_CHARACTER), min, max)]);
}

export function stringsOf(document: SchemaDocument, branch: Branch): Texts {
  const hasPattern = valuesOf(branch, 'pattern').length > 0;
  const languages = branch.flatMap((keywords) => {
    const { pattern, notPattern, notEnum = [], format = '' } = keywords;
    const source = STRING_FORMATS.get(format);
    const asksNothing =
      NUMBER_FORMATS.has(format) || PURPOSE.test(format) || (hasPattern && PATTERN_NAME.test(format));
    if (!source && !asksNothing) document.report([keywords], ['format']);
    const matches = pattern === undefined ? ANY_TEXT : attempt(() => matching(pattern));
    if (!matches) document.report([keywords], ['pattern']);
    const fails = notPattern === undefined ? ANY_TEXT : attempt(() => not(matching(notPattern)));
    if (!fails) document.report([keywords], ['notPattern']);
    const unlisted = not(either(notEnum.filter((value) => typeof value === 'string').map(exactly)));
    return [matches ?? ANY_TEXT, fails ?? ANY_TEXT, unlisted, source ? matchingWhole(source) : ANY_TEXT];
  });
  const { min, max } = countsOf(branch, 'Length');
  const isShortened =
    document.rigour === 'strict' &&
    max !== Infinity &&
    min <= LONGEST_STRICT_URL &&
    valuesOf(branch, 'format').some((format) => URL_FORMAT.test(format));
  return { language: both(languages), min, max: isShortened ? Math.min(max, LONGEST_STRICT_URL) : max };
}

/** Undefined where it cannot be expressed. */
export function attempt<Result>(express: () => Result): Result | undefined {
  try {
    return express();
  } catch (error) {
    if (error instanceof Inexpressible) return undefined;
    throw error;
  }
}
