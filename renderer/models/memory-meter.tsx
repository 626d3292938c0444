import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { partsIn, type LoadPlan, type MemoryParts } from '../../contract/engine.ts';
import { formatBytes } from '../../contract/format.ts';
import { Notice } from '../components/notice.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import type { Planned } from './use-plan.ts';

const COLOURS: Record<keyof MemoryParts, string> = {
  weights: 'bg-accent',
  experts: 'bg-accent/50',
  expertCache: 'bg-healthy',
  projector: 'bg-ink',
  context: 'bg-warning',
  engine: 'bg-muted',
};

interface BarProps {
  parts: ReturnType<typeof partsIn>;
  room: number;
  /** What the figure is measured against. */
  children: ReactNode;
  bytes: number;
  isRefused: boolean;
}

function Bar({ parts, bytes, room, isRefused, children }: BarProps): ReactNode {
  return (
    <div className="flex min-w-0 flex-1 flex-col gap-2">
      <p>
        <span className={clsx('text-base font-semibold tabular-nums', isRefused && 'text-danger')}>
          About {formatBytes(bytes)}
        </span>
        <span className="ml-1.5 text-muted"> {children}</span>
      </p>
      <div aria-hidden className="flex h-1.5 gap-px overflow-hidden rounded-full bg-selected">
        {parts.map((part) => (
          <div
            key={part.name}
            className={clsx('min-w-0.5 transition-[width]', COLOURS[part.name])}
            style={{ width: `${(100 * part.bytes) / Math.max(room, bytes)}%` }}
          />
        ))}
      </div>
      <ul className="flex flex-wrap gap-x-4 gap-y-1 text-xs text-muted tabular-nums">
        {parts.map((part) => (
          <li key={part.name} className="flex items-center gap-1.5">
            <span className={clsx('size-2 rounded-full', COLOURS[part.name])} />
            {part.label} {formatBytes(part.bytes)}
          </li>
        ))}
      </ul>
    </div>
  );
}

/** A GPU with memory of its own gets a bar of its own. */
function Meter({ plan }: { plan: LoadPlan }): ReactNode {
  const { memory, parts, available, unified, problem } = plan;
  const isApart = !unified && memory.vram > 0;
  const isRefused = problem !== null;
  return (
    <>
      <div className="flex gap-6">
        {isApart && (
          <Bar parts={partsIn(parts, 'vram')} bytes={memory.vram} room={available.vram} isRefused={isRefused}>
            of the GPU’s free {formatBytes(available.vram)}
          </Bar>
        )}
        <Bar
          parts={isApart ? partsIn(parts, 'ram') : partsIn(parts, 'ram', 'vram')}
          bytes={memory.ram + (isApart ? 0 : memory.vram)}
          room={available.ram}
          isRefused={isRefused}
        >
          of {isApart ? 'main memory’s' : 'this computer’s'} {formatBytes(available.ram)}
        </Bar>
      </div>
      {problem && <Notice level="error">{problem}</Notice>}
    </>
  );
}

/** The memory that a model would take with its context full. */
export function MemoryMeter({ plan, error, pending }: Planned): ReactNode {
  return (
    <section
      aria-label="Memory"
      aria-live="polite"
      aria-busy={pending}
      className="flex min-h-24 shrink-0 flex-col justify-center gap-2 border-t bg-panel px-5 py-3"
    >
      {plan && <Meter plan={plan} />}
      {error !== undefined && <Notice level="error">{error}</Notice>}
      {!plan && error === undefined && (
        <>
          <p className="text-muted">Working out the memory that it needs…</p>
          <ProgressBar label="Estimating" share={null} />
        </>
      )}
    </section>
  );
}
