import { createORPCClient } from '@orpc/client';
import { RPCLink as PortLink } from '@orpc/client/message-port';
import { RPCLink as SocketLink } from '@orpc/client/websocket';
import { PORT_GRANT, PORT_REQUEST, SOCKET_PATH } from '../../contract/app.ts';
import type { Client } from '../../contract/rpc/contract.ts';

export interface Channel {
  client: Client;
  closed: Promise<unknown>;
}

/** `locked`: Gesso is running, and this page lacks the secret of its launch address. */
export type Failure = 'lost' | 'locked';

const SECRET_KEY = 'gesso.secret';
const GRANT_TIMEOUT_MS = 5000;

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

export const openChannel = location.protocol === 'http:' ? openSocket : openPort;
