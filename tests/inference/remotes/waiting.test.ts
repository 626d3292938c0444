import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { textParts } from '../../../contract/parts.ts';
import type { GenerationEvent } from '../../../main/inference/generation.ts';
import { RemoteBackend } from '../../../main/inference/remotes/remote-backend.ts';
import { openServices } from '../../../main/services/services.ts';
import { browserTest, servePage } from '../../interface/support/app.ts';
import { button, composer } from '../../interface/support/page.ts';
import { startGesso, temporaryHome } from '../../support/home.ts';
import { eventually } from '../../support/services.ts';
import { delta, finish, mockServer, sse } from './mock-server.ts';
import { requestWith } from './support.ts';

const NAME = 'Big-70B@box';
const BEGUN = sse(delta({ content: 'So far' }));

/** A server that takes a request, and leaves its answer to the test. */
async function hangingServer() {
  const mock = await mockServer('vllm');
  const asked = new Promise<ServerResponse>((resolve) => (mock.answer = resolve));
  const waitingTo = (step: string) => `Waiting for box, at ${mock.url}/v1, to ${step} its reply.`;
  return { url: mock.url, asked, waitingTo };
}

async function connect(patience = { noticeMs: 20, silenceMs: 300_000 }) {
  const server = await hangingServer();
  const home = temporaryHome();
  const services = openServices({ home });
  onTestFinished(services.close);
  const [model] = (await services.remotes.add({ url: server.url, name: 'box' })).models;
  const backend = new RemoteBackend(services.remotes, services.activity, patience);
  return {
    ...server,
    home,
    services,
    ask: (signal?: AbortSignal) =>
      backend.generate({ name: model.name, remote: model, options: {} }, requestWith(), signal),
  };
}

const next = async (events: AsyncGenerator<GenerationEvent>) => (await events.next()).value;

test('each silence is announced, before a reply and within it, and a stop hangs up', async () => {
  const { ask, asked, waitingTo } = await connect();
  const stop = new AbortController();
  const events = ask(stop.signal);
  expect(await next(events)).toEqual({ type: 'waiting', message: waitingTo('begin') });
  const response = await asked;
  response.write(`: ping\n\n${sse(delta({ role: 'assistant' }))}${BEGUN}`);
  expect(await next(events)).toMatchObject({ parts: textParts('So far') });
  expect(await next(events)).toEqual({ type: 'waiting', message: waitingTo('go on with') });

  const hungUp = once(response, 'close');
  stop.abort();
  expect(await next(events)).toMatchObject({
    result: { parts: textParts('So far'), finishReason: 'cancelled' },
  });
  await hungUp;
});

test('a reader that leaves during a silence hangs up too', async () => {
  const { ask, asked } = await connect();
  const events = ask();
  await next(events);
  const hungUp = once(await asked, 'close');
  expect(await events.return()).toMatchObject({ done: true });
  await hungUp;
});

test('a finished reply does not wait for a server that never closes', async () => {
  const { ask, asked } = await connect();
  void asked.then((response) => response.write(BEGUN + sse(finish('stop'))));
  expect((await Array.fromAsync(ask())).at(-1)).toMatchObject({
    result: { parts: textParts('So far'), finishReason: 'stop' },
  });
});

test.each([
  ['before its reply', () => undefined, /^box took the request at .* sent nothing for 1 s\. .*restart it/],
  ['within its reply', (response: ServerResponse) => response.write(BEGUN), /^box took the request/],
  ['and then hangs up', (response: ServerResponse) => response.destroy(), /^The connection to box broke/],
])('a server that is silent %s is not called unreachable', async (_, answer, message) => {
  const { ask, asked } = await connect({ noticeMs: 20, silenceMs: 1000 });
  void asked.then(answer);
  await expect(Array.fromAsync(ask())).rejects.toThrow(message);
});

test('the command line says what it waits for, beside the reply', async () => {
  const { home, asked, waitingTo } = await connect();
  const { output, finished } = startGesso(['run', '-m', NAME, 'Hello'], { home });
  const response = await asked;
  await eventually(() => output.stderr.includes(waitingTo('begin')) || undefined);
  response.end(BEGUN + sse(finish('stop')));
  expect(await finished).toMatchObject({ code: 0, stdout: 'So far\n' });
});

browserTest(
  'the app says what it waits for until text comes, even after a reload, and Stop works',
  async () => {
    const { services, asked, waitingTo } = await connect();
    const { page } = await servePage(services);
    await composer(page).fill('Hello');
    await composer(page).press('Enter');
    await page.getByText(waitingTo('begin')).waitFor();
    await page.reload();
    await page.getByText(waitingTo('begin')).waitFor();

    const response = await asked;
    response.write(BEGUN);
    await page.getByText(waitingTo('begin')).waitFor({ state: 'detached' });
    await page.getByText(waitingTo('go on with')).waitFor();
    const hungUp = once(response, 'close');
    await button(page, /^Stop/).click();
    await hungUp;
    await page.getByText(/^Waiting for/).waitFor({ state: 'detached' });
    expect(await page.getByRole('article', { name: 'Reply' }).textContent()).toContain('So far');
  },
);
