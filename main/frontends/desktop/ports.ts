import { ipcMain, MessageChannelMain } from 'electron';
import { PORT_GRANT, PORT_REQUEST } from '../../../contract/app.ts';
import type { Services } from '../../services/services.ts';
import { createRouter, type Host } from '../rpc/router.ts';
import { servePort } from '../rpc/transports.ts';
import { isOwnPage } from './scheme.ts';

/**
 * Gives our page a port to the contract whenever it asks, so a reload takes the same path as the first load.
 * This is the only IPC message that main listens for, and so the only place that checks a sender.
 */
export function grantPorts(services: Services, host: Host): void {
  const router = createRouter(services, host);
  ipcMain.on(PORT_REQUEST, ({ senderFrame: frame }) => {
    if (frame?.parent !== null || !isOwnPage(frame.url)) {
      services.activity.log.warn('Refused a connection from a page that is not the app’s own.');
      return;
    }
    const { port1, port2 } = new MessageChannelMain();
    servePort(router, port1);
    frame.postMessage(PORT_GRANT, null, [port2]);
  });
}
