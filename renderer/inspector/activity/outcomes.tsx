import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRemote } from '../../state/remote.ts';

export function Outcomes(): ReactNode {
  const outcomes = useRemote((remote) => remote.outcomes);
  if (outcomes.length === 0) return <p className="text-muted">This fills in with your first reply.</p>;

  const warningsFirst = outcomes.toSorted(
    (a, b) => Number(b.level === 'warning') - Number(a.level === 'warning'),
  );
  return (
    <ul aria-label="Outcomes" className="-mx-2 flex flex-col gap-0.5 select-text">
      {warningsFirst.map(({ kind, level, message, count }) => (
        <li
          key={`${kind} ${message}`}
          title={kind}
          className={`flex gap-2 rounded-lg px-2 py-1.5 ${level === 'warning' ? 'bg-warning/10' : ''}`}
        >
          {level === 'warning' ? (
            <TriangleAlert role="img" aria-label="Warning" className="mt-0.75 size-3.5 text-warning" />
          ) : (
            <span className="mx-1 mt-1.75 size-1.5 shrink-0 rounded-full bg-line-strong" />
          )}
          <span className="min-w-0 flex-1 wrap-anywhere">{message}</span>
          <span className="mt-px text-xs text-muted tabular-nums">{count.toLocaleString('en-US')}×</span>
        </li>
      ))}
    </ul>
  );
}
