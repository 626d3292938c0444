import { createORPCClient } from '@orpc/client';
import { RPCLink as PortLink } from '@orpc/client/message-port';
import { RPCLink as SocketLink } from '@orpc/client/websocket';
import { create } from 'zustand';
import { PORT_GRANT, PORT_REQUEST, SOCKET_PATH } from '../../contract/app.ts';
import type { Client } from '../../contract/rpc/contract.ts';

interface Connection {
  status: 'connecting' | 'open' | Failure;
  client: Client | null;
}

interface Channel {
  client: Client;
  closed: Promise<unknown>;
}

/** `locked`: Gesso is running, and this page lacks the secret of its launch address. */
type Failure = 'lost' | 'locked';

const RETRY_MS = 1000;
const GRANT_TIMEOUT_MS = 5000;
const SECRET_KEY = 'gesso.secret';

export const useConnection = create<Connection>(() => ({ status: 'connecting', client: null }));

/** Runs for the life of the page. */
export async function stayConnected(): Promise<never> {
  for (;;) {
    const channel = await (location.protocol === 'http:' ? openSocket() : openPort());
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

function once(target: EventTarget, type: string): Promise<Event> {
  return new Promise((resolve) => {
    target.addEventListener(type, resolve, { once: true });
  });
}

async function openPort(): Promise<Channel | Failure> {
  const { promise, resolve } = Promise.withResolvers<MessagePort | undefined>();
  const receive = (event: MessageEvent): void => {
    if (event.source === window && event.data === PORT_GRANT) resolve(event.ports[0]);
  };
  window.addEventListener('message', receive);
  window.postMessage(PORT_REQUEST, '*');
  setTimeout(resolve, GRANT_TIMEOUT_MS);
  const port = await promise;
  window.removeEventListener('message', receive);
  if (!port) return 'lost';

  const client: Client = createORPCClient(new PortLink({ port }));
  port.start();
  return { client, closed: once(port, 'close') };
}

/** Moves the secret out of the address, where it would be bookmarked or shared, and to where every tab finds it. */
function takeSecret(): string | null {
  const secret = new URLSearchParams(location.hash.slice(1)).get('secret');
  if (secret) {
    localStorage.setItem(SECRET_KEY, secret);
    history.replaceState(null, '', location.pathname);
  }
  return localStorage.getItem(SECRET_KEY);
}

async function openSocket(): Promise<Channel | Failure> {
  const secret = takeSecret();
  if (!secret) return 'locked';

  const websocket = new WebSocket(`ws://${location.host}${SOCKET_PATH}?secret=${encodeURIComponent(secret)}`);
  const closed = once(websocket, 'close');
  const first = await Promise.race([once(websocket, 'open'), closed]);
  if (first.type === 'open') return { client: createORPCClient(new SocketLink({ websocket })), closed };

  // A page is never told why a socket failed. A server that still answers has refused the secret.
  return fetch('/', { method: 'HEAD', cache: 'no-store' }).then(
    () => 'locked',
    () => 'lost',
  );
}
