import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { SOCKET_PATH } from '../../../contract/app.ts';

export interface Refusal {
  status: number;
  reason: string;
}

/** A site can point its own name at 127.0.0.1 (DNS rebinding), but its requests then carry that name. */
export function checkHost({ headers, socket }: IncomingMessage): Refusal | undefined {
  const allowed = ['127.0.0.1', 'localhost'].map(
    (name) => new URL(`http://${name}:${socket.localPort}`).host,
  );
  if (allowed.includes(headers.host ?? '')) return undefined;
  return { status: 403, reason: `Gesso answers only at ${allowed.join(' and ')}.` };
}

/** Any site may open a WebSocket to loopback, so the Origin keeps out sites, and the secret other local users. */
export function checkSocket(request: IncomingMessage, secret: string): Refusal | undefined {
  const refusal = checkHost(request);
  if (refusal) return refusal;
  const origin = `http://${request.headers.host}`;
  const url = URL.parse(request.url ?? '', origin);
  if (url?.pathname !== SOCKET_PATH) return { status: 404, reason: 'Not found.' };
  if (request.headers.origin !== origin) return { status: 403, reason: "Only Gesso's own page may connect." };
  if (!matches(url.searchParams.get('secret') ?? '', secret)) {
    return { status: 401, reason: 'Open the address that `gesso web` printed.' };
  }
  return undefined;
}

function matches(offered: string, secret: string): boolean {
  const [a, b] = [Buffer.from(offered), Buffer.from(secret)];
  return a.length === b.length && timingSafeEqual(a, b);
}
