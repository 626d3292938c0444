import { EventEmitter, on } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { PORT_GRANT, PORT_REQUEST, type Command } from '../../contract/app.ts';
import { servePage } from '../../main/frontends/page.ts';
import { createRouter } from '../../main/frontends/rpc/router.ts';
import { servePort } from '../../main/frontends/rpc/transports.ts';
import { startWebServer } from '../../main/frontends/web/server.ts';
import { randomModel } from '../support/random-model.ts';
import { browserTest, newPage, realServices, serveApp } from './support/app.ts';
import {
  button,
  composer,
  expectAccessible,
  finishedText,
  replyText,
  send,
  untilReplyExceeds,
} from './support/page.ts';
import { scriptReplies } from './support/script.ts';

browserTest('the secret leaves the address, and a page without it says what to do', async () => {
  const { page, server } = await serveApp();
  await composer(page).waitFor();
  expect(page.url()).not.toContain('secret');

  const stranger = await newPage({ disconnects: true });
  await stranger.goto(page.url());
  await stranger.getByText('Open Gesso from its link').waitFor();
  await expectAccessible(stranger);
  await stranger.goto(server.address);
  await composer(stranger).waitFor();
  expect(stranger.url()).not.toContain('secret');
});

browserTest(
  'a lost connection is announced, and the page carries on with the reply once it is back',
  async () => {
    const { page, services, server } = await serveApp({ disconnects: true });
    const numbers = Array.from({ length: 3000 }, (_, index) => index).join(' ');
    scriptReplies(services, { content: numbers, intervalMs: 20 });
    await send(page, 'Count');
    await untilReplyExceeds(page, 10);

    server.close();
    await page.getByText('Reconnecting').waitFor();
    await composer(page).fill('A draft');
    const before = await replyText(page);
    const restarted = await startWebServer(services, { port: Number(new URL(server.address).port) });
    onTestFinished(restarted.close);
    await page.getByText('Open the new link').waitFor();

    await page.goto(restarted.address);
    await untilReplyExceeds(page, before.length);
    await untilReplyExceeds(page, (await replyText(page)).length + 10);
    expect(numbers.replaceAll(' ', '')).toContain((await replyText(page)).replaceAll(/\s/g, ''));
    expect(await composer(page).inputValue()).toBe('A draft');
    expect(await page.getByText('drafts are safe').count()).toBe(0);
  },
);

/** Does the preload's part, with a real channel whose far end is carried on to this process. */
const PRELOAD = `addEventListener('message', ({ data }) => {
  if (data !== '${PORT_REQUEST}') return;
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = (event) => toMain(event.data);
  globalThis.fromMain = (message) => port1.postMessage(message);
  postMessage('${PORT_GRANT}', '*', [port2]);
})`;

browserTest(
  'outside http, the page asks for a MessagePort, chats over it, and obeys the native menu',
  async () => {
    const { services } = await realServices();
    scriptReplies(services, { content: 'And then ', intervalMs: 20, endless: true });
    const menu = new EventEmitter<{ command: [Command] }>();
    const router = createRouter(services, {
      kind: 'desktop',
      choosePath: () => randomModel('llama'),
      commands: async function* (signal) {
        for await (const [command] of on(menu, 'command', { signal })) yield command as Command;
      },
    });
    const { port1, port2 } = new MessageChannel();
    servePort(router, port1);

    const page = await newPage();
    onTestFinished(() => port2.close());
    port2.on(
      'message',
      (message) => void page.evaluate(`fromMain(${JSON.stringify(message)})`).catch(() => undefined),
    );
    await page.exposeFunction('toMain', (message: string) => port2.postMessage(message));
    await page.addInitScript(PRELOAD);
    // Every request is answered here, as the desktop's scheme does, so none reaches a network.
    await page.route('**', async (route) => {
      const response = await servePage(new Request(route.request().url()));
      const body = Buffer.from(await response.arrayBuffer());
      await route.fulfill({ status: response.status, headers: Object.fromEntries(response.headers), body });
    });
    await page.goto('https://gesso.invalid/');

    await send(page, 'Tell me a very long story.');
    await untilReplyExceeds(page, 5);
    menu.emit('command', 'stop');
    expect(await finishedText(page)).toMatch(/^And then/);
    await page.getByText('Stopped', { exact: true }).waitFor();
    menu.emit('command', 'toggle-activity');
    await page.getByRole('log').waitFor();
    menu.emit('command', 'open-model');
    await button(page, 'Use it').waitFor();
    expect(services.library.models.value).toHaveLength(2);
  },
);
