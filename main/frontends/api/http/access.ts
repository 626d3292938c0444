import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isIPv4 } from 'node:net';
import type { ApiSettings } from '../../../../contract/api.ts';
import { ApiError } from './errors.ts';

export const LOOPBACK = '127.0.0.1';

export type Access = Pick<ApiSettings, 'key' | 'origins'>;

function isLoopback(host: string): boolean {
  return ['localhost', '::1', '[::1]'].includes(host) || (isIPv4(host) && host.startsWith('127.'));
}

/** Throws unless the server may listen at `host`. */
export function checkExposure(host: string, key: string | null): void {
  if (key === null && !isLoopback(host)) {
    throw new Error(
      `Other machines can reach ${host}, so the API needs a key there. Set one on the app's API page, or in GESSO_API_KEY.`,
    );
  }
}

/**
 * A site can point its own name at 127.0.0.1 (DNS rebinding), but its requests then carry that name. It cannot
 * know a key, so with one any name will do, such as that of a tunnel or of a container's host.
 */
export function checkHost({ host = '' }: IncomingHttpHeaders, { key }: Access): void {
  if (key !== null || isLoopback(URL.parse(`http://${host}`)?.hostname ?? '')) return;
  throw new ApiError(
    'host_not_allowed',
    'Without a key, Gesso answers only at 127.0.0.1 and localhost. Set a key to reach it by another name.',
  );
}

/** A browser sends any site's requests to loopback, and says which site it was. Other programs send no Origin. */
export function checkOrigin({ origin }: IncomingHttpHeaders, { origins }: Access): void {
  if (origin === undefined) return;
  const name = origin.toLowerCase();
  const covers = (allowed: string): boolean =>
    allowed.endsWith('*') ? name.startsWith(allowed.slice(0, -1)) : name === allowed;
  if (origins.some(covers)) return;
  throw new ApiError(
    'origin_not_allowed',
    `Pages from ${origin} may not use Gesso. Allow that origin on the app's API page, or with --allow-origin.`,
  );
}

export function holdsKey(headers: IncomingHttpHeaders, { key }: Access): boolean {
  if (key === null) return true;
  const offered = [/^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1], headers['x-api-key']];
  return offered.some((text) => typeof text === 'string' && timingSafeEqual(digest(text), digest(key)));
}

export function checkKey(headers: IncomingHttpHeaders, access: Access): void {
  if (holdsKey(headers, access)) return;
  throw new ApiError(
    'invalid_api_key',
    'The API key is missing or wrong. Send it as "Authorization: Bearer KEY", or as "x-api-key: KEY".',
  );
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
