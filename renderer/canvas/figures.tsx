import type { ReactNode } from 'react';
import { speedAt } from '../../contract/canvas-display.ts';
import type { Cell, Frame } from '../../contract/canvas.ts';

const SIZE = 100;
const MOST_POINTS = 96;

/** The mean entropy of each step, drawn solid as far as the step on show. A long run is drawn in groups of steps. */
function EntropyCurve({ frames, position }: { frames: readonly Frame[]; position: number }): ReactNode {
  const steps = frames.flatMap(({ entropy }) => entropy ?? []);
  const stride = Math.ceil(steps.length / MOST_POINTS) || 1;
  const entropies = Array.from({ length: Math.ceil(steps.length / stride) }, (_, index) => {
    const group = steps.slice(index * stride, (index + 1) * stride);
    return group.reduce((sum, entropy) => sum + entropy) / group.length;
  });
  const highest = Math.max(...entropies, Number.MIN_VALUE);
  const points = entropies.map((entropy, index) => ({
    x: (SIZE * index) / Math.max(entropies.length - 1, 1),
    y: SIZE * (1 - entropy / highest),
  }));
  const stepsTaken = Math.max(position + 1 - (frames.length - steps.length), 0);
  const past = points.slice(0, Math.ceil(stepsTaken / stride));
  const head = past.at(-1);
  const spell = (line: typeof points): string => line.map(({ x, y }) => `${x},${y}`).join(' ');

  return (
    <div
      role="img"
      aria-label={`Entropy at each step, at most ${highest.toFixed(2)} nats`}
      className="relative h-9 border-b border-line-strong @max-4xl:absolute @max-4xl:top-1 @max-4xl:right-1 @max-4xl:left-22 @4xl:mt-3 @4xl:h-20"
    >
      <svg
        viewBox={`0 0 ${SIZE} ${SIZE}`}
        preserveAspectRatio="none"
        className="size-full overflow-visible fill-none *:[vector-effect:non-scaling-stroke]"
        strokeWidth={1.5}
        strokeLinejoin="round"
      >
        <polyline points={spell(points)} className="stroke-line-strong" />
        {head && <polygon points={`0,${SIZE} ${spell(past)} ${head.x},${SIZE}`} className="fill-accent/12" />}
        <polyline points={spell(past)} className="stroke-accent" />
      </svg>
      {head && (
        <span
          className="absolute size-2 -translate-1/2 rounded-full bg-accent ring-2 ring-canvas"
          style={{ left: `${head.x}%`, top: `${head.y}%` }}
        />
      )}
    </div>
  );
}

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
