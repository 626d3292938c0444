import { clsx } from 'clsx';
import {
  memo,
  useEffect,
  useId,
  useMemo,
  useRef,
  useState,
  type CSSProperties,
  type KeyboardEvent,
  type ReactNode,
  type RefObject,
} from 'react';
import type { Overview } from '../../contract/traces.ts';
import { runsOf, type Run } from './runs.ts';
import { nextUnlikely, shadesOf } from './shades.ts';

const NEARBY = { rootMargin: '600px', scrollMargin: '600px' };

interface RunProps {
  overview: Overview;
  run: Run;
  /** Unshaded text that comes before it. */
  lead: string;
  /** The selected token, if it is in this run. */
  selected: number | undefined;
}

function Marks({ overview, run, selected = -1 }: Omit<RunProps, 'lead'>): ReactNode {
  return run.marks.map((mark) => {
    const holds = (index: number): boolean => index >= mark.first && index <= mark.last;
    const shades = shadesOf(overview, mark);
    return (
      <span
        key={mark.first}
        className="token"
        data-index={mark.first}
        data-selected={holds(selected) || undefined}
        data-picked={overview.picks.some(holds) || undefined}
        data-control={overview.controls.some(holds) || undefined}
        data-break={mark.text.startsWith('\n') || undefined}
        style={{ '--doubt': shades?.doubt ?? 0, '--entropy': shades?.entropy ?? 0 } as CSSProperties}
      >
        {mark.text}
      </span>
    );
  });
}

/** Far from the screen it is plain text, so a long reply costs no more than a short one. */
const TokenRun = memo(function TokenRun({ lead, ...props }: RunProps): ReactNode {
  const { run, selected } = props;
  const element = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (changes) => setNear(changes.at(-1)?.isIntersecting ?? false),
      NEARBY,
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);

  return (
    <div ref={element} className={clsx(run.reasoning && 'border-l-2 pl-4 text-sm leading-6.5')}>
      {lead && <span className="text-muted">{lead}</span>}
      {near || selected !== undefined ? <Marks {...props} /> : run.marks.map(({ text }) => text).join('')}
    </div>
  );
});

interface Props {
  ref: RefObject<HTMLDivElement | null>;
  overview: Overview;
  selected: number | undefined;
  onSelect: (index: number) => void;
  onEnter: () => void;
}

function indexOf(element: Element | null): number | undefined {
  const index = element?.closest<HTMLElement>('.token')?.dataset.index;
  return index === undefined ? undefined : Number(index);
}

export function revealSelected(within: Element | null): void {
  within?.querySelector('.token[data-selected]')?.scrollIntoView({ block: 'nearest' });
}

/** The token that is nearest to the selected one on the line above or below. */
function onNextLine(text: Element, direction: 1 | -1): number | undefined {
  const from = text.querySelector('[data-selected]')?.getClientRects()[0];
  if (!from) return undefined;
  const distanceTo = (token: Element): number => {
    const box = token.getClientRects()[0];
    const rise = box ? (box.top - from.top) * direction : 0;
    if (!box || rise < from.height / 2) return Infinity;
    return Math.round(rise / from.height) * text.clientWidth + Math.abs(box.left - from.left);
  };
  const [nearest] = Array.from(text.querySelectorAll('.token'), (token) => ({
    token,
    distance: distanceTo(token),
  }))
    .filter(({ distance }) => distance < Infinity)
    .sort((one, other) => one.distance - other.distance);
  return indexOf(nearest?.token ?? null);
}

/** A reply as the tokens that it is made of. It is one stop for Tab, and the arrow keys move within it. */
export function TokenText({ ref, overview, selected, onSelect, onEnter }: Props): ReactNode {
  const helpId = useId();
  const runs = useMemo(() => runsOf(overview), [overview]);
  const { lead, texts } = overview;
  const leadsInto = (part: 'reasoning' | 'content'): number =>
    runs.findIndex(({ reasoning }) => reasoning === (part === 'reasoning'));
  const [reasoningRun, contentRun] = [leadsInto('reasoning'), leadsInto('content')];

  useEffect(() => {
    revealSelected(ref.current);
  }, [ref, selected]);

  function targetOf({ key, shiftKey, currentTarget }: KeyboardEvent): number | undefined {
    if (key === 'End') return texts.length - 1;
    if (key === 'Home' || (selected === undefined && /^(Arrow|Enter)/.test(key))) return 0;
    if (selected === undefined || !key.startsWith('Arrow')) return undefined;
    const direction = key === 'ArrowRight' || key === 'ArrowDown' ? 1 : -1;
    if (key === 'ArrowUp' || key === 'ArrowDown') return onNextLine(currentTarget, direction) ?? selected;
    if (shiftKey) return nextUnlikely(overview, selected, direction);
    return Math.min(Math.max(selected + direction, 0), texts.length - 1);
  }

  return (
    <div
      ref={ref}
      role="application"
      aria-label="Tokens"
      aria-describedby={helpId}
      tabIndex={0}
      className={`tokens ${selected === undefined ? '' : 'outline-none!'}`}
      onClick={({ target }) => {
        const index = indexOf(target instanceof Element ? target : null);
        if (index !== undefined && getSelection()?.isCollapsed) onSelect(index);
      }}
      onKeyDown={(event) => {
        const target = event.altKey || event.metaKey || event.ctrlKey ? undefined : targetOf(event);
        if (target !== undefined) onSelect(target);
        else if (event.key === 'Enter') onEnter();
        else return;
        event.preventDefault();
      }}
    >
      <p id={helpId} hidden>
        Arrow keys choose a token, and with Shift skip to an unlikely one. Enter moves to its alternatives.
      </p>
      {lead.reasoning && reasoningRun < 0 && (
        <p className="border-l-2 pl-4 text-sm text-muted">{lead.reasoning}</p>
      )}
      {runs.map((run, index) => {
        const [first = 0, last = 0] = [run.marks[0]?.first, run.marks.at(-1)?.last];
        return (
          <TokenRun
            key={first}
            overview={overview}
            run={run}
            lead={index === reasoningRun ? lead.reasoning : index === contentRun ? lead.content : ''}
            selected={selected !== undefined && selected >= first && selected <= last ? selected : undefined}
          />
        );
      })}
      {lead.content && contentRun < 0 && <p className="text-muted">{lead.content}</p>}
    </div>
  );
}
