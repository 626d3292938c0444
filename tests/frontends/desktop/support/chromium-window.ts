import { readFileSync } from 'node:fs';
import type { MessagePort } from 'node:worker_threads';
import { onTestFinished } from 'vitest';
import { launchChromium } from '../../../interface/support/chromium.ts';
import { PAGE, type startDesktop } from './desktop.ts';

/** Chromium knows no custom scheme. Every request to this origin is intercepted, and none is sent. */
const ORIGIN = 'https://localhost/';

/** Electron as the preload sees it. The port's text and bytes travel to main and back over the DevTools protocol. */
const ELECTRON_DOUBLE = `
  const listeners = {};
  const ipcRenderer = {
    on: (channel, listener) => (listeners[channel] = listener),
    send: (channel) => toMain(JSON.stringify({ channel })),
  };
  const require = (name) => ({ electron: { ipcRenderer } })[name];
  let port;
  globalThis.grant = (channel) => {
    const { port1, port2 } = new MessageChannel();
    port = port1;
    port.onmessage = ({ data }) => toMain(JSON.stringify({ data: data instanceof Uint8Array ? [...data] : data }));
    listeners[channel]({ ports: [port2] });
  };
  globalThis.deliver = (data) => port.postMessage(Array.isArray(data) ? Uint8Array.from(data) : data);
`;

/** Shows the app's window in Chromium: the built page, and the built preload in an isolated world of its own. */
export async function openInChromium({
  windows,
  ipcMain,
  fetchPage,
}: Awaited<ReturnType<typeof startDesktop>>) {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.route('**', async (route) => {
    const response = await fetchPage(route.request().url().replace(ORIGIN, PAGE));
    const body = Buffer.from(await response.arrayBuffer());
    await route.fulfill({ status: response.status, headers: Object.fromEntries(response.headers), body });
  });

  const devtools = await page.context().newCDPSession(page);
  let port: MessagePort | undefined;
  devtools.on('Runtime.bindingCalled', ({ payload, executionContextId: contextId }) => {
    // A call fails when the page has gone, and Electron drops such a message too.
    const call = (name: string, argument: unknown) =>
      devtools
        .send('Runtime.evaluate', { contextId, expression: `${name}(${JSON.stringify(argument)})` })
        .catch(() => null);
    const postMessage = (channel: string, _message: unknown, [end]: { port: MessagePort }[]) => {
      port?.close();
      port = end.port.on('message', (data) => call('deliver', data instanceof Uint8Array ? [...data] : data));
      void call('grant', channel);
    };
    const { channel, data } = JSON.parse(payload);
    if (channel) ipcMain.emit(channel, { senderFrame: { url: PAGE, parent: null, postMessage } });
    else port?.postMessage(Array.isArray(data) ? Uint8Array.from(data) : data);
  });
  onTestFinished(() => port?.close());

  const preload = readFileSync(windows[0].options.webPreferences.preload, 'utf8');
  await devtools.send('Page.enable');
  await devtools.send('Runtime.enable');
  await devtools.send('Runtime.addBinding', { name: 'toMain', executionContextName: 'preload' });
  await devtools.send('Page.addScriptToEvaluateOnNewDocument', {
    source: ELECTRON_DOUBLE + preload,
    worldName: 'preload',
  });
  await page.goto(ORIGIN);
  return page;
}
