import type { ReactNode } from 'react';
import { speedAt } from '../../contract/canvas-display.ts';
import type { Cell, Frame } from '../../contract/canvas.ts';
import { EntropyCurve } from './entropy-curve.tsx';

interface FigureProps {
  label: string;
  value: string | undefined;
  unit: string;
  className?: string;
  children?: ReactNode;
}

function Figure({ label, value, unit, className, children }: FigureProps): ReactNode {
  return (
    <div className={className}>
      <dt className="text-xs text-muted">{label}</dt>
      <dd aria-label={label} className="whitespace-nowrap tabular-nums">
        <span className="text-lg font-medium">{value ?? '–'}</span>{' '}
        <span className="text-xs text-muted">{value !== undefined && unit}</span>
        {children}
      </dd>
    </div>
  );
}

interface Props {
  frames: readonly Frame[];
  position: number;
  /** At the newest step. */
  cells: readonly Cell[];
  live: boolean;
}

/** The measurements of the step on show. */
export function Figures({ frames, position, cells, live }: Props): ReactNode {
  const frame = frames[position];
  const speed = frame ? speedAt(frame) : null;
  const open = cells.filter(({ state }) => state !== 'pinned' && state !== 'unused').length;
  const total = Math.max(open, frame?.accepted ?? 0);
  return (
    // In a narrow window they go last, and leave the top to the text.
    <dl className="grid grid-cols-2 gap-x-3 gap-y-4 @max-xl:order-first @max-xl:pt-3 @xl:@max-4xl:grid-cols-5">
      <Figure
        label="Step"
        value={frame?.step.toString()}
        unit={live ? '' : `of ${frames.at(-1)?.step ?? 0}`}
      />
      <Figure label="Accepted" value={frame?.accepted.toString()} unit={`of ${total}`} />
      <Figure label="Speed" value={speed?.toFixed(speed < 10 ? 1 : 0)} unit="tokens/s" />
      <Figure
        label="Time"
        value={frame && (frame.elapsedMs / 1000).toFixed(frame.elapsedMs < 1000 ? 2 : 1)}
        unit="s"
        className="@xl:@max-4xl:hidden"
      />
      <Figure label="Entropy" value={frame?.entropy?.toFixed(2)} unit="nats" className="relative col-span-2">
        <EntropyCurve frames={frames} position={position} />
      </Figure>
    </dl>
  );
}

export function Legend(): ReactNode {
  return (
    <div aria-hidden className="flex items-center gap-2 text-xs text-muted @max-4xl:hidden">
      Sure
      <span className="h-2 flex-1 rounded-full bg-linear-to-r from-accent/3 to-accent/40" />
      Unsure
    </div>
  );
}
