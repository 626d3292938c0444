import { ArrowDown } from 'lucide-react';
import { useEffect, useRef, useState, type ReactElement, type ReactNode } from 'react';
import { Virtualizer } from 'virtua';
import type { LogLine } from '../../../contract/activity.ts';
import { formatCount } from '../../../contract/format.ts';
import { Button } from '../../components/button.tsx';
import { CopyButton } from '../../components/copy-button.tsx';
import { reportError } from '../../components/toasts.ts';
import { useFollow } from '../../components/use-follow.ts';
import { subscribe } from '../../connection/connection.ts';

/** The log file has the rest. */
const KEPT_LINES = 5000;
const REDRAW_MS = 100;

/** The newest lines of the log. However fast they come, memory and redrawing stay bounded. */
function useLog(): LogLine[] {
  const [shown, setShown] = useState<LogLine[]>([]);

  useEffect(() => {
    let lines: LogLine[] = [];
    let timer: number | undefined;
    const show = (): void => {
      timer = undefined;
      setShown(lines);
    };
    const unsubscribe = subscribe(
      (client, options) => {
        // Each connection begins with the recent lines again.
        lines = [];
        return client.activity.log(undefined, options);
      },
      (batch) => {
        lines = lines.concat(batch).slice(-KEPT_LINES);
        timer ??= window.setTimeout(show, REDRAW_MS);
      },
      reportError,
    );
    return () => {
      unsubscribe();
      clearTimeout(timer);
    };
  }, []);

  return shown;
}

const CLOCK = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const COLOURS = { info: '', warn: 'text-warning', error: 'text-danger' };

function renderLine({ id, time, level, text }: LogLine): ReactElement {
  return (
    <p key={id} className="flex gap-2.5 py-0.5">
      <time className="text-muted tabular-nums">{CLOCK.format(time)}</time>
      <span className={`min-w-0 wrap-anywhere whitespace-pre-wrap ${COLOURS[level]}`}>{text}</span>
    </p>
  );
}

function asText(lines: LogLine[]): string {
  return lines
    .map(({ time, level, text }) => `${new Date(time).toISOString()} [${level}] ${text}`)
    .join('\n');
}

export function Log(): ReactNode {
  const lines = useLog();
  const scroller = useRef<HTMLDivElement>(null);
  const { following, follow } = useFollow(scroller);
  // While the user reads further up, the list stands still, and no line is dropped from under them.
  const [shown, setShown] = useState(lines);
  if (following && shown !== lines) setShown(lines);
  const unseen = (lines.at(-1)?.id ?? 0) - (shown.at(-1)?.id ?? 0);

  return (
    <div className="relative flex min-h-0 flex-1 flex-col border-t">
      <div className="flex h-10 shrink-0 items-center justify-between pr-2.5 pl-5">
        <h2 className="font-semibold">Log</h2>
        <CopyButton label="Copy log" text={() => asText(lines)} />
      </div>
      <div
        ref={scroller}
        role="log"
        aria-label="Log"
        aria-live="off"
        tabIndex={0}
        className="flex-1 overflow-y-auto px-5 pb-3 text-xs -outline-offset-2 select-text [overflow-anchor:none]"
      >
        <div>
          <Virtualizer scrollRef={scroller} data={shown}>
            {renderLine}
          </Virtualizer>
          {shown.length === 0 && <p className="text-sm text-muted">Nothing yet.</p>}
        </div>
      </div>
      {!following && (
        <Button className="absolute bottom-3 self-center rounded-full! shadow-soft" onClick={follow}>
          <ArrowDown className="size-3.5" />
          {unseen > 0 ? formatCount(unseen, 'new line') : 'Latest'}
        </Button>
      )}
    </div>
  );
}
