import { EventEmitter } from 'node:events';
import { createORPCClient } from '@orpc/client';
import { RPCLink } from '@orpc/client/message-port';
import type { MessagePortMain } from 'electron';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { textOf, textParts } from '../../../contract/parts.ts';
import type { Client } from '../../../contract/rpc/contract.ts';
import { createRouter, type Host } from '../../../main/frontends/rpc/router.ts';
import { servePort } from '../../../main/frontends/rpc/transports.ts';
import { randomModel } from '../../support/random-model.ts';
import {
  ENDLESS,
  eventually,
  isParts,
  isEnd,
  lastMessage,
  readUntil,
  SHORT,
  shownText,
  testServices,
} from '../../support/services.ts';

type Port = InstanceType<typeof MessageChannel>['port1'];

/** A real port behind Electron's shape: an emitter of `{ data }` that is silent until it is started. */
function asMessagePortMain(port: Port) {
  const emitter = new EventEmitter();
  port.on('close', () => emitter.emit('close'));
  return Object.assign(emitter, {
    start: () => void port.on('message', (data) => emitter.emit('message', { data, ports: [] })),
    close: () => port.close(),
    postMessage: (message: unknown) => port.postMessage(message),
  }) as MessagePortMain;
}

async function connect(shape: (port: Port) => Port | MessagePortMain, host: Host = { kind: 'desktop' }) {
  const services = await testServices();
  const { port1, port2 } = new MessageChannel();
  onTestFinished(() => port2.close());
  servePort(createRouter(services, host), shape(port1));
  const client: Client = createORPCClient(new RPCLink({ port: port2 }));
  return { client, services, model: services.model, port: port2 };
}

const asItIs = (port: Port) => port;
const first = async <T>(stream: Promise<AsyncIterator<T>>) => (await (await stream).next()).value as T;

describe.each([
  ['a MessagePort', asItIs],
  ["Electron's MessagePortMain", asMessagePortMain],
])('over %s', (_name, shape) => {
  it('a reply streams from the engine, and stops', async () => {
    const { client, model, services } = await connect(shape);
    const chat = await client.chats.start({ text: 'Go on', model, ...ENDLESS });
    const events = await client.chats.watch(chat);
    let deltas = 0;
    const streamed = shownText(await readUntil(events, (event) => isParts(event) && ++deltas === 10));
    await client.chats.stop(chat);
    const shown = shownText(await readUntil(events, isEnd));
    expect(shown.slice(0, streamed.length)).toBe(streamed);
    expect(lastMessage(services, chat.chatId)).toMatchObject({ status: 'stopped', parts: textParts(shown) });
  });

  it('an abort ends one subscription, closing the port ends the rest, and the reply goes on', async () => {
    const { client, model, services, port } = await connect(shape);
    const watch = vi.spyOn(services.chats, 'watch');
    const chat = await client.chats.start({ text: 'Go on', model, ...ENDLESS });
    const stop = new AbortController();
    await readUntil(await client.chats.watch(chat, { signal: stop.signal }), isParts);
    const kept = await client.chats.watch(chat);
    const ended = () => watch.mock.calls.map(([, signal]) => signal?.aborted);

    stop.abort();
    await eventually(() => ended()[0]);
    await readUntil(kept, isParts);
    expect(ended()).toEqual([true, false]);
    port.close();
    await eventually(() => ended()[1]);
    for (const { value } of watch.mock.results) await eventually(async () => (await value.next()).done);

    const { length } = textOf(lastMessage(services, chat.chatId).parts);
    await eventually(() => textOf(lastMessage(services, chat.chatId).parts).length > length);
  });
});

describe('errors', () => {
  it('name the field and what it may be, and store nothing', async () => {
    const { client, model, services } = await connect(asItIs);
    await expect(
      client.chats.start({ text: 'Hi', model, systemPrompt: '', settings: { top_p: 2 } }),
    ).rejects.toThrow('settings.top_p must be a number from 0 to 1');
    await expect(client.preferences.update({ load: { contextLength: 1 } })).rejects.toThrow(
      /load\.contextLength.*64/,
    );
    expect(services.chats.list.value).toEqual([]);
  });

  it('of a service arrive in its own words, from a call or from a stream', async () => {
    const { client } = await connect(asItIs, {
      kind: 'desktop',
      async *commands() {
        yield 'new-chat';
        throw new Error('The menu is gone.');
      },
    });
    await expect(client.chats.watch({ chatId: 'absent' })).rejects.toThrow('That chat no longer exists.');
    await expect(client.engine.load({ name: 'absent' })).rejects.toThrow('no model named "absent"');
    const commands = await client.app.commands();
    expect((await commands.next()).value).toBe('new-chat');
    await expect(commands.next()).rejects.toThrow('The menu is gone.');
  });
});

it('tells the page about its host', async () => {
  const { client, services } = await connect(asItIs, {
    kind: 'desktop',
    choosePath: async (kind) => `/a/${kind}`,
  });
  expect(await client.app.info()).toMatchObject({ host: 'desktop', dataFolder: services.home });
  expect(await client.app.choosePath({ kind: 'folder' })).toBe('/a/folder');
});

it('carries each change to a chat', async () => {
  const { client, model } = await connect(asItIs);
  const chat = await client.chats.start({ text: 'One', model, ...SHORT });
  const replied = async () => (await readUntil(await client.chats.watch(chat), isEnd)).at(-1);
  await replied();
  await client.chats.configure({
    ...chat,
    systemPrompt: 'Be brief.',
    settings: { temperature: 0, max_tokens: 3 },
  });
  await client.chats.send({ ...chat, text: 'Two', model });
  await replied();
  await client.chats.retry({ ...chat, model });
  await client.chats.rename({ ...chat, title: 'Mine' });
  expect(await replied()).toMatchObject({
    chat: {
      systemPrompt: 'Be brief.',
      messages: [{}, {}, { parts: textParts('Two') }, { usage: { completion_tokens: 3 } }],
    },
  });
  const trashed = await client.trash.remove({ kind: 'chat', id: chat.chatId });
  expect(await first(client.chats.list())).toEqual([]);
  await client.trash.restore(trashed);
  expect(await first(client.chats.list())).toMatchObject([{ title: 'Mine' }]);
});

it('adds a model, loads it as preferred, shows where it runs, and removes it everywhere', async () => {
  const { client } = await connect(asItIs);
  const transfer = await client.models.add({ reference: await randomModel('mamba') });
  const name = (await eventually(async () => (await first(client.models.transfers()))[0]?.model)) ?? '';
  await client.models.dismiss(transfer);
  expect(await first(client.models.transfers())).toEqual([]);

  await client.preferences.update({ model: name, load: { contextLength: 512 } });
  await client.engine.load({ name });
  expect(await first(client.engine.status())).toMatchObject({
    model: name,
    placement: { contextLength: 512 },
  });
  const [outcome] = await first(client.activity.outcomes());
  expect(await first(client.activity.log())).toContainEqual(
    expect.objectContaining({ level: 'info', text: outcome?.message }),
  );

  await client.trash.remove({ kind: 'model', id: name });
  expect(await first(client.engine.status())).toEqual({ state: 'idle' });
  expect(await first(client.preferences.watch())).toMatchObject({ model: null });
  expect((await first(client.models.list())).map((model) => model.name)).not.toContain(name);
});
