import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const sse = (...events: unknown[]) =>
  events
    .map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\r\n\r\n`)
    .join('');
export const delta = (fields: object) => ({ choices: [{ delta: fields }] });
export const finish = (reason: string, more = {}) => ({
  choices: [{ delta: {}, finish_reason: reason, ...more }],
});

/**
 * Stands in for vLLM and SGLang, which need a GPU, and for a server that misbehaves. Set `answer` to script it.
 * `pages` are the JSON that it gives at some paths.
 */
export async function mockServer(owner: string, pages: Record<string, object> = {}) {
  const mock = {
    url: '',
    ids: ['org/Big-70B'],
    bodies: [] as Record<string, unknown>[],
    answer: (response: ServerResponse): unknown =>
      response.end(sse(delta({ content: 'Hello from afar.' }), finish('stop'), '[DONE]')),
    stop: () => {
      server.closeAllConnections();
      server.close();
    },
  };
  const server = createServer((request, response) => {
    if (request.url in pages) {
      response.end(JSON.stringify(pages[request.url]));
    } else if (request.url === '/v1/models') {
      const data = mock.ids.map((id) => ({ id, owned_by: owner, max_model_len: 8192 }));
      response.end(JSON.stringify({ object: 'list', data }));
    } else if (request.method === 'GET') {
      response.end('<html>');
    } else {
      void json(request).then((body) => {
        mock.bodies.push(body as Record<string, unknown>);
        mock.answer(response);
      });
    }
  }).listen(0, '127.0.0.1');
  onTestFinished(mock.stop);
  await once(server, 'listening');
  mock.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return mock;
}
