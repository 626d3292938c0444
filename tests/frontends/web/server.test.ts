import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { request, type IncomingMessage, type RequestOptions } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { createORPCClient } from '@orpc/client';
import { RPCLink } from '@orpc/client/websocket';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { WebSocket, type ClientOptions } from 'ws';
import { SOCKET_PATH } from '../../../contract/app.ts';
import type { Client } from '../../../contract/rpc/contract.ts';
import { servePage } from '../../../main/frontends/page.ts';
import { startWebServer } from '../../../main/frontends/web/server.ts';
import { temporaryHome } from '../../support/home.ts';
import { ENDLESS, eventually, isParts, readUntil, testServices } from '../../support/services.ts';

function pageFolder() {
  const outside = temporaryHome();
  const folder = join(outside, 'page');
  mkdirSync(join(folder, 'assets'), { recursive: true });
  writeFileSync(join(outside, 'private.txt'), 'private');
  writeFileSync(join(folder, '.hidden'), 'private');
  writeFileSync(join(folder, 'index.html'), '<title>Gesso</title>');
  writeFileSync(join(folder, 'assets', 'index-a_1.js'), 'export {}');
  return folder;
}

async function serve() {
  const services = await testServices();
  const server = await startWebServer(services, { port: 0, pageFolder: pageFolder() });
  onTestFinished(server.close);
  const { hostname, port, origin, hash } = new URL(server.address);
  const secret = hash.replace('#secret=', '');
  const get = async (path: string, options: RequestOptions = {}) => {
    const [response] = (await once(request({ hostname, port, path, ...options }).end(), 'response')) as [
      IncomingMessage,
    ];
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  const open = async (path = `${SOCKET_PATH}?secret=${secret}`, options: ClientOptions = { origin }) => {
    const socket = new WebSocket(`ws://${hostname}:${port}${path}`, options);
    await once(socket, 'open');
    return socket;
  };
  return { ...server, services, port, origin, secret, get, open };
}

const clientOn = (websocket: WebSocket): Client =>
  createORPCClient(new RPCLink({ websocket: websocket as never }));

describe('the page', () => {
  it('is served on loopback, with a new secret in the fragment each time', async () => {
    const [{ address, secret, get }, other] = [await serve(), await serve()];
    expect(address).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#secret=[\w-]{43}$/);
    expect(other.secret).not.toBe(secret);
    expect(await get('/')).toMatchObject({
      status: 200,
      body: '<title>Gesso</title>',
      headers: { 'content-type': 'text/html; charset=utf-8', 'cache-control': 'no-cache' },
    });
    expect((await get('/assets/index-a_1.js')).headers['content-type']).toContain('javascript');
    expect((await get('/', { method: 'POST' })).status).toBe(405);
  });

  it("has a policy with no remote origin, eval or inline script, on the desktop's scheme too", async () => {
    const response = await servePage(new Request('gesso://app/'), pageFolder());
    expect(response.status).toBe(200);
    const directives = response.headers.get('Content-Security-Policy')?.split('; ') ?? [];
    expect(directives).toEqual(expect.arrayContaining(["default-src 'none'", "script-src 'self'"]));
    const sources = new Set(directives.flatMap((directive) => directive.split(' ').slice(1)));
    expect(sources).toEqual(new Set(["'none'", "'self'", "'unsafe-inline'", 'data:', 'blob:']));
  });

  it('has nothing outside its folder, and no hidden file', async () => {
    const { get } = await serve();
    const folder = pageFolder();
    const paths = [
      '/../private.txt',
      '/%2e%2e/private.txt',
      '/..%2fprivate.txt',
      '/..%5cprivate.txt',
      '/.hidden',
    ];
    for (const path of [...paths, '/assets', '/index.html/x', '/%00', `/${'a'.repeat(5000)}`]) {
      expect([400, 404], path).toContain((await get(path)).status);
      expect((await servePage(new Request(`gesso://app${path}`), folder)).status, path).toBe(404);
    }
  });

  it('is refused under any other host name', async () => {
    const { get, port } = await serve();
    const statusAs = async (host: string) => (await get('/', { headers: { host } })).status;
    expect(await statusAs(`localhost:${port}`)).toBe(200);
    for (const host of [`gesso.example:${port}`, `127.0.0.1.example:${port}`, '127.0.0.1:1']) {
      expect(await statusAs(host), host).toBe(403);
    }
  });
});

describe('the socket', () => {
  it('needs the secret, the origin, the host and the path', async () => {
    const { open, origin, secret, port } = await serve();
    for (const wrong of ['', secret.slice(1), 'x'.repeat(43), 'é'.repeat(43)]) {
      await expect(open(`${SOCKET_PATH}?secret=${wrong}`)).rejects.toThrow('401');
    }
    for (const other of [undefined, 'null', 'http://gesso.example', 'http://127.0.0.1:1']) {
      await expect(open(undefined, { origin: other })).rejects.toThrow('403');
    }
    const host = `gesso.example:${port}`;
    await expect(open(undefined, { origin: `http://${host}`, headers: { host } })).rejects.toThrow('403');
    await expect(open(`/other?secret=${secret}`, { origin })).rejects.toThrow('404');
    expect(await clientOn(await open()).app.info()).toMatchObject({ host: 'browser' });
  });

  it('streams a reply, shows errors, and ends its subscriptions when it closes', async () => {
    const { services, open } = await serve();
    const watch = vi.spyOn(services.chats, 'watch');
    const socket = await open();
    const client = clientOn(socket);
    await expect(client.app.choosePath({ kind: 'gguf' })).rejects.toThrow('Type it instead');
    const chat = await client.chats.start({ text: 'Go on', model: services.model, ...ENDLESS });
    await readUntil(await client.chats.watch(chat), isParts);
    expect(watch.mock.lastCall?.[1]?.aborted).toBe(false);
    socket.terminate();
    await eventually(() => watch.mock.lastCall?.[1]?.aborted);
  });

  it('queues nothing for a tab that has stopped reading', async () => {
    const { services, open } = await serve();
    const socket = await open();
    const updates = await clientOn(socket).preferences.watch();
    socket.pause();
    for (let update = 0; update < 100; update++) {
      services.preferences.current.set({ model: 'x'.repeat(1_000_000), load: {} });
      await setImmediate();
    }
    services.preferences.update({ model: 'last' });
    socket.resume();
    let received = 0;
    while ((await updates.next()).value?.model !== 'last') received++;
    // What the system's own buffers hold still arrives.
    expect(received).toBeLessThan(50);
  });

  it('outlives a client that sends nonsense', async () => {
    const { services, open } = await serve();
    const socket = await open();
    socket.send(Buffer.from([0xff]), { binary: false });
    await once(socket, 'close');
    expect((await services.activity.log.watch().next()).value).toMatchObject([{ level: 'warn' }]);
    expect(await clientOn(await open()).app.info()).toMatchObject({ host: 'browser' });
  });
});

describe('a one-time address', () => {
  it('leads to the secret once, and not after two minutes', async () => {
    const { oneTimeAddress, get, secret } = await serve();
    const [first, late] = [oneTimeAddress(), oneTimeAddress()].map((address) => new URL(address).pathname);
    const refused = { status: 410, body: expect.stringContaining('works once') };
    expect(await get(first)).toMatchObject({ status: 303, headers: { location: `/#secret=${secret}` } });
    expect(await get(first)).toMatchObject(refused);
    expect(await get('/open/never-issued')).toMatchObject(refused);

    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 121_000);
    onTestFinished(() => clock.mockRestore());
    expect(await get(late)).toMatchObject(refused);
  });
});
