import { setImmediate } from 'node:timers/promises';
import type { MessagePort } from 'node:worker_threads';
import { createORPCClient } from '@orpc/client';
import { RPCLink } from '@orpc/client/message-port';
import { onTestFinished, vi } from 'vitest';
import { PORT_GRANT, PORT_REQUEST } from '../../../../contract/app.ts';
import type { Client } from '../../../../contract/rpc/contract.ts';
import { temporaryHome } from '../../../support/home.ts';
import { createElectron } from './electron-double.ts';

export const PAGE = 'gesso://app/';

export function pretendPlatform(value: NodeJS.Platform) {
  const real = process.platform;
  Object.defineProperty(process, 'platform', { value });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: real }));
}

/** Runs the app's real entry point, with the real services, on the double. */
export async function startDesktop({ home = temporaryHome(), ...options } = {}) {
  const double = createElectron(options);
  const { electron } = double;
  vi.stubEnv('GESSO_HOME', home);
  vi.resetModules();
  vi.doMock('electron', () => electron);
  const printed = vi.spyOn(console, 'log').mockImplementation(() => undefined);
  onTestFinished(async () => {
    electron.app.quit();
    await double.exited;
    vi.restoreAllMocks();
    vi.unstubAllEnvs();
  });

  // As in Electron, `ready` comes only once the entry point has loaded.
  await import('../../../../main/frontends/desktop/main.ts');
  double.becomeReady();
  await setImmediate();

  /** Asks for a port as the preload does. Undefined if main refuses. */
  const requestPort = (frame: object | null = { url: PAGE, parent: null }) => {
    let granted: MessagePort | undefined;
    const postMessage = (channel: string, _message: unknown, [end]: { port: MessagePort }[]) => {
      if (channel === PORT_GRANT) granted = end.port;
    };
    electron.ipcMain.emit(PORT_REQUEST, { senderFrame: frame && { ...frame, postMessage } });
    onTestFinished(() => granted?.close());
    return granted;
  };

  const connect = () => {
    const port = requestPort();
    if (!port) throw new Error('Main granted no port.');
    const client: Client = createORPCClient(new RPCLink({ port }));
    port.start();
    return { client, port };
  };

  const fetchPage = async (address: string): Promise<Response> =>
    electron.protocol.handle.mock.calls[0][1](new Request(address));

  const pressShortcut = (accelerator: string) => {
    const [{ template }] = electron.Menu.setApplicationMenu.mock.calls[0];
    template
      .flatMap((menu) => menu.submenu ?? [])
      .find((item) => item.accelerator === accelerator)
      .click();
  };

  return { ...double, ...electron, home, printed, requestPort, connect, fetchPage, pressShortcut };
}
