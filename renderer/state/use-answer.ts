import { useEffect, useEffectEvent, useRef, useState } from 'react';
import type { Client } from '../../contract/rpc/contract.ts';
import { useConnection } from '../connection/connection.ts';
import { messageOf } from '../components/toasts.ts';

export interface Answer<Value> {
  value?: Value;
  error?: string;
  /** Whether it answers an earlier question, and the latest is still under way. */
  stale: boolean;
}

/**
 * Asks main again whenever `key` changes, and keeps the last answer meanwhile. One question is under way at a time
 * and only the newest waits, so that a held key or a moving slider builds up no queue.
 */
export function useAnswer<Value>(key: string, ask: (client: Client) => Promise<Value>): Answer<Value> {
  const client = useConnection((connection) => connection.client);
  const [answer, setAnswer] = useState<{ key?: string; value?: Value; error?: string }>({});
  const turn = useRef(Promise.resolve());
  const question = useEffectEvent(() => ask);

  useEffect(() => {
    if (!client) return;
    const asking = question();
    let wanted = true;
    turn.current = turn.current.then(async () => {
      if (!wanted) return;
      try {
        setAnswer({ key, value: await asking(client) });
      } catch (error) {
        setAnswer({ key, error: messageOf(error) });
      }
    });
    return () => {
      wanted = false;
    };
  }, [client, key]);

  return { value: answer.value, error: answer.error, stale: answer.key !== key };
}
