import { protocol } from 'electron';
import { servePage } from '../page.ts';

const SCHEME = 'gesso';
const HOST = 'app';

/** The page's storage belongs to this origin, so changing it would lose what the page remembers. */
export const PAGE_ADDRESS = `${SCHEME}://${HOST}/`;

export function isOwnPage(address: string): boolean {
  // Node gives every custom scheme the same opaque origin, so the parts are compared.
  const url = URL.parse(address);
  return url?.protocol === `${SCHEME}:` && url.host === HOST;
}

/** `standard` gives relative addresses and storage, and `secure` the clipboard. */
export function registerScheme(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true, supportFetchAPI: true, codeCache: true } },
  ]);
}

export function serveScheme(): void {
  protocol.handle(SCHEME, (request) =>
    isOwnPage(request.url) ? servePage(request) : new Response('Not found.', { status: 404 }),
  );
}
