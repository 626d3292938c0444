import { setImmediate as nextTurn } from 'node:timers/promises';
import { fold, HITS_PER_PAGE, WORD, type SearchHit, type SearchResult } from '../../../contract/search.ts';
import type { Log } from '../../activity/log.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { messageOf } from '../../support/errors.ts';
import * as store from '../../store/tables/search.ts';

/** A chat's further hits are shown only if there is room after those of all other chats. */
const HITS_PER_CHAT = 3;
/** Few enough that a streaming reply does not stutter while they are indexed. */
const MESSAGES_PER_TURN = 200;
const BACKGROUND_PAUSE_MS = 20;

/** Full-text search over every branch of every chat. A message is indexed once, when it is finished. */
export class Search {
  readonly #database: Database;
  readonly #log: Log;
  #isDue = false;

  constructor({ database, log }: { database: Database; log: Log }) {
    this.#database = database;
    this.#log = log;
    this.indexSoon();
  }

  /** The first page of hits. */
  async find(query: string): Promise<SearchHit[]> {
    return (await this.newest(query, HITS_PER_PAGE)).hits;
  }

  /** The newest hits, once every finished message has been indexed. */
  async newest(query: string, limit: number, signal?: AbortSignal): Promise<SearchResult> {
    const phrases = phrasesOf(query);
    if (phrases.length === 0) return { hits: [], more: false };
    while (this.#indexSome()) await nextTurn(undefined, { signal });
    const found = fairShare(store.matches(this.#database, phrases), limit + 1);
    const hits = store
      .readHits(this.#database, found.slice(0, limit))
      .map(({ text, ...hit }) => ({ ...hit, snippet: snippetOf(text, phrases) }));
    return { hits, more: found.length > limit };
  }

  /** Works through a backlog, as after an import, so that no search has to wait for it. */
  indexSoon(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    setTimeout(() => {
      this.#isDue = false;
      try {
        if (this.#database.open && this.#indexSome()) this.indexSoon();
      } catch (error) {
        this.#log.warn(`Indexing chats failed (${messageOf(error)}). The next search will try again.`);
      }
    }, BACKGROUND_PAUSE_MS).unref();
  }

  /** False if there was nothing to do. */
  #indexSome(): boolean {
    if (!store.hasBacklog(this.#database)) return false;
    store.indexBacklog(this.#database, MESSAGES_PER_TURN, termsOf);
    return true;
  }
}

function fairShare(matches: Iterable<store.Match>, limit: number): store.Match[] {
  const first: store.Match[] = [];
  const further: store.Match[] = [];
  const counts = new Map<string, number>();
  for (const match of matches) {
    const count = counts.get(match.chatId) ?? 0;
    counts.set(match.chatId, count + 1);
    (count < HITS_PER_CHAT ? first : further).push(match);
    if (first.length === limit) break;
  }
  return [...first, ...further].slice(0, limit);
}

/** Terms that must follow one another. The last may be only the start of a word. */
type Phrase = string[];

/** A pasted page is looked for by its beginning. */
const MAX_QUERY_CHARACTERS = 200;

/** The words of a text as the index holds them, with a space between each two. */
function termsOf(text: string): string {
  return fold(text.match(WORD)?.join(' ') ?? '');
}

/** A phrase for each stretch between spaces. Punctuation only parts words, so nothing typed is an operator. */
function phrasesOf(query: string): Phrase[] {
  const stretches = query.trim().slice(0, MAX_QUERY_CHARACTERS).split(/\s+/).map(termsOf);
  return [...new Set(stretches)].filter((terms) => terms !== '').map((terms) => terms.split(' '));
}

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
function snippetOf(content: string, phrases: Phrase[]): SearchHit['snippet'] {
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
