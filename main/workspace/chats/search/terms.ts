import { fold, WORD } from '../../../../contract/search.ts';

/** Terms that must follow one another. The last may be only the start of a word. */
export type Phrase = string[];

/** A pasted page is looked for by its beginning. */
const MAX_QUERY_CHARACTERS = 200;

/** The words of a text as the index holds them, with a space between each two. */
export function termsOf(text: string): string {
  return fold(text.match(WORD)?.join(' ') ?? '');
}

/** A phrase for each stretch between spaces. Punctuation only parts words, so nothing typed is an operator. */
export function phrasesOf(query: string): Phrase[] {
  const stretches = query.trim().slice(0, MAX_QUERY_CHARACTERS).split(/\s+/).map(termsOf);
  return [...new Set(stretches)].filter((terms) => terms !== '').map((terms) => terms.split(' '));
}
