import { formatDuration } from '../../../contract/format.ts';
import type { HubAnswer, HubProblem } from '../../../contract/hub.ts';
import { BROKEN, causeOf, messageOf, SILENT, UNTRUSTED } from '../../support/errors.ts';
import { UnavailableError } from '../room.ts';
import type { HubSettings } from './settings.ts';

/** A failure that may pass, so that the request is worth repeating. */
export class TransientError extends Error {
  /** The pause that the hub asked for. */
  readonly retryAfterMs: number;

  constructor(message: string, retryAfterMs = 0) {
    super(message);
    this.retryAfterMs = retryAfterMs;
  }
}

export class OfflineError extends TransientError {}
export class RateLimitError extends TransientError {}
export class GatedError extends UnavailableError {}
/** The repository does not exist, or is private. The hub does not say which. */
export class MissingError extends UnavailableError {}
export class TokenError extends Error {}

interface Refusal {
  status: number;
  headers: { get(name: string): string | null };
}

function tokenName({ tokenSaved }: HubSettings): string {
  return tokenSaved ? 'the saved token' : 'HF_TOKEN';
}

export function gatedError(settings: HubSettings, repo: string): Error {
  const cure = settings.token
    ? `with the account that ${tokenName(settings)} belongs to`
    : 'and set HF_TOKEN to an access token of your account, or save one on the Models screen';
  return new GatedError(`${repo} is gated. Accept its terms at ${settings.endpoint}/${repo} ${cure}.`);
}

export function notAHubError({ endpoint }: HubSettings, cause: unknown): Error {
  return new Error(
    `${endpoint} did not answer as a model hub does. If this network has a sign-in page, sign in; otherwise check HF_ENDPOINT.`,
    { cause },
  );
}

/** The hub gives the seconds until its window ends as `t` in RateLimit. A mirror or a store may use Retry-After. */
function secondsToWait({ status, headers }: Refusal): number {
  const window = status === 429 ? /;\s*t=(\d+)/.exec(headers.get('ratelimit') ?? '')?.[1] : undefined;
  return Number(window ?? headers.get('retry-after')) || 0;
}

function passingError({ endpoint }: HubSettings, refusal: Refusal): Error {
  const { host } = new URL(endpoint);
  const seconds = secondsToWait(refusal);
  const advice = `(HTTP ${refusal.status}). Try again ${seconds > 0 ? `in ${formatDuration(seconds)}` : 'later'}.`;
  return refusal.status === 429
    ? new RateLimitError(`${host} is limiting requests ${advice}`, seconds * 1000)
    : new TransientError(`${host} is having trouble ${advice}`, seconds * 1000);
}

/** `repo` is whatever was asked about. */
export function statusError(settings: HubSettings, repo: string, refusal: Refusal): Error {
  const { host } = new URL(settings.endpoint);
  const { status, headers } = refusal;
  if (status === 408 || status === 429 || status >= 500) return passingError(settings, refusal);
  const code = headers.get('x-error-code');
  if (code === 'GatedRepo') return gatedError(settings, repo);
  if (code === 'RevisionNotFound') {
    return new UnavailableError(`${repo} has no such branch, tag or commit. Check what follows the @.`);
  }
  if (code === 'EntryNotFound') {
    return new UnavailableError(`${host} lists a file in ${repo} that it does not have. Try again later.`);
  }
  if (status === 401 && settings.token && code !== 'RepoNotFound') {
    const cure = settings.tokenSaved
      ? 'Replace or remove it on the Models screen'
      : 'Set it to a valid token, or unset it';
    return new TokenError(`${host} did not accept ${tokenName(settings)} for ${repo}. ${cure}.`);
  }
  // To a stranger, the hub answers 401 for a missing repository and a private one alike.
  if (status === 401 || status === 404) {
    return new MissingError(
      `${host} has no model ${repo}. Check the name; a private model needs an HF_TOKEN, or a saved token, that may read it.`,
    );
  }
  return new UnavailableError(`${host} refused access to ${repo} (HTTP ${status}).`);
}

const UNREACHABLE: [codes: RegExp, reason: string][] = [
  [/ECONNREFUSED/, 'the connection was refused'],
  [/ENOTFOUND|EAI_AGAIN|EAI_FAIL/, 'its address could not be looked up'],
  [/E(NET|HOST)(UNREACH|DOWN)|EADDRNOTAVAIL/, 'no network leads there'],
  [/ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT/, 'it did not answer'],
];

function adviceFor({ proxies }: HubSettings, systemProxy: string): string {
  if (proxies.httpProxy || proxies.httpsProxy) return 'Check your connection and proxy settings.';
  if (systemProxy === '') return 'Check your connection.';
  return `Check your connection and the system’s proxy, ${systemProxy}. If that wants a password, set HTTPS_PROXY.`;
}

/** Puts a failure of the connection itself into plain words. */
export function connectionError(settings: HubSettings, systemProxy: string, error: unknown): Error {
  const { host } = new URL(settings.endpoint);
  const { code, message } = causeOf(error);
  const advice = adviceFor(settings, systemProxy);

  if (UNTRUSTED.test(code)) {
    return new Error(
      `The certificate of ${host} is not trusted (${code}). If your network inspects traffic, add its certificate to the system’s, and start Gesso again.`,
    );
  }
  if (SILENT.test(code)) {
    return new OfflineError(`${host} sent nothing for ${settings.stallMs / 1000} s. ${advice}`);
  }
  if (BROKEN.test(code)) return new OfflineError(`The connection to ${host} broke. ${advice}`);
  const reason = UNREACHABLE.find(([codes]) => codes.test(code))?.[1];
  const detail = reason ? `: ${reason}` : ` (${message || code})`;
  return new OfflineError(`Could not reach ${host}${detail}. ${advice}`);
}

const KINDS = [
  [OfflineError, 'offline'],
  [RateLimitError, 'limited'],
  [GatedError, 'gated'],
  [MissingError, 'missing'],
  [TokenError, 'token'],
] as const;

function problemOf(error: unknown): HubProblem {
  const [, kind = 'other'] = KINDS.find(([type]) => error instanceof type) ?? [];
  const waitMs = error instanceof RateLimitError ? error.retryAfterMs : 0;
  return { kind, message: messageOf(error), ...(waitMs > 0 && { retryAt: Date.now() + waitMs }) };
}

export function answerOf<T>(work: Promise<T>): Promise<HubAnswer<T>> {
  return work.then(
    (value) => ({ value }),
    (error: unknown) => ({ problem: problemOf(error) }),
  );
}
