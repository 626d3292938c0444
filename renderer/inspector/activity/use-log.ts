import { useEffect, useState } from 'react';
import type { LogLine } from '../../../contract/activity.ts';
import { subscribe } from '../../connection/connection.ts';
import { reportError } from '../../components/toasts.ts';

/** The log file has the rest. */
const KEPT_LINES = 5000;
const REDRAW_MS = 100;

/** The newest lines of the log. However fast they come, memory and redrawing stay bounded. */
export function useLog(): LogLine[] {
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
