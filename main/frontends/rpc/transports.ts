import type { SupportedMessagePort } from '@orpc/client/message-port';
import { ORPCError, ValidationError } from '@orpc/server';
import { RPCHandler as PortHandler } from '@orpc/server/message-port';
import { RPCHandler as SocketHandler } from '@orpc/server/ws';
import type { WebSocket } from 'ws';
import { messageOf } from '../../support/errors.ts';
import type { Router } from './router.ts';

type Issue = ValidationError['issues'][number];

/** Wraps every call. oRPC hides an ordinary error's words, as a public server should; ours are for the user. */
async function showErrors({ next }: { next: () => Promise<unknown> }): Promise<unknown> {
  try {
    const output = await next();
    return isStream(output) ? showStreamErrors(output) : output;
  } catch (error) {
    throw showable(error);
  }
}

function isStream(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === 'object' && value !== null && Symbol.asyncIterator in value;
}

function showable(error: unknown): Error {
  if (!(error instanceof ORPCError)) {
    return new ORPCError('INTERNAL_SERVER_ERROR', { message: messageOf(error), cause: error });
  }
  if (!(error.cause instanceof ValidationError)) return error;
  const issues = error.cause.issues.map(describe).join('; ');
  if (error.code === 'BAD_REQUEST') return new ORPCError('BAD_REQUEST', { message: issues, cause: error });
  return new ORPCError('INTERNAL_SERVER_ERROR', { message: `${error.message}: ${issues}`, cause: error });
}

/** The same for an error in the middle of a stream, long after its call has returned. */
async function* showStreamErrors<T>(stream: AsyncIterable<T>): AsyncGenerator<T, void> {
  try {
    yield* stream;
  } catch (error) {
    throw showable(error);
  }
}

/** Our own schemas end a sentence that starts with the field ("must be ..."); zod's messages stand alone. */
function describe({ path = [], message }: Issue): string {
  const field = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
  if (field === '') return message;
  return message.startsWith('must ') ? `${field} ${message}` : `${field}: ${message}`;
}

/** Serves the contract on a web MessagePort or Electron's MessagePortMain. Closing the port ends its streams. */
export function servePort(router: Router, port: SupportedMessagePort & { start: () => void }): void {
  new PortHandler(router, { clientInterceptors: [showErrors] }).upgrade(port);
  port.start();
}

/** Serves the contract on a socket that has passed the guards. Closing the socket ends its streams. */
export function serveSocket(router: Router, socket: WebSocket): Promise<void> {
  return new SocketHandler(router, { clientInterceptors: [showErrors] }).upgrade({
    addEventListener: socket.addEventListener.bind(socket),
    // oRPC awaits this before it pulls a stream's next value. So a stalled tab gets merged deltas when it
    // wakes, where it would otherwise grow the socket's buffer without bound.
    // eslint-disable-next-line @typescript-eslint/no-misused-promises -- its type says void all the same
    send: (data: Parameters<WebSocket['send']>[0]) => new Promise((sent) => socket.send(data, sent)),
  });
}
