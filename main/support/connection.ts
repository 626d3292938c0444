import { once } from 'node:events';
import { setDefaultCACertificates } from 'node:tls';
import { Worker } from 'node:worker_threads';
import { EnvHttpProxyAgent, fetch, Pool, type Dispatcher, type RequestInit, type Response } from 'undici';
import { causeOf, UNTRUSTED } from './errors.ts';
import { unlessAborted } from './unless-aborted.ts';

/** In the form of the variables of these names. An empty string is none. */
export interface Proxies {
  httpProxy: string;
  httpsProxy: string;
  noProxy: string;
}

const DIRECT: Proxies = { httpProxy: '', httpsProxy: '', noProxy: '' };

const READ_CERTIFICATES = `
  const { getCACertificates } = process.getBuiltinModule('node:tls');
  const { parentPort } = process.getBuiltinModule('node:worker_threads');
  parentPort.postMessage([...getCACertificates('default'), ...getCACertificates('system')]);
`;

let trustingSystem: Promise<void> | undefined;

/** Reading a keychain blocks its thread, on some Macs for 40 seconds. */
async function trustSystemCertificates(): Promise<void> {
  const [certificates] = (await once(new Worker(READ_CERTIFICATES, { eval: true }), 'message')) as [string[]];
  setDefaultCACertificates(certificates);
}

/** How Gesso reaches another computer, be it the hub or a remote engine. */
export class Connection {
  readonly #options: { allowH2: false; headersTimeout: number; bodyTimeout: number };
  readonly #proxiesFor: (origin: string) => Promise<Proxies>;
  readonly #agents = new Map<string, Dispatcher>();
  readonly #dispatcher: Dispatcher;
  #closed = false;

  /** A request fails once the server has sent nothing for `silenceMs`. `proxiesFor` is asked at each redirect too. */
  constructor(
    silenceMs: number,
    proxiesFor: (origin: string) => Promise<Proxies> = () => Promise.resolve(DIRECT),
  ) {
    // HTTP/2 has a window of its own, which holds a distant server to a few megabytes a second.
    this.#options = { allowH2: false, headersTimeout: silenceMs, bodyTimeout: silenceMs };
    this.#proxiesFor = proxiesFor;
    this.#dispatcher = this.#agentFor(DIRECT).compose(() => (request, handler) => {
      void this.#dispatch(request, handler);
      return true;
    });
  }

  /**
   * The system's certificates are read only for a server that Node's own do not vouch for, as behind a company's
   * proxy. Nothing has been sent to such a server yet, so the request can be made again.
   */
  async fetch(url: string, request: RequestInit): Promise<Response> {
    const send = (): Promise<Response> => fetch(url, { ...request, dispatcher: this.#dispatcher });
    try {
      return await send();
    } catch (error) {
      if (!UNTRUSTED.test(causeOf(error).code)) throw error;
      await unlessAborted((trustingSystem ??= trustSystemCertificates()), request.signal ?? undefined);
      return send();
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#agents.values().map((agent) => agent.destroy()));
  }

  async #dispatch(request: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): Promise<void> {
    try {
      const proxies = await this.#proxiesFor(String(request.origin));
      if (this.#closed) throw new Error('The connection was closed.');
      // The options go with each request, since undici passes an agent's own on to few kinds of proxy.
      this.#agentFor(proxies).dispatch({ ...request, ...this.#options }, handler);
    } catch (error) {
      // As undici itself does for a request that never started, and so has no controller.
      handler.onResponseError?.(null as never, error as Error);
    }
  }

  #agentFor(proxies: Proxies): Dispatcher {
    const key = JSON.stringify(proxies);
    const clientFactory = (proxy: URL): Dispatcher => new Pool(proxy, this.#options);
    const agent = this.#agents.get(key) ?? new EnvHttpProxyAgent({ ...proxies, clientFactory });
    this.#agents.set(key, agent);
    return agent;
  }
}
