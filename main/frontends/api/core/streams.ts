import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import type { Exchange } from './exchange.ts';
import type { ApiError } from '../http/errors.ts';

const HEARTBEAT_MS = 15_000;
/** How long a client may take nothing of a finished reply before it loses the rest. */
const STALL_MS = 120_000;

/** How a protocol writes a stream. */
export interface Framing {
  contentType: string;
  /** What a client skips. It keeps a connection open while a long prompt is read. */
  heartbeat?: string;
  frame: (json: string, event: object) => string;
  /** Whether an event may hold a whole reply, and so take long to write. */
  isWhole?: (event: object) => boolean;
  /** What follows the last event of a stream that went well. */
  end?: string;
}

const EVENT_STREAM = { contentType: 'text/event-stream; charset=utf-8', heartbeat: ': working\n\n' };

export const DATA_EVENTS: Framing = {
  ...EVENT_STREAM,
  frame: (json) => `data: ${json}\n\n`,
  end: 'data: [DONE]\n\n',
};

/** Each event is named for its `type`. */
export const NAMED_EVENTS: Framing = {
  ...EVENT_STREAM,
  frame: (json, event) => `event: ${typeOf(event)}\n${DATA_EVENTS.frame(json, event)}`,
  isWhole: (event) => /^response\..*(?<!delta)$/.test(typeOf(event)),
};

export const JSON_LINES: Framing = {
  contentType: 'application/x-ndjson',
  frame: (json) => `${json}\n`,
};

function typeOf(event: object): string {
  return 'type' in event ? String(event.type) : 'message';
}

/** Like `Response.json`, for an answer that may be long. */
export async function whole({ pace }: Exchange, answer: object): Promise<Response> {
  const pieces = await Array.fromAsync(pace.json(answer), (piece) => Buffer.from(piece));
  const body = pieces.length === 1 ? pieces[0] : ReadableStream.from(pieces);
  return new Response(body, { headers: { 'Content-Type': 'application/json' } });
}

/**
 * Sends `events` as they come, and the event that `failure` makes if they throw. They are never held up by
 * the client: what it has not taken waits here, so a slow one keeps neither a slot nor a model.
 */
export function stream(
  exchange: Exchange,
  framing: Framing,
  events: AsyncIterable<object>,
  failure: (error: ApiError) => object,
): Response {
  const { incoming, outgoing } = exchange.connection;
  const { origin } = incoming.headers;
  // Written straight to the connection, where what is ready together leaves in one packet. A web stream would
  // flush the headers apart, and cost more for each token than the rest of its way. The origin has been checked.
  outgoing.writeHead(200, {
    'Content-Type': framing.contentType,
    'Cache-Control': 'no-cache',
    Vary: 'Origin',
    ...(origin && { 'Access-Control-Allow-Origin': origin }),
  });
  const send = (text: string | undefined): void => {
    if (text !== undefined && !exchange.signal.aborted) outgoing.write(text);
  };

  async function pump(): Promise<void> {
    // The headers leave now, even if the first event is long in coming.
    send('');
    const heartbeat = setInterval(send, HEARTBEAT_MS, framing.heartbeat);
    try {
      for await (const event of events) {
        const json = framing.isWhole?.(event)
          ? (await Array.fromAsync(exchange.pace.json(event))).join('')
          : JSON.stringify(event);
        send(framing.frame(json, event));
        heartbeat.refresh();
      }
      send(framing.end);
    } catch (error) {
      const event = failure(exchange.fail(error));
      send(framing.frame(JSON.stringify(event), event));
    } finally {
      clearInterval(heartbeat);
    }
    if (!exchange.signal.aborted) outgoing.setTimeout(STALL_MS).end();
  }

  void pump();
  return RESPONSE_ALREADY_SENT;
}
