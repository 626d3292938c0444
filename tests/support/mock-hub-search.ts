import type { ServerResponse } from 'node:http';
import type { Repo } from './mock-hub.ts';

/** One page of `/api/models`. With `expand`, an entry holds its id and only the fields that were asked for. */
export function search(repos: Repo[], url: URL, signedIn: boolean, response: ServerResponse) {
  const { searchParams } = url;
  const hasGguf = ({ commits }: Repo) =>
    [...commits.values()].some((files) => files.keys().some((path) => path.endsWith('.gguf')));
  const words = searchParams.get('search')?.toLowerCase().split(' ') ?? [];
  const found = repos
    .filter(({ card }) => words.every((word) => card.id.toLowerCase().includes(word)))
    .filter(
      (repo) =>
        (signedIn || repo.access !== 'private') && (searchParams.get('filter') !== 'gguf' || hasGguf(repo)),
    )
    .map(({ card, access }) => ({
      downloads: 0,
      likes: 0,
      private: access === 'private',
      gated: access === 'gated' && 'auto',
      ...card,
    }));
  if (searchParams.get('sort') === 'downloads') found.sort((one, other) => other.downloads - one.downloads);
  const start = Number(atob(searchParams.get('cursor') ?? ''));
  const end = start + Number(searchParams.get('limit') ?? 1000);
  searchParams.set('cursor', btoa(String(end)));
  if (end < found.length) response.setHeader('link', `<${url.href}>; rel="next"`);
  const fields = ['id', ...searchParams.getAll('expand')];
  return found
    .slice(start, end)
    .map((entry) => Object.fromEntries(Object.entries(entry).filter(([field]) => fields.includes(field))));
}
