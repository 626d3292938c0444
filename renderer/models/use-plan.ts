import { useEffect, useState } from 'react';
import type { LoadPlan } from '../../contract/engine.ts';
import type { LoadOptions } from '../../contract/load-options.ts';
import { useConnection } from '../connection/connection.ts';
import { askSoon } from '../state/ask-soon.ts';

/** A slider passes many values on its way. */
const SETTLE_MS = 80;

export interface Planned {
  /** The latest that there has been. It is stale while `pending`. */
  plan?: LoadPlan;
  error?: string;
  pending: boolean;
}

/** What loading a model would come to, asked again whenever its `resolved` options change. */
export function usePlan(name: string, resolved: LoadOptions, loadable: boolean): Planned {
  const client = useConnection((connection) => connection.client);
  const key = JSON.stringify([name, resolved]);
  const [answer, setAnswer] = useState<Omit<Planned, 'pending'> & { key?: string }>({});
  useEffect(() => {
    if (!client || !loadable) return;
    return askSoon(
      SETTLE_MS,
      () => client.models.plan({ name }),
      (plan) => setAnswer({ plan, key }),
      (error) => setAnswer({ error, key }),
    );
  }, [client, name, key, loadable]);
  return { ...answer, pending: answer.key !== key };
}
