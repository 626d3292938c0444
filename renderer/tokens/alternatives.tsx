import { clsx } from 'clsx';
import { CornerDownRight } from 'lucide-react';
import type { KeyboardEvent, ReactNode } from 'react';
import { formatCount } from '../../contract/format.ts';
import type { Alternative, Step } from '../../contract/traces.ts';
import { TokenLabel } from './token-label.tsx';
import { describeVerdict, formatShare, removerOf } from './wording.ts';

const COLUMNS =
  'grid grid-cols-[minmax(0,1fr)_minmax(0,1.2fr)_minmax(0,1.2fr)_1rem] items-center gap-x-4 px-2.5 @max-lg:grid-cols-[minmax(0,1fr)_3rem_5.5rem] @max-lg:gap-x-2';

function Share({ share, className }: { share: number; className: string }): ReactNode {
  return (
    <span className="flex items-center gap-2">
      <span className="w-12 shrink-0 text-right text-xs tabular-nums">{formatShare(share)}</span>
      <span className="flex-1 @max-lg:hidden">
        <span
          className={clsx('block h-1.5 min-w-0.5 rounded-full', className)}
          style={{ width: `${100 * share}%` }}
        />
      </span>
    </span>
  );
}

function Outcome({ alternative }: { alternative: Alternative }): ReactNode {
  const remover = removerOf(alternative);
  if (alternative.chance === null) return <span className="text-xs text-muted">Unknown</span>;
  if (!remover) return <Share share={alternative.chance} className="bg-accent" />;
  return (
    <span className="truncate text-xs text-muted">
      <span className="@max-lg:hidden">Removed by </span>
      {remover}
    </span>
  );
}

function moveFocus(event: KeyboardEvent): void {
  const rows = [...event.currentTarget.querySelectorAll('button')];
  const at = rows.findIndex((row) => row === event.target);
  const target = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: rows.length - 1 }[event.key];
  if (target === undefined) return;
  event.preventDefault();
  rows[target]?.focus();
}

/** Brings a row into its list's view, and moves nothing around the list. */
function reveal(row: HTMLElement | null): void {
  const list = row?.closest('ul');
  if (row && list)
    list.scrollTop =
      row.offsetTop + row.offsetHeight > list.clientHeight ? row.offsetTop - list.clientHeight / 2 : 0;
}

export function Alternatives({ step, onPick }: { step: Step; onPick: (token: number) => void }): ReactNode {
  const { alternatives, tail } = step;
  return (
    <>
      <div
        aria-hidden
        className={clsx(COLUMNS, 'mx-1.5 pb-1 text-xs text-muted [scrollbar-gutter:stable] overflow-hidden')}
      >
        <span>Alternative</span>
        <span className="@max-lg:hidden">From the model</span>
        <span className="@max-lg:hidden">After sampling</span>
        <span className="text-right @lg:hidden">Model</span>
        <span className="@lg:hidden">Sampling</span>
      </div>
      <ul
        aria-label="Alternatives"
        className="relative mx-1.5 h-[min(11.375rem,22vh)] overflow-y-auto overscroll-contain [scrollbar-gutter:stable]"
        onKeyDown={moveFocus}
      >
        {alternatives.map((alternative) => {
          const { token, text, probability } = alternative;
          const current = token === step.token;
          return (
            <li key={token}>
              <button
                ref={current ? reveal : undefined}
                type="button"
                tabIndex={current ? 0 : -1}
                aria-current={current || undefined}
                aria-description={`Continue from here. ${formatShare(probability)} from the model, ${describeVerdict(alternative)}`}
                title={`Token ${token}`}
                className={clsx(
                  COLUMNS,
                  'group h-7 w-full rounded-md text-left -outline-offset-2',
                  current ? 'bg-selected' : 'hover:bg-hover',
                )}
                onClick={() => onPick(token)}
              >
                <TokenLabel text={text} className={clsx(current && 'font-semibold')} />
                <Share share={probability} className="bg-muted/45" />
                <Outcome alternative={alternative} />
                <CornerDownRight className="invisible size-3.5 text-accent group-hover:visible group-focus-visible:visible @max-lg:hidden" />
              </button>
            </li>
          );
        })}
      </ul>
      <p className="mt-1.5 flex justify-between gap-4 border-t px-4 py-2 text-xs text-muted short:py-1">
        <span className="truncate">
          Pick one to continue from it<span className="@max-lg:hidden">, as a new version</span>
        </span>
        {tail.count > 0 && (
          <span className="shrink-0 @max-md:hidden">
            {formatCount(tail.count, 'other token')}: {formatShare(tail.probability)}
          </span>
        )}
      </p>
    </>
  );
}
