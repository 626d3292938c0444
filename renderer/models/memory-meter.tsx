import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import type { LoadPlan } from '../../contract/engine.ts';
import { formatBytes } from '../../contract/format.ts';
import { Notice } from '../components/notice.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import type { Planned } from './use-plan.ts';

function roomOf({ memory, available, unified }: LoadPlan): { bytes: number; text: string } {
  const { ram, vram } = available;
  if (unified || memory.vram === 0) return { bytes: ram, text: `of this computer’s ${formatBytes(ram)}` };
  const text = `${formatBytes(memory.vram)} of it on the GPU, which has ${formatBytes(vram)} free`;
  return { bytes: memory.ram + vram, text };
}

function Meter({ plan }: { plan: LoadPlan }): ReactNode {
  const { memory, weights, context, problem } = plan;
  const total = memory.ram + memory.vram;
  const room = roomOf(plan);
  const parts = [
    { label: 'Weights', bytes: weights, colour: 'bg-accent' },
    { label: 'Context', bytes: context, colour: 'bg-warning' },
    { label: 'Engine', bytes: Math.max(0, total - weights - context), colour: 'bg-muted' },
  ];
  return (
    <>
      <p>
        <span className={clsx('text-base font-semibold tabular-nums', problem && 'text-danger')}>
          About {formatBytes(total)}
        </span>
        <span className="ml-1.5 text-muted"> {room.text}</span>
      </p>
      <div aria-hidden className="flex h-1.5 gap-px overflow-hidden rounded-full bg-selected">
        {parts.map(({ label, bytes, colour }) => (
          <div
            key={label}
            className={clsx('min-w-0.5 transition-[width]', colour)}
            style={{ width: `${(100 * bytes) / Math.max(room.bytes, total)}%` }}
          />
        ))}
      </div>
      <ul className="flex gap-4 text-xs text-muted tabular-nums">
        {parts.map(({ label, bytes, colour }) => (
          <li key={label} className="flex items-center gap-1.5">
            <span className={clsx('size-2 rounded-full', colour)} />
            {label} {formatBytes(bytes)}
          </li>
        ))}
      </ul>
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
