import type { NewRemote } from '../../../contract/remotes.ts';

/** Where a server is, and what lets us in. */
export interface Address {
  name: string;
  url: string;
  key: string | null;
}

/** Takes an address as people paste it. No error repeats the input, which may hold a secret. */
export function parseAddress(input: NewRemote): Address {
  const text = input.url.trim();
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new Error('That is not an HTTP address. It should look like http://gpu-box:8000.');
  }
  if (url.username || url.password || url.search) {
    throw new Error('The address may hold no password and no query. Give the key by itself.');
  }
  const path = url.pathname.replace(/\/+$/, '').replace(/\/(chat\/completions|completions|models)$/, '');

  const name = input.name?.trim() ?? '';
  if (!/^[\p{L}\p{N}._-]{0,64}$/u.test(name)) {
    throw new Error('A name has up to 64 letters, digits, dots, dashes and underscores, and no spaces.');
  }
  const key = input.key?.trim().replace(/^Bearer\s+/i, '') ?? '';
  if (!/^[!-~]*$/.test(key)) throw new Error('The key holds a space or a character that HTTP cannot send.');
  return {
    name: name || url.hostname.replace(/[[\]]/g, '').replaceAll(':', '-'),
    url: url.origin + (path || '/v1'),
    key: key || null,
  };
}
