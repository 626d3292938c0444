import { once } from 'node:events';
import { createServer } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { networkInterfaces } from 'node:os';
import { getRequestListener } from '@hono/node-server';
import type { Services } from '../../services/services.ts';
import { hasCode, messageOf } from '../../support/errors.ts';
import { ServedModels, type Naming } from './core/served-models.ts';
import { checkExposure, LOOPBACK, type Access } from './http/access.ts';
import { createRoutes } from './routes.ts';
import { Traffic } from './core/traffic.ts';

/** Longer than clients keep an idle connection, so that none sends a request into one that is closing. */
const KEEP_ALIVE_MS = 120_000;

export type Policy = Access & Naming;

interface ApiOptions {
  host?: string;
  /** 0 is any free port. */
  port: number;
  /** Read for each request, so a change needs no restart. */
  policy: () => Policy;
  traffic?: Traffic;
}

export interface ApiServer {
  /** With the one for this machine first. */
  addresses: [string, ...string[]];
  /** Drops the requests under way. */
  close: () => Promise<void>;
}

export async function startApiServer(services: Services, options: ApiOptions): Promise<ApiServer> {
  const { host = LOOPBACK, port, policy, traffic = new Traffic(services.activity.log) } = options;
  checkExposure(host, policy().key);
  const routes = createRoutes({ services, traffic, models: new ServedModels(services, policy) }, policy);
  const listener = getRequestListener(routes.fetch, { overrideGlobalObjects: false });
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    void listener(request, response);
  });
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const problem = hasCode(error, 'EADDRINUSE')
      ? 'is already in use'
      : `cannot be used (${messageOf(error)})`;
    throw new Error(`Port ${port} ${problem}. Choose another port.`, { cause: error });
  }
  const stopScanning = services.library.finder.follow((error) => {
    services.activity.log.warn(`The search for models failed: ${messageOf(error)}`);
  });
  return {
    addresses: addressesOf(server.address() as AddressInfo),
    close: async () => {
      stopScanning();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

function addressesOf({ address, port }: AddressInfo): ApiServer['addresses'] {
  const at = (host: string): string => `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  if (address !== '0.0.0.0' && address !== '::') return [at(address)];
  const outward = Object.values(networkInterfaces())
    .flatMap((entries) => entries ?? [])
    .filter(({ family, internal }) => family === 'IPv4' && !internal);
  return [at(LOOPBACK), ...outward.map((entry) => at(entry.address))];
}
