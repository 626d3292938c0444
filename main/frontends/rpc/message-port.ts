import type { SupportedMessagePort } from '@orpc/client/message-port';
import { RPCHandler } from '@orpc/server/message-port';
import { showErrors } from './errors.ts';
import type { Router } from './rpc.ts';

/** Serves the contract on a web MessagePort or Electron's MessagePortMain. Closing the port ends its streams. */
export function servePort(router: Router, port: SupportedMessagePort & { start: () => void }): void {
  new RPCHandler(router, { clientInterceptors: [showErrors] }).upgrade(port);
  port.start();
}
