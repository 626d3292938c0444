import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRemote } from '../../state/remote.ts';
import { EngineCard } from './engine-card.tsx';
import { Log } from './log.tsx';
import { Swaps } from './swaps.tsx';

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

export function ActivityPanel(): ReactNode {
  return (
    <>
      <section
        aria-label="What is running"
        tabIndex={0}
        className="max-h-2/3 shrink-0 overflow-y-auto px-5 pt-2 pb-4 -outline-offset-2"
      >
        <EngineCard />
        <Swaps />
        <h2 className="mt-5 mb-1 font-semibold">How replies were made</h2>
        <Outcomes />
      </section>
      <Log />
    </>
  );
}
