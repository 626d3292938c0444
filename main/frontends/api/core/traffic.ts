import type { ApiRequest } from '../../../../contract/api.ts';
import type { Log } from '../../../activity/log.ts';
import { Live } from '../../../support/live.ts';

const REMEMBERED = 50;
/** Probes, which would push the requests that matter off the list. */
const ROUTINE = /^(OPTIONS |HEAD |GET \/health$)/;
const PUBLISH_INTERVAL_MS = 200;

/** The requests under way and the latest that have ended. Whoever serves one changes its record in place. */
export class Traffic {
  /** Newest first. */
  readonly requests = new Live<ApiRequest[]>([]);
  readonly #log: Log;
  readonly #open = new Set<ApiRequest>();
  readonly #ended: ApiRequest[] = [];
  #nextId = 0;
  #scheduled = false;

  constructor(log: Log) {
    this.#log = log;
  }

  begin(route: string, origin: string | null): ApiRequest {
    const request: ApiRequest = {
      id: this.#nextId++,
      route,
      state: 'waiting',
      model: null,
      startedAt: Date.now(),
      endedAt: null,
      promptTokens: 0,
      completionTokens: 0,
      error: null,
      origin,
      warnings: [],
    };
    this.#open.add(request);
    this.#schedule();
    return request;
  }

  end(request: ApiRequest, delivered: boolean): void {
    request.state = request.error ? 'failed' : delivered ? 'done' : 'disconnected';
    request.endedAt = Date.now();
    this.#open.delete(request);
    const routine = !request.error && ROUTINE.test(request.route);
    if (!routine && this.#ended.push(request) > REMEMBERED) this.#ended.shift();
    // Clients poll for the list of models, which would drown everything else.
    if (request.error || request.model !== null) this.#log.info(logLine(request, request.endedAt));
    this.#schedule();
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setTimeout(() => {
      this.#scheduled = false;
      const requests = [...this.#open, ...this.#ended].map((request) => ({ ...request }));
      this.requests.set(requests.sort((a, b) => b.id - a.id));
      if (this.#open.size > 0) this.#schedule();
    }, PUBLISH_INTERVAL_MS).unref();
  }
}

/** An error's message and a warning may quote the request, so only the client and the API page get those. */
function logLine(request: ApiRequest, endedAt: number): string {
  const { route, state, model, error, promptTokens, completionTokens, warnings } = request;
  const facts = [
    error ? `${error.status} ${error.code}` : state,
    model,
    promptTokens + completionTokens > 0 && `${promptTokens} tokens in, ${completionTokens} out`,
    `${endedAt - request.startedAt} ms`,
    warnings.length > 0 && 'with warnings',
  ];
  return `API ${route}: ${facts.filter(Boolean).join(', ')}`;
}
