import { useEffect, useState } from 'react';
import type { SearchResult } from '../../contract/search.ts';
import { api } from '../connection/connection.ts';
import { askSoon } from '../state/ask-soon.ts';

interface Answer extends SearchResult {
  query: string;
  error: string | null;
}

const NOTHING: Answer = { query: '', hits: [], more: false, error: null };

/** The messages that match. Those of the last query stay until the new ones are here, so that nothing flickers. */
export function useHits(query: string, limit: number): Answer {
  const [answer, setAnswer] = useState(NOTHING);
  if (query === '' && answer !== NOTHING) setAnswer(NOTHING);
  useEffect(() => {
    if (query === '') return;
    return askSoon(
      0,
      () => api().chats.search({ query, limit }),
      (result) => setAnswer({ ...result, query, error: null }),
      (error) => setAnswer({ ...NOTHING, query, error }),
    );
  }, [query, limit]);
  return answer;
}
