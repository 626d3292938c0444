import { clsx } from 'clsx';
import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatCompact, formatCount } from '../../contract/format.ts';
import type { HubListing } from '../../contract/hub.ts';
import { Button } from '../components/button.tsx';
import { Badge } from '../components/badge.tsx';
import { VisionBadge } from '../components/vision-badge.tsx';
import { Problem } from './problem.tsx';
import { Repository } from './repository.tsx';
import { closeRepo, openRepo, searchOn, useHub, type Search } from '../state/hub.ts';
import { Waiting } from './waiting.tsx';

const MONTH = new Intl.DateTimeFormat('en-US', { month: 'short', year: 'numeric' });

function Result({ listing }: { listing: HubListing }): ReactNode {
  const { repo, parameters, downloads, updatedAt } = listing;
  const open = useHub((hub) => (hub.open?.repo === repo ? hub.open : null));
  const [owner, name] = repo.split('/');
  const facts = [
    owner,
    parameters !== null && `${formatCompact(parameters)} parameters`,
    `${formatCompact(downloads)} downloads a month`,
    updatedAt !== null && `updated ${MONTH.format(updatedAt)}`,
  ];
  return (
    <li>
      <button
        type="button"
        aria-expanded={open !== null}
        className="flex w-full items-center gap-3 px-4 py-2.5 text-left -outline-offset-2 hover:bg-hover"
        onClick={() => (open ? closeRepo() : openRepo(repo))}
      >
        <span className="min-w-0 flex-1">
          <span className="flex items-center gap-2">
            <span className="truncate font-medium">{name}</span>
            {listing.vision && <VisionBadge />}
            {listing.gated && <Badge quiet>Gated</Badge>}
            {listing.private && <Badge quiet>Private</Badge>}
            {!listing.forText && <Badge quiet>Not for text</Badge>}
          </span>
          <span className="block truncate text-xs text-muted">{facts.filter(Boolean).join(' · ')}</span>
        </span>
        <ChevronRight className={clsx('text-muted transition-transform', open && 'rotate-90')} />
      </button>
      {open && <Repository open={open} />}
    </li>
  );
}

function Nothing({ query }: { query: string }): ReactNode {
  return (
    <div className="rounded-xl border border-dashed border-line-strong px-6 py-7 text-center">
      <p className="font-medium wrap-anywhere">
        {query === '' ? 'The hub lists no models' : `Nothing is called “${query}”`}
      </p>
      <p className="text-muted">
        The search looks at the names of GGUF models. Try fewer words, or part of one.
      </p>
    </div>
  );
}

export function Results({ search }: { search: Search }): ReactNode {
  const { query, listings, cursor, busy, problem } = search;
  const settled = !busy && !problem;
  return (
    <>
      <p role="status" className="sr-only">
        {settled &&
          `${formatCount(listings.length, 'result')}${cursor === null ? '' : ', and there are more'}`}
      </p>
      {listings.length > 0 && (
        <ul aria-label="Results" className="divide-y overflow-hidden rounded-xl border bg-raised">
          {listings.map((listing) => (
            <Result key={listing.repo} listing={listing} />
          ))}
        </ul>
      )}
      {problem && <Problem problem={problem} onRetry={searchOn} />}
      {!problem && cursor !== null && (
        <Button look="quiet" className="self-center" aria-disabled={busy} onClick={searchOn}>
          {busy ? 'Loading…' : 'Show more'}
        </Button>
      )}
      {busy && cursor === null && (
        <div className="rounded-xl border bg-raised px-4 py-6">
          <Waiting>Searching</Waiting>
        </div>
      )}
      {settled && cursor === null && listings.length === 0 && <Nothing query={query} />}
    </>
  );
}
