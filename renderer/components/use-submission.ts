import { useState } from 'react';
import { messageOf } from './toasts.ts';

interface Submission<Given extends unknown[]> {
  /** Whether `submit` would do anything. */
  ready: boolean;
  pending: boolean;
  error: string | null;
  submit: (...given: Given) => void;
  clearError: () => void;
}

/** Does `work` when it is `allowed`, once at a time. `refusal` is the sentence that comes before an error. */
export function useSubmission<Given extends unknown[]>(
  allowed: boolean,
  refusal: string,
  work: (...given: Given) => Promise<void>,
): Submission<Given> {
  const [pending, setPending] = useState(false);
  const [error, setError] = useState<string | null>(null);
  const ready = allowed && !pending;

  function submit(...given: Given): void {
    if (!ready) return;
    setPending(true);
    setError(null);
    void Promise.try(work, ...given)
      .catch((failure: unknown) => setError(`${refusal} ${messageOf(failure)}`.trimStart()))
      .finally(() => setPending(false));
  }

  return { ready, pending, error, submit, clearError: () => setError(null) };
}
