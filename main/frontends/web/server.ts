import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, STATUS_CODES, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { getRequestListener } from '@hono/node-server';
import { WebSocketServer } from 'ws';
import type { Services } from '../../services/services.ts';
import { hasCode, messageOf } from '../../support/errors.ts';
import { ApiControl } from '../api/control.ts';
import { servePage } from '../page.ts';
import { createRouter } from '../rpc/router.ts';
import { serveSocket } from '../rpc/transports.ts';
import { checkHost, checkSocket, type Refusal } from './guards.ts';
import { Tickets } from './tickets.ts';

const LOOPBACK = '127.0.0.1';
/** A browser keeps a page's storage by port, so the same one is tried each time. */
const USUAL_PORT = 4377;

export interface WebServer {
  /** The secret is in the fragment, which a browser sends to no server. */
  address: string;
  /** An address that leads there once, and so is fit for a command line. */
  oneTimeAddress: () => string;
  close: () => void;
}

interface WebOptions {
  /** 0 is any free port. Without one: the usual port if it is free, else any. */
  port?: number;
  pageFolder?: string;
}

/** Serves the renderer, and the contract over a WebSocket, to a browser on this machine. */
export async function startWebServer(
  services: Services,
  { port, pageFolder }: WebOptions,
): Promise<WebServer> {
  const { log } = services.activity;
  const secret = randomBytes(32).toString('base64url');
  const launchPath = `/#secret=${secret}`;
  const tickets = new Tickets(launchPath);
  const api = new ApiControl(services);
  const router = createRouter(services, { kind: 'browser' }, api);
  const sockets = new WebSocketServer({ noServer: true });
  const page = getRequestListener((request) => servePage(request, pageFolder), {
    overrideGlobalObjects: false,
  });

  const server = createServer((request, response) => {
    const refusal = checkHost(request);
    if (refusal) response.writeHead(refusal.status, { 'Content-Type': 'text/plain' }).end(refusal.reason);
    else if (!tickets.redeem(request.url ?? '', response)) void page(request, response);
  });
  server.on('upgrade', (request, connection, head) => {
    const refusal = checkSocket(request, secret);
    if (refusal) {
      refuseUpgrade(connection, refusal);
      return;
    }
    sockets.handleUpgrade(request, connection, head, (socket) => {
      socket.on('error', (error) => log.warn(`A browser's connection failed: ${error.message}`));
      void serveSocket(router, socket);
    });
  });

  const bound = await listenOrExplain(server, port, (text) => log.info(text));
  const origin = `http://${bound.address}:${bound.port}`;
  return {
    address: origin + launchPath,
    oneTimeAddress: () => origin + tickets.issue(),
    close: (): void => {
      for (const socket of sockets.clients) socket.terminate();
      void api.close();
      server.close().closeAllConnections();
    },
  };
}

function refuseUpgrade(connection: Duplex, { status, reason }: Refusal): void {
  const destroy = (): void => void connection.destroy();
  connection.on('error', destroy);
  connection.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n${reason}`, destroy);
}

async function listenOrExplain(
  server: Server,
  port: number | undefined,
  tell: (text: string) => void,
): Promise<AddressInfo> {
  try {
    await once(server.listen(port ?? USUAL_PORT, LOOPBACK), 'listening');
  } catch (error) {
    const taken = hasCode(error, 'EADDRINUSE');
    if (port === undefined) {
      tell(`Port ${USUAL_PORT} is not available, so the app is served on another.`);
      return listenOrExplain(server, 0, tell);
    }
    const problem = taken ? 'is already in use' : `cannot be used (${messageOf(error)})`;
    throw new Error(`Port ${port} ${problem}. Choose another with --port.`, { cause: error });
  }
  return server.address() as AddressInfo;
}
