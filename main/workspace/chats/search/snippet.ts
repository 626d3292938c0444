import { fold, WORD, type SearchHit } from '../../../../contract/search.ts';
import type { Phrase } from './terms.ts';

const CHARACTERS_BEFORE = 36;
const CHARACTERS = 160;

/** Markdown's commonest marks, where they do not part two words. */
const MARKS = /(?<=^|\s)(?:\*\*|`+|#+(?= ))|(?:\*\*|`+)(?=[\s.,:;]|$)/g;

interface Word {
  term: string;
  start: number;
  end: number;
}

function wordsOf(text: string): Word[] {
  return Array.from(text.matchAll(WORD), ({ 0: word, index }) => ({
    term: fold(word),
    start: index,
    end: index + word.length,
  }));
}

/** The last word of a phrase that begins at `index`. */
function endOfPhrase(words: Word[], index: number, phrases: Phrase[]): Word | undefined {
  const found = phrases.find((phrase) =>
    phrase.every((term, offset) => {
      const word = words[index + offset]?.term;
      return offset === phrase.length - 1 ? word?.startsWith(term) : word === term;
    }),
  );
  return found && words[index + found.length - 1];
}

/** A line of `content` from just before its first match, cut between words, with the matches marked. */
export function snippetOf(content: string, phrases: Phrase[]): SearchHit['snippet'] {
  const text = content.replace(MARKS, '').trim().replace(/\s+/g, ' ');
  const words = wordsOf(text);
  const first = words.find((_, index) => endOfPhrase(words, index, phrases))?.start ?? 0;
  const from =
    first <= CHARACTERS_BEFORE
      ? 0
      : (words.find(({ start }) => start >= first - CHARACTERS_BEFORE)?.start ?? 0);
  const to = words.find(({ start }) => start >= from + CHARACTERS)?.start ?? text.length;

  const pieces = [{ text: from > 0 ? '…' : '', matches: false }];
  let done = from;
  words.forEach(({ start }, index) => {
    const last = start >= done && start < to ? endOfPhrase(words, index, phrases) : undefined;
    if (!last) return;
    pieces.push(
      { text: text.slice(done, start), matches: false },
      { text: text.slice(start, last.end), matches: true },
    );
    done = last.end;
  });
  pieces.push({ text: text.slice(done, to).trimEnd() + (to < text.length ? '…' : ''), matches: false });
  return pieces.filter((piece) => piece.text !== '');
}
