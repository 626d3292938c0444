import { Equal, Split } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Comparison } from '../../contract/compare.ts';
import { formatCount } from '../../contract/format.ts';
import { partingOf, type Parting } from './parting.ts';

function Ways({ before, after }: Parting): ReactNode {
  return (
    <div className="mt-2 grid grid-cols-[minmax(0,max-content)_minmax(40%,1fr)] items-center select-text">
      {/* Cut at its start, since its end is what matters. */}
      <p dir="rtl" className="row-span-2 truncate text-muted not-empty:pr-2.5">
        {before && <bdi>{before}</bdi>}
      </p>
      {after.map((text, side) => (
        <p key={side} className="truncate border-l-2 border-accent/50 py-0.5 pl-2.5">
          <span className="mr-2 text-xs font-semibold text-accent">{side === 0 ? 'A' : 'B'}</span>
          {text.replaceAll('\n', '↵') || <i className="text-muted">ends here</i>}
        </p>
      ))}
    </div>
  );
}

function verdictOf(parting: ReturnType<typeof partingOf>, replies: Comparison['replies']): string {
  if (parting === 'same') return 'They are the same';
  if (parting?.words === 0) return 'They part at the first word';
  if (parting) return `They part after ${formatCount(parting.words, 'word')}`;
  if (replies.some(({ status }) => status === 'streaming')) return 'No difference yet';
  const silent = replies.some(({ parts }) => parts.length === 0);
  return silent ? 'Too little was written to compare' : 'No difference, as far as both were written';
}

/** Where two replies first part. */
export function Fork({ replies }: Pick<Comparison, 'replies'>): ReactNode {
  if (replies.some(({ status }) => status === 'failed')) return null;
  const parting = partingOf(...replies);
  const parted = parting !== null && parting !== 'same';
  const Icon = parted ? Split : Equal;
  return (
    <section aria-label="Where they part" className="mt-3 rounded-xl bg-tint px-4 py-3">
      <p role="status" className="flex items-center gap-2 font-medium">
        <Icon className="size-3.5 text-muted" />
        {verdictOf(parting, replies)}
      </p>
      {parted && <Ways {...parting} />}
    </section>
  );
}
