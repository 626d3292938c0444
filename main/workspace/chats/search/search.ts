import { setImmediate as nextTurn } from 'node:timers/promises';
import { HITS_PER_PAGE, type SearchHit, type SearchResult } from '../../../../contract/search.ts';
import type { Log } from '../../../activity/log.ts';
import type { Database } from '../../../store/sqlite/database.ts';
import * as store from '../../../store/tables/search.ts';
import { messageOf } from '../../../support/errors.ts';
import { snippetOf } from './snippet.ts';
import { phrasesOf, termsOf } from './terms.ts';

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

  /** It waits for the index to be whole. */
  async newest(query: string, limit: number, signal?: AbortSignal): Promise<SearchResult> {
    const phrases = phrasesOf(query);
    if (phrases.length === 0) return { hits: [], more: false };
    while (this.#indexSome()) await nextTurn(undefined, { signal });
    const found = fairShare(store.matches(this.#database, phrases), limit + 1);
    const hits = store
      .readHits(this.#database, found.slice(0, limit))
      .map(({ content, ...hit }) => ({ ...hit, snippet: snippetOf(content, phrases) }));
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
