import { create } from 'zustand';
import type {
  HubAccess,
  HubAnswer,
  HubFit,
  HubListing,
  HubProblem,
  Quantization,
} from '../../contract/hub.ts';
import { api } from '../connection/connection.ts';
import { focusOnceShown } from './commands.ts';
import { attempt, messageOf } from '../components/toasts.ts';
import { showModels } from './view.ts';

// Every request starts here, from a click or a key. No component asks for anything by being shown.

export const SEARCH_ID = 'hub-search';

export interface Search {
  query: string;
  listings: HubListing[];
  cursor: string | null;
  busy: boolean;
  problem: HubProblem | null;
}

export interface OpenRepo {
  repo: string;
  quantizations: Quantization[] | null;
  /** The user's choice, if they have made one. */
  contextLength?: number;
  fit: HubFit | null;
  busy: boolean;
  problem: HubProblem | null;
}

interface HubView {
  /** What the search field holds. */
  typed: string;
  search: Search | null;
  open: OpenRepo | null;
  access: HubAccess | null;
}

export const useHub = create<HubView>(() => ({ typed: '', search: null, open: null, access: null }));

const requests = { search: new AbortController(), open: new AbortController() };

/** Cancels the request before it. Resolves to nothing if it is cancelled in its turn. */
async function ask<T>(
  kind: keyof typeof requests,
  request: (options: { signal: AbortSignal }) => Promise<HubAnswer<T>>,
): Promise<HubAnswer<T> | undefined> {
  requests[kind].abort();
  const { signal } = (requests[kind] = new AbortController());
  const answer = await Promise.try(() => request({ signal })).catch((error: unknown) => ({
    problem: { kind: 'other', message: messageOf(error) } as const,
  }));
  return signal.aborted ? undefined : answer;
}

async function fetchPage(before: Search): Promise<void> {
  const { query, listings, cursor } = before;
  useHub.setState({ search: { ...before, busy: true, problem: null } });
  const answer = await ask('search', (options) =>
    api().hub.search({ query, cursor: cursor ?? undefined }, options),
  );
  if (!answer) return;
  if ('problem' in answer) {
    useHub.setState({ search: { ...before, ...answer, busy: false } });
    return;
  }
  // The ranking may shift between two pages.
  const fresh = answer.value.listings.filter(({ repo }) => !listings.some((known) => known.repo === repo));
  const search = {
    query,
    listings: [...listings, ...fresh],
    cursor: answer.value.cursor,
    busy: false,
    problem: null,
  };
  useHub.setState({ search });
}

export function search(query: string): void {
  closeRepo();
  useHub.setState({ typed: query });
  void fetchPage({ query, listings: [], cursor: null, busy: true, problem: null });
}

/** The next page, or the one that failed. */
export function searchOn(): void {
  const { search } = useHub.getState();
  if (search && !search.busy) void fetchPage(search);
}

export function clearSearch(): void {
  closeRepo();
  requests.search.abort();
  useHub.setState({ typed: '', search: null });
}

async function fetchRepo(before: OpenRepo): Promise<void> {
  const { repo, contextLength } = before;
  const show = (change: Partial<OpenRepo>): void => {
    useHub.setState(({ open }) => ({ open: open && { ...open, ...change } }));
  };
  useHub.setState({ open: { ...before, busy: true, problem: null } });
  if (before.quantizations === null) {
    const listed = await ask('open', (options) => api().hub.quantizations({ repo }, options));
    if (listed) show('problem' in listed ? { ...listed, busy: false } : { quantizations: listed.value });
    if (!listed || 'problem' in listed) return;
  }
  const fit = await ask('open', (options) => api().hub.fit({ repo, contextLength }, options));
  if (fit) show({ ...('problem' in fit ? fit : { fit: fit.value }), busy: false });
}

export function openRepo(repo: string): void {
  void fetchRepo({ repo, quantizations: null, fit: null, busy: true, problem: null });
}

export function closeRepo(): void {
  requests.open.abort();
  useHub.setState({ open: null });
}

/** At another context length, or again after a failure. */
export function checkFit(contextLength?: number): void {
  const { open } = useHub.getState();
  if (open) void fetchRepo({ ...open, contextLength: contextLength ?? open.contextLength });
}

/** Asks main, which does not ask the hub. */
export function readAccess(): void {
  attempt(async () => useHub.setState({ access: await api().hub.access() }));
}

/** Goes to the search field. */
export function searchHub(): void {
  showModels();
  focusOnceShown(SEARCH_ID);
}
