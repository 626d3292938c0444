import { chmodSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { pretendPlatform, startDesktop } from '../frontends/desktop/support/desktop.ts';
import { mockServer } from '../inference/remotes/mock-server.ts';
import { gesso } from '../support/home.ts';
import { listenOnLoopback } from '../support/mock-hub.ts';
import { certificatePath, secureFront, tunnellingProxy } from '../support/network.ts';
import { fileWith, folderWith, GGUF, holds, setUp } from './fixtures.ts';

const NO_VARIABLES = {
  HTTP_PROXY: '',
  HTTPS_PROXY: '',
  NO_PROXY: '',
  http_proxy: '',
  https_proxy: '',
  no_proxy: '',
};
const onLinux = test.runIf(process.platform === 'linux');

beforeAll(() => {
  setDefaultCACertificates([...getCACertificates(), readFileSync(certificatePath(), 'utf8')]);
});

/** The mock hub and its storage, each behind TLS. */
async function secureHub() {
  const { hub, reopen } = await setUp();
  hub.publish('acme/tiny', { 'tiny.gguf': GGUF });
  const storage = await secureFront(hub.storageOrigin);
  const front = await secureFront(hub.endpoint, { [hub.storageOrigin]: storage.origin });
  const pull = (environment = {}) =>
    reopen({ environment: { HF_ENDPOINT: front.origin, ...environment } }).resolve('hf:acme/tiny');
  return { front, storage, pull };
}

describe('a server that prefers HTTP/2, whose window would throttle a long line,', () => {
  test('sends a download over HTTP/1.1', async () => {
    const { storage, pull } = await secureHub();
    expect(holds((await pull()).path, GGUF)).toBe(true);
    expect(storage.versions).toEqual(['1.1']);
  });

  test('does so through a proxy that prefers it too', async () => {
    const { front, storage, pull } = await secureHub();
    const proxy = await tunnellingProxy(front.origin, storage.origin);
    await pull({ HTTPS_PROXY: proxy.origin });
    expect([...proxy.tunnels]).toEqual([front.origin, storage.origin]);
    expect(new Set([...proxy.versions, ...storage.versions])).toEqual(new Set(['1.1']));
  });
});

test('a proxy that never opens the tunnel is given up like a silent hub', async () => {
  const { pull } = await secureHub();
  const proxy = await listenOnLoopback();
  onTestFinished(proxy.close);
  proxy.server.on('connect', (_, socket) =>
    socket
      .on('error', () => undefined)
      .on('end', () => socket.end())
      .resume(),
  );
  await expect(pull({ HTTPS_PROXY: proxy.origin, HF_HUB_DOWNLOAD_TIMEOUT: '0.1' })).rejects.toThrow(
    /sent nothing for 0.1 s.*proxy settings/,
  );
});

describe('the system’s certificates (by Linux’s SSL_CERT_FILE)', () => {
  /** Ends any process whose main thread reads them. */
  const GUARD = `
    import { syncBuiltinESMExports } from 'node:module';
    import tls from 'node:tls';
    import { isMainThread } from 'node:worker_threads';
    if (isMainThread) tls.getCACertificates = () => process.exit(99);
    syncBuiltinESMExports();`;
  const guarded = () => ({
    ...NO_VARIABLES,
    NODE_OPTIONS: `--import=${pathToFileURL(fileWith('guard.mjs', GUARD)).href}`,
    SSL_CERT_FILE: certificatePath(),
  });

  onLinux('serve the first request to the hub, and are read off the main thread', async () => {
    const { front } = await secureHub();
    const pull = (env: object) =>
      gesso(['pull', 'hf:acme/tiny'], { env: { HF_ENDPOINT: front.origin, ...env } });
    expect(await pull(guarded())).toMatchObject({ code: 0, stdout: 'tiny\n' });
    expect((await pull(NO_VARIABLES)).stderr).toMatch(/is not trusted.*add its certificate to the system’s/);
  });

  onLinux('serve a remote engine too, over HTTP/1.1', async () => {
    const front = await secureFront((await mockServer('vllm')).url);
    expect(await gesso(['remote', 'add', front.origin], { env: guarded() })).toMatchObject({ code: 0 });
    expect(front.versions).toEqual(['1.1']);
  });

  test('are not read as the desktop starts', async () => {
    const read = vi.fn(() => []);
    vi.doMock('node:tls', async (original) => ({ ...(await original<object>()), getCACertificates: read }));
    onTestFinished(() => void vi.doUnmock('node:tls'));
    const { BrowserWindow } = await startDesktop();
    expect(BrowserWindow.getAllWindows()).toHaveLength(1);
    expect(read).not.toHaveBeenCalled();
  });
});

describe('the system’s proxy', () => {
  async function searchFromDesktop(endpoint: string, variables = {}) {
    const all = { ...NO_VARIABLES, HF_ENDPOINT: endpoint, ...variables };
    for (const [name, value] of Object.entries(all)) vi.stubEnv(name, value);
    const desktop = await startDesktop();
    const { client } = desktop.connect();
    return { ...desktop.session.defaultSession, search: () => client.hub.search({ query: 'tiny' }) };
  }

  test('carries the desktop’s requests, follows a change, and is named when it fails', async () => {
    const { front } = await secureHub();
    const [proxy, refusing] = [await tunnellingProxy(front.origin), await tunnellingProxy()];
    const { resolveProxy, search } = await searchFromDesktop(front.origin);

    resolveProxy.mockResolvedValue(`HTTPS ${new URL(proxy.origin).host};DIRECT`);
    expect(await search()).toMatchObject({ value: { listings: [{ repo: 'acme/tiny' }] } });
    expect([...proxy.tunnels]).toEqual([front.origin]);
    resolveProxy.mockResolvedValue(`HTTPS ${new URL(refusing.origin).host}`);
    expect(await search()).toMatchObject({
      problem: { message: expect.stringContaining(`the system’s proxy, ${refusing.origin}`) },
    });
  });

  test.each(['https_proxy', 'no_proxy'])('gives way to %s', async (name) => {
    const { front } = await secureHub();
    const [proxy, refusing] = [await tunnellingProxy(front.origin), await tunnellingProxy()];
    const value = name === 'no_proxy' ? '127.0.0.1' : proxy.origin;
    const { resolveProxy, search } = await searchFromDesktop(front.origin, { [name]: value });
    resolveProxy.mockResolvedValue(`HTTPS ${new URL(refusing.origin).host}`);
    expect(await search()).toHaveProperty('value');
    expect(refusing.versions).toEqual([]);
  });

  const scutil = (...lines: string[]) => ['<dictionary> {', ...lines, '}'].join('\n');
  const reg = (...values: string[]) =>
    values.map((value) => `    ${value.replaceAll(' ', '    ')}\r`).join('\n');
  const MAC = scutil(
    ...['ExceptionsList : <array> {', '0 : *.Corp.test', '1 : 192.0/16', '}', 'ExcludeSimpleHostnames : 1'],
    ...['HTTPEnable : 0', 'HTTPSEnable : 1', 'HTTPSPort : 8080', 'HTTPSProxy : proxy.test'],
  );
  const WINDOWS = ['ProxyEnable REG_DWORD 0x1', 'ProxyOverride REG_SZ *.corp.test;192.0.*;<local>'];

  // Nothing is connected to. Shell scripts stand in for the systems' own commands.
  onLinux.each([
    ['darwin', MAC, 'http://proxy.test:8080'],
    ['darwin', scutil('HTTPSEnable : 0', 'HTTPSProxy : proxy.test'), ''],
    ['win32', reg(...WINDOWS, 'ProxyServer REG_SZ proxy.test:8080'), 'http://proxy.test:8080'],
    ['win32', reg(...WINDOWS, 'ProxyServer REG_SZ http=a.test:1;https=http://b.test:2'), 'http://b.test:2'],
    ['win32', reg(...WINDOWS, 'ProxyServer REG_SZ socks=c.test:3'), 'socks5://c.test:3'],
    ['win32', reg('ProxyEnable REG_DWORD 0x0', 'ProxyServer REG_SZ proxy.test:8080'), ''],
  ] as const)(
    'is read from the settings of %s without Electron (%#)',
    async (platform, settings, expected) => {
      const command = platform === 'darwin' ? 'scutil' : 'System32/reg.exe';
      const folder = folderWith({ [command]: `#!/bin/sh\necho '${settings}'` });
      chmodSync(join(folder, command), 0o755);
      vi.stubEnv('SystemRoot', folder);
      vi.stubEnv('PATH', `${folder}${delimiter}${process.env.PATH}`);
      onTestFinished(() => void vi.unstubAllEnvs());
      vi.resetModules();
      const { systemProxyFor } = await import('../../main/models/hub/system-proxy.ts');
      pretendPlatform(platform);

      expect(await systemProxyFor('https://hub.test')).toBe(expected);
      for (const host of ['mirror.corp.test', '192.0.2.1', 'intranet', '127.0.0.1', '[::1]']) {
        expect(await systemProxyFor(`https://${host}`), host).toBe('');
      }
    },
  );
});
