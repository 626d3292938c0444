import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { useApiStatus } from '../state/api-server.ts';

/** Shows from any screen that the API is on, or that it failed to start. */
export function ApiLight(): ReactNode {
  const status = useApiStatus();
  if (!status?.settings.enabled) return null;
  return (
    <span className={clsx('size-1.5 rounded-full', status.error === null ? 'bg-healthy' : 'bg-danger')} />
  );
}
