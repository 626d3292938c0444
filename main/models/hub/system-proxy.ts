import { execFile } from 'node:child_process';
import { BlockList, isIPv4 } from 'node:net';
import { join, posix } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../support/errors.ts';

/** Answers as a proxy script does: `DIRECT`, or a list such as `PROXY host:8080; SOCKS5 host:1080`. */
type Resolver = (url: string) => Promise<string>;

/** A proxy that was typed into the system's settings, as an entry of such a list, and the hosts that go without. */
interface FixedProxy {
  entry: string;
  exceptions: string[];
}

const SCHEMES: Partial<Record<string, string>> = {
  PROXY: 'http',
  HTTPS: 'https',
  SOCKS: 'socks5',
  SOCKS5: 'socks5',
};
const LOOPBACK = ['localhost', '127/8', '[[]::1]'];
const WINDOWS_SETTINGS = 'HKCU\\Software\\Microsoft\\Windows\\CurrentVersion\\Internet Settings';

let resolver: Resolver = resolveFixedProxy;

/** For the desktop, whose Chromium also runs proxy scripts and knows the settings of Linux's desktops. */
export function resolveProxiesWith(chromium: Resolver): void {
  resolver = chromium;
}

/** The address of the proxy that the system's settings give for an origin. An empty string is none. */
export async function systemProxyFor(origin: string): Promise<string> {
  const list = await resolver(origin).catch((error: unknown) => {
    throw new Error(
      `the system’s proxy settings could not be read: ${messageOf(error).trim()}. Set HTTPS_PROXY, or NO_PROXY=* for none`,
    );
  });
  const [kind = '', address = ''] = list.trim().split(/[\s;]+/);
  const scheme = SCHEMES[kind];
  return scheme === undefined ? '' : `${scheme}://${address}`;
}

async function resolveFixedProxy(url: string): Promise<string> {
  const { protocol, hostname } = new URL(url);
  if (isAmong(hostname, LOOPBACK)) return 'DIRECT';
  const read = { darwin: readMacProxy, win32: readWindowsProxy }[process.platform as string];
  const proxy = await read?.(protocol === 'https:' ? 'HTTPS' : 'HTTP');
  return proxy && !isAmong(hostname, proxy.exceptions) ? proxy.entry : 'DIRECT';
}

async function readMacProxy(protocol: 'HTTP' | 'HTTPS'): Promise<FixedProxy | undefined> {
  const { getMacSystemProxy } = await import('mac-system-proxy');
  const settings = await getMacSystemProxy();
  const kind = ([protocol, 'SOCKS'] as const).find((name) => settings[`${name}Enable`] === '1');
  if (!kind) return undefined;
  const address = [settings[`${kind}Proxy`], settings[`${kind}Port`]].join(':');
  const { ExceptionsList = [], ExcludeSimpleHostnames } = settings;
  return {
    entry: `${kind === 'SOCKS' ? 'SOCKS5' : 'PROXY'} ${address}`,
    exceptions: ExcludeSimpleHostnames === '1' ? [...ExceptionsList, '<local>'] : ExceptionsList,
  };
}

/** The library for this, windows-system-proxy, needs an addon that is downloaded or compiled as it installs. */
async function readWindowsProxy(protocol: 'HTTP' | 'HTTPS'): Promise<FixedProxy | undefined> {
  const reg = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'reg.exe');
  const { stdout } = await promisify(execFile)(reg, ['query', WINDOWS_SETTINGS], { windowsHide: true });
  const valuesOf = (name: string): string[] =>
    new RegExp(`^ +${name} +REG_\\w+ +(.*)`, 'm').exec(stdout)?.[1]?.match(/[^;\s]+/g) ?? [];
  if (!Number(valuesOf('ProxyEnable')[0])) return undefined;
  // Either one address for everything, or a list such as `http=host:80;https=host:443;socks=host:1080`.
  const servers = valuesOf('ProxyServer').map((server) => server.replace(/\w+:\/\//, ''));
  const serverFor = (kind: string): string | undefined =>
    servers.find((server) => server.startsWith(`${kind}=`))?.slice(kind.length + 1);
  const web = serverFor(protocol.toLowerCase()) ?? servers.find((server) => !server.includes('='));
  const socks = serverFor('socks');
  const entry = web ? `PROXY ${web}` : socks && `SOCKS5 ${socks}`;
  return entry ? { entry, exceptions: valuesOf('ProxyOverride') } : undefined;
}

/** An exception is a name with wildcards, a range such as `169.254/16`, or `<local>` for any name without a dot. */
function isAmong(host: string, exceptions: string[]): boolean {
  return exceptions.some((exception) => {
    if (exception === '<local>') return !host.includes('.');
    const [, start, bits] = /^([\d.]+)\/(\d+)$/.exec(exception) ?? [];
    if (start === undefined) return posix.matchesGlob(host, exception.toLowerCase());
    const range = new BlockList();
    range.addSubnet(`${start}.0.0.0`.split('.', 4).join('.'), Number(bits));
    return isIPv4(host) && range.check(host);
  });
}
