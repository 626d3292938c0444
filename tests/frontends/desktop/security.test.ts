import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { PAGE, startDesktop } from './support/desktop.ts';
import { isPrevented } from './support/electron-double.ts';

const FOREIGN = [
  'https://example.test/',
  'gesso://other/',
  'gesso://app.example.test/',
  'file:///a.html',
  '',
];

test('the page is sandboxed and isolated', async () => {
  const { app, windows } = await startDesktop();
  expect(app.enableSandbox).toHaveBeenCalled();
  expect(windows[0].options.webPreferences).toMatchObject({
    sandbox: true,
    contextIsolation: true,
    nodeIntegration: false,
  });
});

test('a start without the sandbox is logged', async () => {
  const { app, home } = await startDesktop({ switches: ['no-sandbox'] });
  expect(app.enableSandbox).not.toHaveBeenCalled();
  expect(readFileSync(join(home, 'logs', 'gesso.log'), 'utf8')).toContain('without its sandbox');
});

test.skipIf(process.platform === 'darwin')('no dictionary is fetched (macOS has its own)', async () => {
  const { defaultSession } = (await startDesktop()).session;
  expect(defaultSession.setSpellCheckerLanguages).toHaveBeenCalledWith([]);
  expect(defaultSession.setSpellCheckerDictionaryDownloadURL.mock.lastCall[0]).toContain(PAGE);
});

test('the scheme serves the built page under its policy, and nothing beside it', async () => {
  const { fetchPage } = await startDesktop();
  const page = await fetchPage(PAGE);
  expect(page.headers.get('Content-Security-Policy')).toContain("default-src 'none'");
  expect(page.headers.get('X-DNS-Prefetch-Control')).toBe('off');
  expect(await page.text()).toContain('<title>Gesso</title>');
  for (const address of ['gesso://other/', `${PAGE}..%2fpreload/preload.cjs`]) {
    expect((await fetchPage(address)).status).toBe(404);
  }
});

test('only the top frame of our own page gets a port', async () => {
  const { requestPort } = await startDesktop();
  expect(requestPort({ url: `${PAGE}#chat`, parent: null })).toBeDefined();
  expect(requestPort({ url: PAGE, parent: {} })).toBeUndefined();
  expect(requestPort(null)).toBeUndefined();
  for (const url of FOREIGN) expect(requestPort({ url, parent: null }), url).toBeUndefined();
});

test('the page cannot leave its origin or embed another', async () => {
  const { webContents } = (await startDesktop()).windows[0];
  expect(isPrevented(webContents, 'will-frame-navigate', { url: PAGE })).toBe(false);
  for (const url of FOREIGN) expect(isPrevented(webContents, 'will-frame-navigate', { url }), url).toBe(true);
  expect(isPrevented(webContents, 'will-attach-webview')).toBe(true);
});

test('a link opens no window, and reaches the system only if it is for the web or mail', async () => {
  const { windows, shell } = await startDesktop();
  const [open] = windows[0].webContents.setWindowOpenHandler.mock.calls[0];
  const safe = ['https://example.test/a', 'mailto:someone@example.test'];
  for (const url of [...safe, 'file:///a.sh', 'smb://example.test/a', 'javascript:1', PAGE, 'no address']) {
    expect(open({ url })).toEqual({ action: 'deny' });
  }
  expect(shell.openExternal.mock.calls.flat()).toEqual(safe);
});

test.each([
  ['clipboard-sanitized-write', PAGE, true],
  ['clipboard-sanitized-write', 'https://example.test/', false],
  ['clipboard-read', PAGE, false],
  ['media', PAGE, false],
])('the permission %s for %s is %s', async (permission, requestingUrl, granted) => {
  const { defaultSession } = (await startDesktop()).session;
  const [check] = defaultSession.setPermissionCheckHandler.mock.calls[0];
  const [request] = defaultSession.setPermissionRequestHandler.mock.calls[0];
  const answer = vi.fn();
  request(null, permission, answer, { requestingUrl });
  expect(answer).toHaveBeenCalledWith(granted);
  expect(check(null, permission, requestingUrl)).toBe(granted);
});
