import { randomBytes } from 'node:crypto';
import type { ServerResponse } from 'node:http';

const PREFIX = '/open/';
const LIFETIME_MS = 120_000;
const REFUSAL = 'This link works once, for two minutes. Open the address that `gesso web` printed.';

/**
 * Paths that lead to the page's secret once. A browser is started with its address on a command line, which
 * other users of the machine can read for as long as it runs.
 */
export class Tickets {
  readonly #expiries = new Map<string, number>();
  readonly #destination: string;

  constructor(destination: string) {
    this.#destination = destination;
  }

  issue(): string {
    const path = PREFIX + randomBytes(32).toString('base64url');
    this.#expiries.set(path, Date.now() + LIFETIME_MS);
    return path;
  }

  /** Answers the request if it is for a ticket, good or not, and says whether it was. */
  redeem(path: string, response: ServerResponse): boolean {
    if (!path.startsWith(PREFIX)) return false;
    const isGood = Date.now() < (this.#expiries.get(path) ?? 0);
    this.#expiries.delete(path);
    response.setHeader('Cache-Control', 'no-store');
    if (isGood) response.writeHead(303, { Location: this.#destination }).end();
    else response.writeHead(410, { 'Content-Type': 'text/plain' }).end(REFUSAL);
    return true;
  }
}
