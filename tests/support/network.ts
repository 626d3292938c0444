import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request as forward, type IncomingMessage, type ServerResponse } from 'node:http';
import { createSecureServer } from 'node:http2';
import { connect, type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { temporaryHome } from './home.ts';

/** Every answer is held back this long, as on a line to another continent. */
const DELAY_MS = 40;

let keys: string | undefined;

/** The path of a certificate for 127.0.0.1 that nobody trusts. Its key lies beside it. */
export function certificatePath() {
  if (keys === undefined) {
    keys = temporaryHome();
    const request = 'req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=gesso-test';
    const options = { cwd: keys, stdio: 'pipe' } as const;
    execFileSync('openssl', [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], options);
  }
  return join(keys, 'cert.pem');
}

/** A server with TLS that prefers HTTP/2, as the hub's do. It notes the version of each request. */
async function listenSecurely() {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) =>
    readFileSync(join(certificatePath(), '..', name)),
  );
  const server = createSecureServer({ key, cert, allowHTTP1: true }).listen(0, '127.0.0.1');
  const sockets: Socket[] = [];
  const versions: string[] = [];
  server.on('connection', (socket: Socket) => sockets.push(socket));
  for (const event of ['request', 'connect'])
    server.on(event, ({ httpVersion }) => versions.push(httpVersion));
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  await once(server, 'listening');
  return { server, versions, origin: `https://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** Puts TLS, HTTP/2 and a delay before one of our plain servers. `moved` gives the fronts of those that it redirects to. */
export async function secureFront(origin: string, moved: Record<string, string> = {}) {
  const front = await listenSecurely();
  front.server.on('request', (request: IncomingMessage, response: ServerResponse) => {
    const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => name[0] !== ':'));
    const relay = (answer: IncomingMessage) => {
      const passed = Object.entries(answer.headers).filter(([name]) => /^(content-|location)/.test(name));
      for (const [name, value] of passed) {
        response.setHeader(
          name,
          String(value).replace(/^http:\/\/[^/]+/, (plain) => moved[plain]),
        );
      }
      setTimeout(() => answer.pipe(response.writeHead(answer.statusCode ?? 502)), DELAY_MS);
    };
    request.pipe(forward(origin + String(request.url), { method: request.method, headers }, relay));
  });
  return front;
}

/** A proxy with TLS that opens tunnels to the given origins, and to no other. */
export async function tunnellingProxy(...origins: string[]) {
  const proxy = await listenSecurely();
  const tunnels = new Set<string>();
  proxy.server.on('connect', ({ url = '' }: IncomingMessage, client: Socket) => {
    const origin = `https://${url}`;
    if (!origins.includes(origin)) return client.destroy();
    tunnels.add(origin);
    const server = connect(Number(new URL(origin).port), '127.0.0.1');
    for (const socket of [client, server]) socket.on('error', () => undefined);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    return client.pipe(server).pipe(client);
  });
  return { ...proxy, tunnels };
}
