import { once } from 'node:events';
import { createORPCClient } from '@orpc/client';
import { RPCLink } from '@orpc/client/websocket';
import { expect } from 'vitest';
import { WebSocket } from 'ws';
import { SOCKET_PATH } from '../../../contract/app.ts';
import type { Client } from '../../../contract/rpc/contract.ts';

/** In every prompt, setting and key of the journey. */
export const CANARY = 'canary';
export const secret = (kind: string) => `${CANARY}-${kind}-0123456789`;

export async function connect(address: string): Promise<Client> {
  const { host, origin, hash } = new URL(address);
  const websocket = new WebSocket(`ws://${host}${SOCKET_PATH}?${hash.slice(1)}`, { origin });
  await once(websocket, 'open');
  return createORPCClient(new RPCLink({ websocket: websocket as never }));
}

/** The first thing that `pick` finds in a stream. */
async function first(stream: Promise<AsyncIterable<unknown>>, pick = (value) => value ?? true) {
  for await (const value of await stream) if (pick(value)) return pick(value);
  throw new Error('The stream ended first.');
}

const ended = (row) => row && row.status !== 'streaming' && row;

export async function addModel({ models }: Client, reference: string) {
  const { transferId } = await models.add({ reference });
  return first(models.transfers(), (all) =>
    all.find(({ id, model, error }) => id === transferId && (model ?? error)),
  );
}

export async function chat({ chats }: Client, model: string, settings = {}) {
  const options = { systemPrompt: secret('system'), settings: { max_tokens: 8, ...settings } };
  const { chatId } = await chats.start({ text: secret('prompt'), model, ...options });
  await chats.rename({ chatId, title: secret('title') });
  return first(chats.watch({ chatId }), (event) => ended(event.chat?.messages.at(-1)));
}

/** What the page asks for as it opens, and as each screen is shown. */
export async function lookAround(client: Client) {
  const { activity, api, canvases, chats, data, engine, models, preferences, presets, remotes } = client;
  await Promise.all([client.app.info(), models.catalogue(), client.hub.access()]);
  const streams = [
    activity.log(),
    activity.outcomes(),
    api.status(),
    canvases.list(),
    chats.list(),
    data.notice(),
  ];
  streams.push(engine.status(), models.list(), preferences.watch(), presets.list(), remotes.list());
  await Promise.all(streams.map((stream) => first(stream)));
}

/** Chats, a canvas and the API on models that are at hand, each done well and done wrong. */
export async function workOffline(client: Client, paths: Record<'writer' | 'teller', string>) {
  const { model: writer } = await addModel(client, paths.writer);
  const { model: teller } = await addModel(client, paths.teller);
  const texts = {
    stop: [secret('stop')],
    banned_phrases: [secret('ban')],
    dry_sequence_breakers: [secret('dry')],
  };
  expect(await chat(client, writer, { ...texts, dry_multiplier: 1 })).toMatchObject({ error: null });
  expect((await chat(client, writer, { stop: [secret('stop').repeat(100)] })).error).toContain(
    'stop may hold',
  );

  for (const [tokens, error] of [
    [2, null],
    [60_000, expect.any(String)],
  ]) {
    const segments = [
      { type: 'text', text: secret('pin') },
      { type: 'gap', tokens },
    ];
    const request = { model: teller, prompt: secret('canvas'), segments, settings: {} };
    const { canvasId } = await client.canvases.start(request);
    const run = await first(client.canvases.watch({ canvasId }), (event) => ended(event.canvas?.run));
    expect(run).toMatchObject({ error });
  }

  await client.api.update({ enabled: true, port: 0, key: secret('api-key') });
  const [address] = (await first(client.api.status())).addresses;
  const post = async (path: string, body: object | string, key = secret('api-key')) => {
    const response = await fetch(`${address}${path}?key=${key}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
      body: typeof body === 'string' ? body : JSON.stringify({ model: writer, max_tokens: 4, ...body }),
    });
    await response.text();
    return response.status;
  };
  const said = (content: string) => ({ messages: [{ role: 'user', content }] });
  const schema = {
    type: 'object',
    properties: { [secret('field')]: { type: 'string', [secret('keyword')]: 1 } },
  };
  const tools = [{ type: 'function', function: { name: secret('tool'), parameters: schema } }];
  const format = { type: 'json_schema', json_schema: { name: 'shape', schema } };
  const answers = [
    await post('/v1/chat/completions', { ...said(secret('api')), tools, [secret('unknown')]: 1 }),
    await post('/v1/chat/completions', { ...said(secret('api')), response_format: format }),
    await post('/v1/messages', said(secret('anthropic'))),
    await post('/api/chat', { ...said(secret('ollama')), options: { num_predict: 4 } }),
    await post('/v1/chat/completions', said(`refuse ${secret('template')}`)),
    await post('/v1/chat/completions', said(secret('long').repeat(1000))),
    await post('/v1/chat/completions', `{"messages": ${secret('not-json')}`),
    await post('/v1/chat/completions', { ...said('Hi'), model: secret('model') }),
    await post('/v1/chat/completions', said('Hi'), secret('wrong-key')),
  ];
  expect(answers).toEqual([200, 200, 200, 200, 400, 400, 400, 404, 401]);
}
