import { hasKey, readKey } from '../../store/keys/keys.ts';
import type { Database } from '../../store/sqlite/database.ts';
import type { Proxies } from '../../support/connection.ts';

/** How to reach the hub. */
export interface HubSettings {
  /** Without a slash at its end. */
  endpoint: string;
  token: string | null;
  /** Whether the token is the one saved in the app, and not HF_TOKEN. */
  tokenSaved?: boolean;
  /** What the variables say. Where they name no proxy, the system's is used. */
  proxies: Proxies;
  /** How long a connection may stay silent. */
  stallMs: number;
  /** The pause before the first retry. Each further one is twice as long. */
  retryMs: number;
}

type Environment = Partial<Record<string, string>>;

// None of these errors repeats the value, which may hold a secret.

function readEndpoint({ HF_ENDPOINT }: Environment): string {
  if (!HF_ENDPOINT) return 'https://huggingface.co';
  const url = URL.parse(HF_ENDPOINT.trim());
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new Error(
      'HF_ENDPOINT must be an address that begins with http:// or https:// and holds no password.',
    );
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}

/** `name` begins the sentence that refuses it. */
export function parseToken(text: string | undefined, name: string): string | null {
  const token = text?.trim();
  if (!token) return null;
  if (!/^[!-~]+$/.test(token)) throw new Error(`${name} holds a character that no token has. Copy it again.`);
  return token;
}

function readProxy(environment: Environment, name: string): string {
  const value = (environment[name.toLowerCase()] ?? environment[name] ?? '').trim();
  if (value === '') return '';
  const address = value.includes('://') ? value : `http://${value}`;
  if (!/^(https?|socks5):$/.test(URL.parse(address)?.protocol ?? '')) {
    throw new Error(`${name} must be the address of a proxy, such as http://proxy.example:8080.`);
  }
  return address;
}

function readStallMs({ HF_HUB_DOWNLOAD_TIMEOUT }: Environment): number {
  const seconds = HF_HUB_DOWNLOAD_TIMEOUT ? Number(HF_HUB_DOWNLOAD_TIMEOUT) : 30;
  if (!(seconds > 0 && seconds <= 86_400)) {
    throw new Error('HF_HUB_DOWNLOAD_TIMEOUT must be a number of seconds, above 0 and up to 86400.');
  }
  return Math.ceil(seconds * 1000);
}

/** Reads the variables that Hugging Face's own clients read. */
export function readHubSettings(environment: Environment): HubSettings {
  return {
    endpoint: readEndpoint(environment),
    token: parseToken(environment.HF_TOKEN, 'HF_TOKEN'),
    proxies: {
      httpProxy: readProxy(environment, 'HTTP_PROXY'),
      httpsProxy: readProxy(environment, 'HTTPS_PROXY'),
      noProxy: environment.no_proxy ?? environment.NO_PROXY ?? '',
    },
    stallMs: readStallMs(environment),
    retryMs: 250,
  };
}

/** Each hub has its own, so that a token never goes to a mirror that it was not saved for. */
export function tokenName(endpoint: string): string {
  return `hub.token ${endpoint}`;
}

/** HF_TOKEN comes first, as it does for Hugging Face's own clients. */
export async function withSavedToken(settings: HubSettings, database: Database): Promise<HubSettings> {
  const name = tokenName(settings.endpoint);
  if (settings.token !== null || !hasKey(database, name)) return settings;
  const token = await readKey(database, name, { owner: new URL(settings.endpoint).host });
  return { ...settings, token, tokenSaved: true };
}
