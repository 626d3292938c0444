import { useState } from 'react';
import { messageOf } from './toasts.ts';

interface Submission {
  /** Whether `submit` would do anything. */
  ready: boolean;
  error: string | null;
  submit: () => void;
  clearError: () => void;
}

/** Does `work` when it is `allowed`, once at a time. `refusal` is the sentence that comes before an error. */
export function useSubmission(allowed: boolean, refusal: string, work: () => Promise<void>): Submission {
  const [pending, setPending] = useState(false);
  const [error, setError] = useState<string | null>(null);
  const ready = allowed && !pending;

  function submit(): void {
    if (!ready) return;
    setPending(true);
    setError(null);
    void Promise.try(work)
      .catch((failure: unknown) => setError(`${refusal} ${messageOf(failure)}`))
      .finally(() => setPending(false));
  }

  return { ready, error, submit, clearError: () => setError(null) };
}
