import { create } from 'zustand';
import type { Client } from '../../contract/rpc/contract.ts';
import { openChannel, type Failure } from './transports.ts';

interface Connection {
  status: 'connecting' | 'open' | Failure;
  client: Client | null;
}

const RETRY_MS = 1000;

export const useConnection = create<Connection>(() => ({ status: 'connecting', client: null }));

/** Runs for the life of the page. */
export async function stayConnected(): Promise<never> {
  for (;;) {
    const channel = await openChannel();
    if (typeof channel === 'string') {
      useConnection.setState({ status: channel });
    } else {
      useConnection.setState({ status: 'open', client: channel.client });
      await channel.closed;
      useConnection.setState({ status: 'lost', client: null });
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

export function api(): Client {
  const { client } = useConnection.getState();
  if (!client) throw new Error('Gesso is not connected. Try again once it is back.');
  return client;
}

export type OpenStream<T> = (client: Client, options: { signal: AbortSignal }) => Promise<AsyncIterable<T>>;

/** Follows a stream, from its start again on each new connection, until the returned function is called. */
export function subscribe<T>(
  open: OpenStream<T>,
  onValue: (value: T) => void,
  onError: (error: unknown) => void,
): () => void {
  const controller = new AbortController();
  const { signal } = controller;

  async function follow(client: Client | null): Promise<void> {
    if (!client) return;
    try {
      for await (const value of await open(client, { signal })) {
        if (!signal.aborted) onValue(value);
      }
    } catch (error) {
      // A lost connection has its own notice; every stream ending with it is no news.
      if (!signal.aborted && useConnection.getState().client === client) onError(error);
    }
  }

  void follow(useConnection.getState().client);
  const unsubscribe = useConnection.subscribe(({ client }) => void follow(client));
  return () => {
    unsubscribe();
    controller.abort();
  };
}
