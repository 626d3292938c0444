import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Response } from 'undici';
import { Connection, type Proxies } from '../../support/connection.ts';
import { VERSION } from '../../support/installation.ts';
import { connectionError, statusError, TransientError } from './failures.ts';
import type { HubSettings } from './settings.ts';
import { systemProxyFor } from './system-proxy.ts';

/** Enough to sit out most of the hub's rate limits. */
const MAX_PAUSE_MS = 60_000;
/** Few, so that someone who is offline hears it within a second. */
const MAX_READ_FAILURES = 3;

/** The connection to the hub, for one repository or search. Whatever it throws is in plain words, unless it was cancelled. */
export class HubClient {
  readonly settings: HubSettings;
  readonly repo: string;
  readonly #signal: AbortSignal;
  readonly #maxPauseMs: number;
  readonly #connection: Connection;
  /** The system's proxy for the latest request, which an error names. An empty string is none. */
  #systemProxy = '';

  constructor(settings: HubSettings, repo: string, signal: AbortSignal, maxPauseMs = MAX_PAUSE_MS) {
    this.settings = settings;
    this.repo = repo;
    this.#signal = signal;
    this.#maxPauseMs = maxPauseMs;
    this.#connection = new Connection(settings.stallMs, (origin) => this.#proxiesFor(origin));
  }

  /** A successful response, or a 416, which only the caller can make sense of. */
  async get(url: string, headers: Record<string, string> = {}): Promise<Response> {
    const { endpoint, token } = this.settings;
    // The token is for the hub alone. fetch itself drops it when a redirect leaves the origin.
    const trusted = token !== null && new URL(url).origin === new URL(endpoint).origin;
    const response = await this.#connection
      .fetch(url, {
        headers: {
          ...headers,
          'user-agent': `gesso/${VERSION}`,
          ...(trusted && { authorization: `Bearer ${token}` }),
        },
        signal: this.#signal,
      })
      .catch((error: unknown) => this.#fail(error));
    if (response.ok || response.status === 416) return response;
    await response.body?.cancel();
    throw statusError(this.settings, this.repo, response);
  }

  async *body(response: Response): AsyncGenerator<Uint8Array, void> {
    try {
      if (response.body) yield* response.body;
    } catch (error) {
      this.#fail(error);
    }
  }

  /** A small document, whole, with the `Link` header that leads to its next page. */
  read(url: string): Promise<{ text: string; link: string | null }> {
    return this.persist(async () => {
      const response = await this.get(url);
      return { text: await text(this.body(response)), link: response.headers.get('link') };
    });
  }

  /** Tries a short request a few times. */
  async persist<T>(request: () => Promise<T>): Promise<T> {
    for (let failures = 1; ; failures++) {
      try {
        return await request();
      } catch (error) {
        await this.pauseOrThrow(error, failures, MAX_READ_FAILURES);
      }
    }
  }

  /** Waits before another try, or throws `error` if it will not pass or has come `limit` times in a row. */
  async pauseOrThrow(error: unknown, failures: number, limit: number): Promise<void> {
    if (!(error instanceof TransientError) || failures >= limit) throw error;
    const pauseMs = Math.max(this.settings.retryMs * 2 ** (failures - 1), error.retryAfterMs);
    if (pauseMs > this.#maxPauseMs) throw error;
    await sleep(pauseMs, undefined, { signal: this.#signal });
  }

  async close(): Promise<void> {
    await this.#connection.close();
  }

  async #proxiesFor(origin: string): Promise<Proxies> {
    const { proxies } = this.settings;
    if (proxies.httpProxy || proxies.httpsProxy || proxies.noProxy === '*') return proxies;
    const proxy = (this.#systemProxy = await systemProxyFor(origin));
    return { ...proxies, httpProxy: proxy, httpsProxy: proxy };
  }

  #fail(error: unknown): never {
    this.#signal.throwIfAborted();
    throw connectionError(this.settings, this.#systemProxy, error);
  }
}
