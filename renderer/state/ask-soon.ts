import { messageOf } from '../components/toasts.ts';

/**
 * For an effect whose inputs change in bursts. It asks after `settleMs`, and returns the effect's clean-up, after
 * which nothing is asked and no answer is passed on.
 */
export function askSoon<Value>(
  settleMs: number,
  ask: (signal: AbortSignal) => Promise<Value>,
  onAnswer: (value: Value) => void,
  onError: (message: string) => void,
): () => void {
  const stop = new AbortController();
  const { signal } = stop;
  const timer = setTimeout(() => {
    Promise.try(ask, signal).then(
      (value) => {
        if (!signal.aborted) onAnswer(value);
      },
      (error: unknown) => {
        if (!signal.aborted) onError(messageOf(error));
      },
    );
  }, settleMs);
  return () => {
    clearTimeout(timer);
    stop.abort();
  };
}
