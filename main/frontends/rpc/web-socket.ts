import { RPCHandler } from '@orpc/server/ws';
import type { WebSocket } from 'ws';
import { showErrors } from './errors.ts';
import type { Router } from './rpc.ts';

/** Serves the contract on a socket that has passed the guards. Closing the socket ends its streams. */
export function serveSocket(router: Router, socket: WebSocket): Promise<void> {
  return new RPCHandler(router, { clientInterceptors: [showErrors] }).upgrade({
    addEventListener: socket.addEventListener.bind(socket),
    // oRPC awaits this before it pulls a stream's next value. So a stalled tab gets merged deltas when it
    // wakes, where it would otherwise grow the socket's buffer without bound.
    // eslint-disable-next-line @typescript-eslint/no-misused-promises -- its type says void all the same
    send: (data: Parameters<WebSocket['send']>[0]) => new Promise((sent) => socket.send(data, sent)),
  });
}
