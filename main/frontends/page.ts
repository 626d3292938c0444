import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { getMimeType } from 'hono/utils/mime';
import { hasCode } from '../support/errors.ts';
import { RENDERER_FOLDER } from '../support/installation.ts';

/** A model's reply is untrusted text, so the page can run only its own scripts and reach only its own origin. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "worker-src 'self'",
  // KaTeX and Shiki place and colour their output with style attributes.
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data: blob:",
  "font-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const SECURITY_HEADERS = {
  'Content-Security-Policy': CONTENT_SECURITY_POLICY,
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
  // A browser would otherwise look up the host of every link that a model writes.
  'X-DNS-Prefetch-Control': 'off',
};

/** Plain names alone: with no escapes, backslashes or leading dots, a path cannot leave the folder. */
const SAFE_PATH = /^(\/[\w-][\w.-]*)+$/;

/** Answers a request for a file of the built renderer, for the desktop's scheme and the web server alike. */
export async function servePage(request: Request, folder = RENDERER_FOLDER): Promise<Response> {
  if (request.method !== 'GET' && request.method !== 'HEAD') {
    return respond(405, 'Only GET and HEAD are allowed.', { Allow: 'GET, HEAD' });
  }
  const { pathname } = new URL(request.url);
  const path = pathname === '/' ? '/index.html' : pathname;
  const file = SAFE_PATH.test(path) ? await readIfPresent(join(folder, path)) : undefined;
  if (!file) return respond(404, 'Not found.');
  return respond(200, request.method === 'HEAD' ? null : file, {
    'Content-Type': getMimeType(path) ?? 'application/octet-stream',
    // The bundler puts a hash of the contents in the name of each asset.
    'Cache-Control': path.startsWith('/assets/') ? 'max-age=31536000, immutable' : 'no-cache',
  });
}

function respond(
  status: number,
  body: Buffer<ArrayBuffer> | string | null,
  headers: Record<string, string> = {},
): Response {
  return new Response(body, { status, headers: { ...SECURITY_HEADERS, ...headers } });
}

async function readIfPresent(path: string): Promise<Buffer<ArrayBuffer> | undefined> {
  try {
    return await readFile(path);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR', 'ENAMETOOLONG'].some((code) => hasCode(error, code)))
      return undefined;
    throw error;
  }
}
